cmake_minimum_required(VERSION 3.18)
project(thumbprof VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wconversion -Werror)

file(GLOB_RECURSE common_sources CONFIGURE_DEPENDS common/*.c)
add_library(common STATIC ${common_sources})
target_include_directories(common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(common PUBLIC THUMBPROF_VERSION="${PROJECT_VERSION}")
