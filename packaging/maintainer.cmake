# Runs in CPack before anything is packed: the maintainer is whoever makes the package.

function(git_setting key variable)
  execute_process(COMMAND git config --get ${key} WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
                  OUTPUT_VARIABLE value OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${value}" PARENT_SCOPE)
endfunction()

set(name "$ENV{DEBFULLNAME}")
set(address "$ENV{DEBEMAIL}")
if(NOT CPACK_GENERATOR STREQUAL "DEB" OR (CPACK_PACKAGE_CONTACT AND NOT address))
  return()
endif()

# Debian's own tools also take DEBEMAIL in the form "Name <address>".
if(address MATCHES "^ *(.*[^ ])? *<(.+)> *$")
  set(address "${CMAKE_MATCH_2}")
  if(NOT name)
    set(name "${CMAKE_MATCH_1}")
  endif()
endif()
if(NOT name)
  git_setting(user.name name)
endif()
if(NOT address)
  git_setting(user.email address)
endif()
if(NOT name OR NOT address)
  message(FATAL_ERROR "A Debian package names its maintainer. Set DEBFULLNAME and DEBEMAIL to "
                      "your name and address, or set user.name and user.email in Git.")
endif()
set(CPACK_PACKAGE_CONTACT "${name} <${address}>")
