# Runs in CPack, on the staged files: arranges them as Debian's policy asks.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/netproof")

file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(RENAME "${doc}/LICENSE" "${doc}/copyright")

set(ENV{LC_ALL} C)
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "netproof (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from the source tree, whose Git history lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")

file(GLOB manuals "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9n ${manuals} "${doc}/changelog" COMMAND_ERROR_IS_FATAL ANY)
