# Each target also runs as a brief, seeded test. scripts/fuzz runs them for longer.
if(NOT NETPROOF_FUZZ)
  return()
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE fuzz_ "" subject ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE netproof_core netproof_warnings)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${subject})
  add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=20000 -max_total_time=3 corpus/${subject}
           ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${subject})
endforeach()
