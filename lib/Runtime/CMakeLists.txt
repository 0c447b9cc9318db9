# Free of LLVM and MLIR, so that compiled programs can link it alone.
find_package(Threads REQUIRED)

add_library(TensorOptRuntime STATIC
  Call.cpp
  Context.cpp
  Float16.cpp
  GuardPages.cpp
  Machine.cpp
  Memory.cpp
  Profile.cpp
  Symbols.cpp
  ThreadPool.cpp)
target_link_libraries(TensorOptRuntime PRIVATE
  TensorOptOptions Threads::Threads ${CMAKE_DL_LIBS})
# Programs spend their time here, so it is optimised in every configuration.
target_compile_options(TensorOptRuntime PRIVATE -O2)
# All that a threaded object file needs, which must link without the C++ library.
set_source_files_properties(Call.cpp Context.cpp ThreadPool.cpp
  PROPERTIES COMPILE_OPTIONS -fno-exceptions)

add_subdirectory(Library)
add_subdirectory(Gpu)
