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

set(page ${CMAKE_CURRENT_SOURCE_DIR}/export/page)
file(GLOB_RECURSE page_names CONFIGURE_DEPENDS RELATIVE ${page}
     ${page}/*.html ${page}/*.css ${page}/*.js)
list(TRANSFORM page_names PREPEND ${page}/ OUTPUT_VARIABLE page_files)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(
    OUTPUT embedded.c
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${page} "-DNAMES=${page_names}" -DOUTPUT=embedded.c -P ${embed}
    DEPENDS ${page_files} ${embed}
    VERBATIM)

add_library(report_parts STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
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

add_executable(report main.c)
target_link_libraries(report PRIVATE report_parts)
