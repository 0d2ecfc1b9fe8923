bpf_skeleton(floor ${CMAKE_CURRENT_SOURCE_DIR}/floor.bpf.c)
add_executable(floor floor.cpp)
add_dependencies(floor floor_skeleton)
target_include_directories(floor SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(floor PRIVATE PkgConfig::BPF)

# Static, so that a million runs of it take minutes and not an hour.
add_executable(loops loops.c)
target_compile_definitions(loops PRIVATE _GNU_SOURCE)
target_link_options(loops PRIVATE -static)
