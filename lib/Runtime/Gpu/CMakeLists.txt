# Apart from the rest, which programs compiled for a CPU link.
add_library(TensorOptGpuRuntime STATIC
  Call.cpp
  Cuda/Cublas.cpp
  Cuda/CudaDevice.cpp
  Cuda/CudaModule.cpp
  Cuda/Cufft.cpp
  Cuda/Cusolver.cpp
  Cuda/Driver.cpp
  Cuda/Stream.cpp
  Cuda/Toolkit.cpp
  Simulator/Block.cpp
  Simulator/Fiber.cpp
  Simulator/Libraries.cpp
  Simulator/Races.cpp
  Simulator/Simulator.cpp
  Simulator/Traffic.cpp)
target_link_libraries(TensorOptGpuRuntime PRIVATE
  TensorOptOptions TensorOptRuntime ${CMAKE_DL_LIBS})
target_compile_options(TensorOptGpuRuntime PRIVATE -O2)
