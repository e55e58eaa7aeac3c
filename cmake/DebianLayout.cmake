# CPack runs this on the staged files. Debian wants the licence as `copyright`, and gzipped man pages.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
  file(COPY_FILE "${prefix}/${CPACK_WEFT_DOCDIR}/LICENSE" "${prefix}/${CPACK_WEFT_DOCDIR}/copyright")
  execute_process(COMMAND gzip --best --no-name "${prefix}/${CPACK_WEFT_MANDIR}/man1/weft.1"
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
