file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources main.c)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX ^host/posix/)
else()
    list(FILTER sources EXCLUDE REGEX ^host/windows/)
    # The rest of report sees only what C11 declares.
    file(GLOB posix_sources host/posix/*.c)
    set_source_files_properties(${posix_sources} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
endif()

add_library(report_parts STATIC ${sources})

# embed(TABLE FOLDER PATTERN...) makes those files data of the program.
function(embed table folder)
    set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
    list(TRANSFORM ARGN PREPEND ${folder}/)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${ARGN})
    list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE files)
    add_custom_command(
        OUTPUT ${table}.c
        COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DNAMES=${names}" -DTABLE=${table} -P ${script}
        DEPENDS ${files} ${script}
        VERBATIM)
    target_sources(report_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
endfunction()

embed(page_files export/page *.html *.css *.js)
embed(picture_script export/svg *.js)
embed(picture_style export/svg *.css)
embed(agent_files device agent.sh)
set_source_files_properties(run/recorders.c PROPERTIES COMPILE_DEFINITIONS
                            THUMBPROF_PROGRAM_PREFIX="${THUMBPROF_PROGRAM_PREFIX}")

target_link_libraries(report_parts PUBLIC common ZLIB::ZLIB Threads::Threads m)

if(THUMBPROF_ZSTD)
    find_package(Zstd QUIET)
    if(Zstd_FOUND)
        target_compile_definitions(report_parts PUBLIC HAVE_ZSTD)
        target_link_libraries(report_parts PUBLIC Zstd::Zstd)
    else()
        message(WARNING "libzstd was not found, so report will refuse zstd-compressed recordings, "
                        "such as those of `perf record -z`. Install it (Debian: libzstd-dev), or "
                        "pass -DTHUMBPROF_ZSTD=OFF.")
    endif()
endif()

if(THUMBPROF_LZMA)
    find_package(LibLZMA QUIET)
    if(LIBLZMA_FOUND)
        target_compile_definitions(report_parts PUBLIC HAVE_LZMA)
        target_link_libraries(report_parts PUBLIC LibLZMA::LibLZMA)
    else()
        message(WARNING "liblzma was not found, so report will do without MiniDebugInfo and .ko.xz "
                        "modules. Install it (Debian: liblzma-dev), or pass -DTHUMBPROF_LZMA=OFF.")
    endif()
endif()

add_executable(report main.c)
target_link_libraries(report PRIVATE report_parts)
