topt_tablegen(Passes.td Target/CPU/Passes.h.inc -gen-pass-decls)

# Each subdirectory adds its sources to this library.
topt_add_library(TensorOptCPU Passes.cpp Target.cpp
  LINK TensorOptKernelDialect TensorOptSupport)
add_subdirectory(Schedule)
add_subdirectory(Math)
add_subdirectory(LLVM)
add_subdirectory(Vectorize)
