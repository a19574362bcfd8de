add_executable(replay replay.c)
target_link_libraries(replay PRIVATE netproof_core netproof_warnings)
