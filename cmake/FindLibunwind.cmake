# Finds libunwind's remote library for the target: the one that unwinds through callbacks. Defines
# Libunwind::Remote. LLVM's library of the same name has no such interface.

include(CheckSymbolExists)
include(FindPackageHandleStandardArgs)

# CMAKE_SYSTEM_PROCESSOR is whatever a toolchain file chose to call it, so ask the compiler.
foreach(architecture arm aarch64 x86_64)
    check_symbol_exists(__${architecture}__ "" Libunwind_TARGET_IS_${architecture})
    if(Libunwind_TARGET_IS_${architecture})
        find_path(Libunwind_INCLUDE_DIR libunwind-${architecture}.h)
        find_library(Libunwind_LIBRARY unwind-${architecture})
    endif()
endforeach()

find_package_handle_standard_args(Libunwind REQUIRED_VARS Libunwind_LIBRARY Libunwind_INCLUDE_DIR)

if(Libunwind_FOUND AND NOT TARGET Libunwind::Remote)
    add_library(Libunwind::Remote UNKNOWN IMPORTED)
    set_target_properties(Libunwind::Remote PROPERTIES
                          IMPORTED_LOCATION ${Libunwind_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${Libunwind_INCLUDE_DIR})
    if(Libunwind_LIBRARY MATCHES "\\.a$")
        # Debian's x86-64 archive is not position-independent.
        target_link_options(Libunwind::Remote INTERFACE -no-pie)
        # An archive does not say what it needs, and that depends on how it was configured.
        get_filename_component(folder ${Libunwind_LIBRARY} DIRECTORY)
        foreach(name unwind lzma z)
            find_library(Libunwind_${name}_LIBRARY ${name} HINTS ${folder})
            if(Libunwind_${name}_LIBRARY)
                target_link_libraries(Libunwind::Remote INTERFACE ${Libunwind_${name}_LIBRARY})
            endif()
        endforeach()
    endif()
endif()
