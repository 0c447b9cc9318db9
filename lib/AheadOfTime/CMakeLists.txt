topt_add_library(TensorOptAheadOfTime
  CFunction.cpp
  CpuCheck.cpp
  ALONE AheadOfTime.cpp
  LINK TensorOptFormats)
