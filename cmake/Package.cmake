# What other builds find an installation by, the manual, and the Debian package.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(HetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/package/HetConfig.cmake ${PROJECT_BINARY_DIR}/HetConfigVersion.cmake
        DESTINATION lib/cmake/Het)
configure_file(cmake/package/het.pc.in het.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/het.pc DESTINATION lib/pkgconfig)

install(DIRECTORY docs/man/ DESTINATION share/man/man1)
install(DIRECTORY docs examples DESTINATION share/doc/hetcc PATTERN man EXCLUDE
        PATTERN .clang-tidy EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/hetcc)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hetcc project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler for programs with CPU, BPF and GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION "It compiles C, C++ and CUDA into one executable, on stock LLVM.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps cannot say which package has GCC 16's C++ library, which need not
# be Debian's. The recommended ones are loaded only when they are used.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "clang-22, lld-22, libllvm22, libclang-cpp22, libc6-dev, libstdc++6, libzstd1, zlib1g")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libbpf-dev, bpftool, libclang-rt-22-dev, libomp-22-dev, liblmdb0, liburing2, libzbd2")
configure_file(cmake/point-clang-at-gcc.sh postinst COPYONLY)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/package/triggers
    ${PROJECT_BINARY_DIR}/postinst)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
