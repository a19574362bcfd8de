# The relay is test equipment that must hold line rate, so it is always optimised and never sanitized.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(lab-relay relay/frame.c relay/lane.c relay/main.c relay/port.c)
  target_compile_definitions(lab-relay PRIVATE _GNU_SOURCE)
  target_compile_options(lab-relay PRIVATE -O2 -fno-sanitize=all -Wall -Wextra -Wconversion)
  target_link_options(lab-relay PRIVATE -fno-sanitize=all)
  set_target_properties(lab-relay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lab")
endif()
