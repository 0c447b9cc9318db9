topt_add_library(TensorOptScalarMath
  Complex.cpp
  Integer.cpp
  Real.cpp
  Special.cpp
  LINK TensorOptSupport)
