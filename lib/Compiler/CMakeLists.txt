topt_add_library(TensorOptCompiler
  CodeGen.cpp
  Compilation.cpp
  Constants.cpp
  Diagnostics.cpp
  Failure.cpp
  Jit.cpp
  Machines.cpp
  Pipelines.cpp)
target_link_libraries(TensorOptCompiler PUBLIC
  TensorOptCPU
  TensorOptConversion
  TensorOptDialect
  TensorOptImport
  TensorOptKernelDialect
  TensorOptRuntime
  TensorOptTransforms
)
