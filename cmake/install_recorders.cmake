# Runs at install time, and puts the devices' builds of record where report/run/recorders.c looks.
# Each needs another compiler, so it is another build: one under BUILDS, or else one made now.

foreach(preset armhf arm64 armel)
    set(build ${BUILDS}/${preset})
    if(NOT EXISTS ${build}/bin/record)
        set(build ${OWN_BUILD}/recorders/${preset})
        message(STATUS "Building record for ${preset}")
        cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
        execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE} -B ${build} --preset ${preset}
                        OUTPUT_QUIET ERROR_QUIET)
        execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} --parallel ${cores}
                        OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(EXISTS ${build}/bin/record)
        file(INSTALL ${build}/bin/record TYPE PROGRAM
             DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/thumbprof/${preset})
    else()
        file(REMOVE_RECURSE ${build})
        message(WARNING "record for ${preset} could not be built, so `report run` will need "
                        "--recorder for such a device. Run toolchain/setup ${preset}, build that "
                        "preset, and install again.")
    endif()
endforeach()
