# Free of LLVM and MLIR, so that compiled programs can link it alone.
find_package(Threads REQUIRED)

add_library(TensorOptRuntime STATIC
  Context.cpp
  Float16.cpp
  Machine.cpp
  Memory.cpp
  Profile.cpp
  Symbols.cpp
  ThreadPool.cpp)
target_link_libraries(TensorOptRuntime PRIVATE
  TensorOptOptions Threads::Threads ${CMAKE_DL_LIBS})
# Programs spend their time here, so it is optimised in every configuration.
target_compile_options(TensorOptRuntime PRIVATE -O2)

add_subdirectory(Library)
add_subdirectory(Gpu)
