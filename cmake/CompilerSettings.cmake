# What holds for every target. Warnings are errors only in the presets, so that a newer compiler
# does not break a user's own build.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Without the second, stat() fails on a 32-bit device for a file dated after 2038. Libraries that
# were built without it still link: no time_t passes between us and libunwind or zlib.
add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion)
if(THUMBPROF_WERROR)
    add_compile_options(-Werror)
endif()
if(MINGW)
    # C99's printf, not Microsoft's.
    add_compile_definitions(__USE_MINGW_ANSI_STDIO=1)
    # mingw-w64's own isfinite and isnan would set this off.
    add_compile_options(-Wno-float-conversion)
endif()

if(THUMBPROF_STATIC)
    set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
    add_compile_options(-ffunction-sections -fdata-sections)
    add_link_options(-static LINKER:--gc-sections)
    if(NOT THUMBPROF_REPORT)
        add_compile_options(-fno-asynchronous-unwind-tables -fno-unwind-tables -fno-pie)
        add_link_options(-no-pie)
        # Code analysis takes each instruction through several small files.
        include(CheckIPOSupported)
        check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)
    endif()
endif()

# In a recorder for a device, these sources seldom run, and are made small. The rest is made fast.
function(set_cold_sources)
    if(THUMBPROF_STATIC AND NOT THUMBPROF_REPORT AND CMAKE_BUILD_TYPE STREQUAL Release)
        add_compile_options(-O3)
        file(GLOB cold_sources ${ARGN})
        set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Os)
    endif()
endfunction()
