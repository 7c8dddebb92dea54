find_package(Libunwind)
if(NOT Libunwind_FOUND)
    message(FATAL_ERROR
            "record needs libunwind (the nongnu one, not LLVM's) for ARM, AArch64 or x86-64, and "
            "it was not found for ${CMAKE_C_COMPILER}. Install it (Debian: libunwind-dev, or run "
            "toolchain/setup PRESET), or add it to the SDK. If only a shared one is there, pass "
            "-DTHUMBPROF_STATIC=OFF. To build report alone, pass -DTHUMBPROF_RECORD=OFF.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

set_cold_sources(caveats.c main.c options.c binaries/*.c events/*.c modes/*.c system/*.c targets/*.c
                 symbols/jit_*.c symbols/kernel_modules.c writer/destination.c writer/history.c
                 writer/metadata.c writer/past.c sampler/escapes.c sampler/mappings.c
                 sampler/new_commands.c sampler/priority_guard.c sampler/rings.c sampler/spe_trace.c
                 sampler/standing_waits.c sampler/unused_binaries.c)

add_library(record_parts STATIC ${sources})
target_compile_definitions(record_parts PUBLIC _GNU_SOURCE)
target_link_options(record_parts PUBLIC LINKER:--wrap=sigprocmask) # See libunwind_rules.c.
target_link_libraries(record_parts PUBLIC common Libunwind::Remote ZLIB::ZLIB Threads::Threads)

# As objects, since a linker would not go back to the archive for what libunwind needs of it.
add_executable(record main.c $<TARGET_OBJECTS:record_parts>)
target_link_libraries(record PRIVATE record_parts)
