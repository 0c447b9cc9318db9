topt_add_library(TensorOptGPULLVM
  ConvertToNVVM.cpp
  LowerHost.cpp
  LowerMath.cpp
  LINK TensorOptCPU TensorOptKernels)
