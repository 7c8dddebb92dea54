cmake_minimum_required(VERSION 3.16)
project(thumbprof VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A sampling profiler for embedded Linux")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(CMakeDependentOption)

# The last place to look for libraries: where toolchain/setup unpacks them, each under its triplet.
file(GLOB unpacked_libraries /opt/thumbprof/*)
list(APPEND CMAKE_SYSTEM_PREFIX_PATH ${unpacked_libraries})

# Not every SDK has static libraries.
find_library(STATIC_ZLIB libz.a)
if(CMAKE_CROSSCOMPILING AND STATIC_ZLIB)
    set(static_by_default ON)
endif()

# A cross build for Linux is for a device, which has no use for report.
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux for_linux)
if(NOT (CMAKE_CROSSCOMPILING AND for_linux))
    set(for_pc ON)
endif()

cmake_dependent_option(THUMBPROF_RECORD "Build record" ON for_linux OFF)
option(THUMBPROF_REPORT "Build report" ${for_pc})
option(THUMBPROF_STATIC "Link the programs statically" ${static_by_default})
option(THUMBPROF_ZSTD "Read zstd-compressed recordings, if libzstd is there" ON)
option(THUMBPROF_LZMA "Read MiniDebugInfo and .ko.xz modules, if liblzma is there" ON)
option(THUMBPROF_WERROR "Treat warnings as errors" OFF)
option(THUMBPROF_FUZZ "Build the fuzzers, with clang" OFF)
cmake_dependent_option(THUMBPROF_TESTS "Build the unit tests, if cmocka is there" ON
                       "THUMBPROF_RECORD;THUMBPROF_REPORT;NOT CMAKE_CROSSCOMPILING" OFF)
set(THUMBPROF_PROGRAM_PREFIX "" CACHE STRING "Goes before the names record and report")

include(CompilerSettings)

find_package(Threads REQUIRED)
find_package(ZLIB)
if(NOT ZLIB_FOUND)
    message(FATAL_ERROR "zlib was not found for ${CMAKE_C_COMPILER}. Install it (Debian: "
                        "zlib1g-dev, or run toolchain/setup PRESET), or add it to the SDK.")
endif()

add_subdirectory(common)
if(THUMBPROF_RECORD)
    add_subdirectory(record)
endif()
if(THUMBPROF_REPORT)
    add_subdirectory(report)
endif()
if(THUMBPROF_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
if(THUMBPROF_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
include(Packaging)
