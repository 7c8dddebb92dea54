file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

set_cold_sources(cli.c diag.c go_table.c identity.c utf8.c zip.c machine/x86.c perf/extension.c
                 perf/stream.c perf/task_records.c unwind/generated_code.c unwind/go_rule.c
                 unwind/stack_search.c)

add_library(common STATIC ${sources})
target_include_directories(common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(common PUBLIC THUMBPROF_VERSION="${PROJECT_VERSION}")
