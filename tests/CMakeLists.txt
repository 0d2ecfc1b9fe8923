find_package(Catch2 REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(unit-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(unit-tests PRIVATE KTRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit-tests PRIVATE bench trial replay Catch2::Catch2)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_link_libraries(unit-tests PRIVATE Catch2::Catch2WithMain)
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz-targets OBJECT ${fuzz_sources})
target_compile_options(fuzz-targets PRIVATE -O0 -U_FORTIFY_SOURCE)
target_include_directories(fuzz-targets PRIVATE unit)
target_compile_definitions(fuzz-targets PRIVATE KTRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz-targets PUBLIC record analyze)
if(KTRACE_FUZZER)
  foreach(parsing base model capture track attribute store)
    target_compile_options(${parsing} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz-targets -fsanitize=fuzzer)
else()
  set_target_properties(fuzz-targets PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# With no C library, every call that these make is one that their source spells out.
foreach(bits 32 64)
  add_executable(bare${bits} programs/bare.c)
  target_compile_options(bare${bits} PRIVATE -m${bits} -ffreestanding -fno-pie -fno-stack-protector)
  target_link_options(bare${bits} PRIVATE -m${bits} -nostdlib -static -no-pie)
endforeach()

add_executable(scenes programs/scenes.c)
target_compile_definitions(scenes PRIVATE _GNU_SOURCE)
target_link_libraries(scenes PRIVATE Threads::Threads)

add_executable(extremes programs/extremes.c)
target_compile_definitions(extremes PRIVATE _GNU_SOURCE)
target_link_libraries(extremes PRIVATE Threads::Threads ${URING_STATIC_LIBRARIES} -static)

add_executable(plants programs/plants.c)
target_compile_definitions(plants PRIVATE _GNU_SOURCE)

add_executable(memory programs/memory.c)
target_compile_definitions(memory PRIVATE _GNU_SOURCE)
target_link_libraries(memory PRIVATE Threads::Threads)

find_program(MUSL_GCC musl-gcc)
if(NOT MUSL_GCC)
  message(WARNING "There is no musl-gcc. The unit tests do without it, but the tests that trace need it.")
  return()
endif()
add_custom_command(
  OUTPUT scenes-musl
  DEPENDS programs/scenes.c
  COMMAND ${MUSL_GCC} -O2 -static -D_GNU_SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/programs/scenes.c -o scenes-musl)
add_custom_target(musl-programs ALL DEPENDS scenes-musl)
