topt_add_library(TensorOptGPULLVM
  ConvertToNVVM.cpp
  LowerHost.cpp
  LowerMath.cpp
  OffloadProducts.cpp
  LINK TensorOptStructure TensorOptCPU TensorOptDialect TensorOptKernels)
