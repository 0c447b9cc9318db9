# Targets that only the presets "address", "thread" and "fuzz" build. Each compiles instrumented
# copies of the code that it examines, which the linker prefers to those in the libraries.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# clang-tidy would check each source again for each copy.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# topt_get_sources(<variable> <target> <regex>) appends those of the target's sources that match.
function(topt_get_sources variable target regex)
  get_target_property(sources ${target} SOURCES)
  get_target_property(directory ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX ${regex})
  list(TRANSFORM sources PREPEND ${directory}/)
  set(${variable} ${${variable}} ${sources} PARENT_SCOPE)
endfunction()

function(topt_instrument name sanitizers)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PUBLIC TensorOptFormats TensorOptOptions TensorOptMLIR)
  target_compile_options(${name} PUBLIC
    -fsanitize=${sanitizers} -fno-sanitize-recover=all -gline-tables-only -O0)
  target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  add_dependencies(${name} TensorOptGenerated)
endfunction()

topt_get_sources(client TensorOptRuntime "^[A-Z]") # Not the numerical library.
topt_get_sources(client TensorOptExecution .)
topt_get_sources(client TensorOptFormats .)
topt_get_sources(api TensorOptClient .)
# All of a library, since the linker can take or leave only a whole batch of its files.
topt_get_sources(reader TensorOptImport .)
# These call generated code, which lacks the signature that this check reads before a function.
set_source_files_properties(
  ${PROJECT_SOURCE_DIR}/lib/Execution/Specialization.cpp
  ${PROJECT_SOURCE_DIR}/lib/Runtime/ThreadPool.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
topt_instrument(client-address address,undefined,fuzzer-no-link ${client} Options.cpp)
topt_instrument(client-thread thread ${client} Options.cpp)
topt_instrument(reader-address address,undefined,fuzzer-no-link ${reader})
topt_instrument(api-address address,undefined,fuzzer-no-link ${api})
topt_instrument(api-thread thread ${api})

get_target_property(headers TensorOptPCH PRECOMPILE_HEADERS)
foreach(sanitizer address thread)
  target_precompile_headers(client-${sanitizer} PRIVATE ${headers})
  target_precompile_headers(api-${sanitizer} REUSE_FROM client-${sanitizer})
endforeach()
target_precompile_headers(reader-address REUSE_FROM client-address)

if(TARGET unit-tests)
  find_package(GTest CONFIG REQUIRED)
  topt_get_sources(tests unit-tests "^(Arrays|Executable|Runtime)Test")
  foreach(sanitizer address thread)
    add_executable(unit-tests-${sanitizer} EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(unit-tests-${sanitizer} PRIVATE client-${sanitizer} GTest::gmock_main)
    add_executable(client-tests-${sanitizer} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:client-tests>)
    target_link_libraries(client-tests-${sanitizer}
      PRIVATE api-${sanitizer} client-${sanitizer} GTest::gtest_main)
  endforeach()
endif()

foreach(parser Artifact Npy Reader Values)
  string(TOLOWER fuzz-${parser} target)
  add_executable(${target} EXCLUDE_FROM_ALL Fuzz${parser}.cpp)
  target_link_libraries(${target} PRIVATE client-address)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz-artifact PRIVATE reader-address)
target_link_libraries(fuzz-reader PRIVATE reader-address)
