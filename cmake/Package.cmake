# `cpack` makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES /build/ /[.]git/)
set(CPACK_PACKAGE_CONTACT "The weft authors")
set(CPACK_PACKAGE_VENDOR "The weft authors")
set(CPACK_PACKAGE_DESCRIPTION
  "weft runs lazy vectors, sparse products and Krylov solvers on a CPU, an NVIDIA
GPU or an OpenCL device. This package has the libraries, headers and command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Kernels for the CPU are compiled at run time.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1)
set(CPACK_WEFT_DOCDIR ${CMAKE_INSTALL_DOCDIR})
set(CPACK_WEFT_MANDIR ${CMAKE_INSTALL_MANDIR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
include(CPack)
