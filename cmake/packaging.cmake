# Manual pages are made from each command's --help, so that the two cannot disagree.
find_program(HELP2MAN help2man)
if(HELP2MAN AND NOT CLCAP_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/man1/clcap.1
        COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/make-manual $<TARGET_FILE:clcap> ${PROJECT_BINARY_DIR}/man1
        DEPENDS clcap ${PROJECT_SOURCE_DIR}/packaging/make-manual)
    add_custom_target(manual ALL DEPENDS ${PROJECT_BINARY_DIR}/man1/clcap.1)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
endif()
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME clcap)
install(FILES packaging/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _clcap)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/clcap)
install(DIRECTORY docs examples DESTINATION share/doc/clcap PATTERN CMakeLists.txt EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clcap maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Records the kernel calls of an unmodified OpenCL program, and replays each alone on any device.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The loader is opened at run time, and libclang needs clang's own headers: neither shows in a link.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
if(CLANG_HEADERS MATCHES "llvm-([0-9]+)")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-${CMAKE_MATCH_1}-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, oclgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cvise")
include(CPack)
