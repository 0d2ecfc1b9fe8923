add_library(replay STATIC copy.cpp play.cpp replay_source.cpp save.cpp stream.cpp stream_builder.cpp)
target_include_directories(replay PUBLIC ..)
target_link_libraries(replay PUBLIC record)

# It shares its options with ktrace.
add_executable(ktrace-replay main.cpp ${PROJECT_SOURCE_DIR}/user/cli/options.cpp)
target_link_libraries(ktrace-replay PRIVATE replay analyze)
set_target_properties(ktrace-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
