# Test equipment that must hold line rate, so it is always optimised and never sanitized.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(GLOB relay_sources CONFIGURE_DEPENDS relay/*.c)
  add_executable(lab-relay ${relay_sources})
  target_link_libraries(lab-relay PRIVATE m)
  add_library(lab-buffer-limit MODULE buffer_limit.c)
  foreach(target lab-relay lab-buffer-limit)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -Wall -Wextra -Wconversion)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
    set_target_properties(${target} PROPERTIES PREFIX ""
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lab"
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lab")
  endforeach()
endif()
