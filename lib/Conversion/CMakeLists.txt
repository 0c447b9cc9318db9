add_subdirectory(Math)
topt_add_library(TensorOptElementwise Elementwise.cpp
  LINK TensorOptDialect TensorOptScalarMath)
