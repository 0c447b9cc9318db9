topt_tablegen(KernelOps.td Dialect/Kernel/KernelDialect.h.inc -gen-dialect-decls)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelDialect.cpp.inc -gen-dialect-defs)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelOps.h.inc -gen-op-decls)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelOps.cpp.inc -gen-op-defs)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelAttributes.h.inc -gen-attrdef-decls)
topt_tablegen(KernelOps.td Dialect/Kernel/KernelAttributes.cpp.inc -gen-attrdef-defs)

topt_add_library(TensorOptKernelDialect
  CpuSchedule.cpp
  Extents.cpp
  IndexExpr.cpp
  Kernel.cpp
  KernelOps.cpp
  LapackCall.cpp
  LINK TensorOptSupport)
