cmake_minimum_required(VERSION 3.20)
project(ktrace VERSION 0.2.0 LANGUAGES C CXX)

option(KTRACE_TESTS "Build the unit tests, and the programs that the tests and the benchmark run" OFF)
option(KTRACE_FUZZER "Link the fuzzer too, which needs the flags of the address preset" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE -Wl,-z,relro,-z,now)
# -DCMAKE_UNITY_BUILD=ON compiles the files of each library as one: a quicker first build, and slower later ones.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# A newer compiler's new warning must not stop a user's build, so only those that CI uses make it an error.
string(REGEX MATCH "^(GNU 12|Clang 14)\\." ci_compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(COMPARE NOTEQUAL "${ci_compiler}" "" is_ci_compiler)
option(KTRACE_WERROR "Treat warnings as errors" ${is_ci_compiler})
set(KTRACE_WARNINGS -Wall -Wextra -Wconversion)
if(KTRACE_WERROR)
  list(APPEND KTRACE_WARNINGS -Werror)
else()
  set(bpf_warnings -Wno-error)
endif()
add_compile_options(${KTRACE_WARNINGS})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
# Distributions disagree on the CMake files of header-only libraries, but not on their headers.
foreach(header CLI/CLI.hpp nlohmann/json.hpp cereal/cereal.hpp toml++/toml.h protozero/pbf_builder.hpp xxhash.h)
  string(MAKE_C_IDENTIFIER "INCLUDE_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  include_directories(SYSTEM ${${folder}})
endforeach()
pkg_check_modules(BPF REQUIRED IMPORTED_TARGET libbpf>=1.1 libelf)
pkg_check_modules(NETLINK REQUIRED IMPORTED_TARGET libnl-genl-3.0)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing)

# Sets VARIABLE to a tool that works, unless -DVARIABLE=PATH has. An upgrade can remove a versioned one.
function(find_tool variable name)
  if(NOT ${variable} OR (IS_ABSOLUTE "${${variable}}" AND NOT EXISTS "${${variable}}"))
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/find-tool ${name}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE why)
    if(NOT path)
      message(FATAL_ERROR "${why}Install ${name}, or give its path in the environment variable ${variable}.")
    endif()
    set(${variable} ${path} CACHE FILEPATH "The ${name} that builds the probes" FORCE)
  endif()
  if(IS_ABSOLUTE "${${variable}}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${${variable}})
  endif()
endfunction()
find_tool(CLANG clang)
find_tool(LLVM_STRIP llvm-strip)
find_tool(BPFTOOL bpftool)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(bpf_architecture -D__TARGET_ARCH_arm64)
else()
  set(bpf_architecture -D__TARGET_ARCH_x86)
endif()

# Compiles a file of probes, and wraps the object in a header that the loader includes.
function(bpf_skeleton name source)
  set(object ${PROJECT_BINARY_DIR}/generated/${name}.bpf.o)
  set(skeleton ${PROJECT_BINARY_DIR}/generated/${name}.skel.h)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bpf/*.h ${PROJECT_SOURCE_DIR}/vmlinux/*.h)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  file(STRINGS ${PROJECT_SOURCE_DIR}/bpf/compile_flags.txt flags)
  list(TRANSFORM BPF_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE libbpf_headers)
  list(APPEND flags ${bpf_warnings} ${libbpf_headers})
  add_custom_command(
    OUTPUT ${skeleton}
    DEPENDS ${source} ${headers}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/bpf
    COMMAND ${CLANG} ${flags} ${bpf_architecture} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -c ${source} -o ${object}
    COMMAND ${LLVM_STRIP} -g ${object}
    COMMAND ${BPFTOOL} gen skeleton ${object} name ${name}_bpf > ${skeleton}
    VERBATIM)
  add_custom_target(${name}_skeleton DEPENDS ${skeleton})
endfunction()
bpf_skeleton(ktrace ${PROJECT_SOURCE_DIR}/bpf/ktrace.bpf.c)
bpf_skeleton(list_processes ${PROJECT_SOURCE_DIR}/bpf/list_processes.bpf.c)

# One library a folder of user/. A folder may include only those above it here; tools/check-layers reads this list.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS user/${name}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC user)
  target_link_libraries(${name} PUBLIC ${ARGN})
  set(archives $<TARGET_FILE:${name}> ${archives} PARENT_SCOPE)
endfunction()
layer(base fmt::fmt PkgConfig::UTF8PROC)
layer(model base PkgConfig::SECCOMP)
layer(capture model PkgConfig::BPF PkgConfig::NETLINK Threads::Threads)
layer(track model)
layer(attribute track PkgConfig::RE2)
layer(store model PkgConfig::SQLITE ZLIB::ZLIB)
layer(analyze attribute store PkgConfig::RE2 Threads::Threads)
layer(render model ZLIB::ZLIB)
layer(record capture attribute store render)
layer(doctor record)
layer(trial record analyze)
layer(top record analyze PkgConfig::CURSES)
layer(bench record analyze PkgConfig::URING)

add_dependencies(capture ktrace_skeleton)
target_include_directories(capture PUBLIC bpf)
target_include_directories(capture SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
add_dependencies(bench list_processes_skeleton)
# Before glibc 2.36 this header must come before <linux/fs.h>, which an earlier file of the library includes.
target_compile_options(bench PRIVATE "SHELL:-include sys/mount.h")
# A liburing that was built on old kernel headers has a struct open_how of its own, which clashes with this file's.
set_source_files_properties(user/bench/experiments/t09_confined_open.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(bench SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

set(page_header ${PROJECT_BINARY_DIR}/generated/page_files.h)
string(JOIN , page_modules format dom data place scope plot sums stored history cells table tabs why failures
  canvas strips paint timeline chart cost_map plan theme main)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT ${page_header}
  DEPENDS ${page_files} tools/embed-page.cmake
  COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/page -DOUTPUT=${page_header}
    -DMODULES=${page_modules} -P ${PROJECT_SOURCE_DIR}/tools/embed-page.cmake
  VERBATIM)
target_sources(render PRIVATE ${page_header})
target_include_directories(render SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

file(GLOB cli_sources CONFIGURE_DEPENDS user/cli/*.cpp)
add_library(cli OBJECT ${cli_sources})
target_link_libraries(cli PUBLIC doctor trial top bench)
target_compile_definitions(cli PRIVATE KTRACE_VERSION="${PROJECT_VERSION}")
add_executable(ktrace)
target_link_libraries(ktrace PRIVATE cli)

# The same objects, with every library's archive.
add_executable(ktrace-static EXCLUDE_FROM_ALL packaging/static.cpp $<TARGET_OBJECTS:cli>)
add_dependencies(ktrace-static cli doctor trial top bench)
target_link_libraries(ktrace-static PRIVATE -static -s fmt::fmt-header-only ${archives} ${BPF_STATIC_LIBRARIES}
  ${NETLINK_STATIC_LIBRARIES} ${SQLITE_STATIC_LIBRARIES} ${SECCOMP_STATIC_LIBRARIES} ${RE2_STATIC_LIBRARIES}
  ${CURSES_STATIC_LIBRARIES} ${URING_STATIC_LIBRARIES} ${UTF8PROC_STATIC_LIBRARIES})

# The program describes itself, so a cross build has none of these.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET ktrace POST_BUILD
    COMMAND ktrace generate man > generated/ktrace.1
    COMMAND ktrace generate bash > generated/ktrace
    COMMAND ktrace generate zsh > generated/_ktrace)
  install(FILES ${PROJECT_BINARY_DIR}/generated/ktrace.1 DESTINATION share/man/man1)
  install(FILES ${PROJECT_BINARY_DIR}/generated/ktrace DESTINATION share/bash-completion/completions)
  install(FILES ${PROJECT_BINARY_DIR}/generated/_ktrace DESTINATION share/zsh/site-functions)
endif()
install(TARGETS ktrace)
install(FILES packaging/ktrace.service DESTINATION lib/systemd/system)
install(DIRECTORY packaging/ci packaging/clickhouse DESTINATION share/ktrace USE_SOURCE_PERMISSIONS)
install(FILES packaging/rules.toml DESTINATION share/ktrace)
install(FILES README.md DESTINATION share/doc/ktrace)
install(DIRECTORY docs DESTINATION share/doc/ktrace)

if(KTRACE_TESTS)
  add_subdirectory(tools/replay)
  add_subdirectory(tests)
  add_subdirectory(tools/bench)
endif()
