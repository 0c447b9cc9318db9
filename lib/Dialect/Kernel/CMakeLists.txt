topt_tablegen(KernelOps.td Dialect/Kernel/KernelDialect.h.inc -gen-dialect-decls)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelDialect.cpp.inc -gen-dialect-defs)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelOps.h.inc -gen-op-decls)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelOps.cpp.inc -gen-op-defs)

topt_add_library(TensorOptKernelDialect
  KernelOps.cpp
  LapackCall.cpp)
