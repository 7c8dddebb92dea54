# `cmake --install` and CPack: a .deb of a native build, and a tarball of any.

include(GNUInstallDirs)

function(install_program target summary other)
    set(name ${THUMBPROF_PROGRAM_PREFIX}${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    install(TARGETS ${target})
    if(CMAKE_CROSSCOMPILING)
        return()
    endif()

    set(page ${PROJECT_BINARY_DIR}/man/${name}.1)
    add_custom_command(
        OUTPUT ${page}
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DSUMMARY=${summary}
                -DOTHER=${other} -DPREFIX=${THUMBPROF_PROGRAM_PREFIX} -DVERSION=${PROJECT_VERSION}
                -DOUTPUT=${page} -P ${PROJECT_SOURCE_DIR}/cmake/manual.cmake
        DEPENDS ${target} cmake/manual.cmake
        VERBATIM)
    add_custom_target(${target}_manual ALL DEPENDS ${page})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

    set(completion ${PROJECT_BINARY_DIR}/completions/${name})
    configure_file(cmake/completion.bash ${completion} @ONLY)
    install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(THUMBPROF_RECORD)
    install_program(record "sample where programs spend their time" report)
endif()
if(THUMBPROF_REPORT)
    install_program(report "show where a recorded program spent its time" record)
    install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
    install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

set(THUMBPROF_RECORDERS ${PROJECT_SOURCE_DIR}/build CACHE PATH
    "Holds the devices' builds of record to install with report, a folder for each preset")
if(THUMBPROF_REPORT AND THUMBPROF_RECORDERS)
    install(CODE "set(BUILDS [[${THUMBPROF_RECORDERS}]])
                  set(SOURCE [[${PROJECT_SOURCE_DIR}]])
                  set(OWN_BUILD [[${PROJECT_BINARY_DIR}]])")
    install(SCRIPT cmake/install_recorders.cmake)
endif()

string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
set(THUMBPROF_PLATFORM ${platform} CACHE STRING "What the tarball's name ends with")
set(CPACK_SYSTEM_NAME ${THUMBPROF_PLATFORM})
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES ${PROJECT_SOURCE_DIR}/build/ /\\\\.git/)

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CPACK_GENERATOR DEB)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The thumbprof project")
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "record samples on the device, and report reads on the PC.")
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS binutils)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
        "binutils-arm-linux-gnueabihf, binutils-aarch64-linux-gnu, openssh-client")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "adb, debuginfod")
endif()
include(CPack)
