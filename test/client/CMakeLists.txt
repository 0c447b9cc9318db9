# These see what a user sees: the public headers and the shared library.
find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gtest_main)
  return()
endif()

add_executable(client-tests
  BuilderTest.cpp
  ClientTest.cpp
  CoreOperationsTest.cpp
  LiteralTest.cpp
  OpsTest.cpp
  TridiagonalTest.cpp)
target_link_libraries(client-tests PRIVATE TensorOptSharedClient GTest::gtest_main)
# The public headers need only C++17. Optimising tests takes longer than running them.
set_target_properties(client-tests PROPERTIES CXX_STANDARD 17)
target_compile_options(client-tests PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers)
target_precompile_headers(client-tests PRIVATE Helpers.h)
target_compile_definitions(client-tests PRIVATE TOPT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Lets ccache and clang-tidy use the precompiled header after a checkout has touched its source.
target_compile_options(client-tests PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
