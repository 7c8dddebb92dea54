file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(common STATIC ${sources})
target_include_directories(common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(common PUBLIC THUMBPROF_VERSION="${PROJECT_VERSION}")
