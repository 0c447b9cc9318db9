topt_add_library(TensorOptTuning
  Candidates.cpp
  Trial.cpp
  Tuning.cpp
  LINK TensorOptFormats)
