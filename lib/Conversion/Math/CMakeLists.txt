topt_add_library(TensorOptScalarMath
  BaseTwo.cpp
  Complex.cpp
  Integer.cpp
  Real.cpp
  Special.cpp
  LINK TensorOptSupport)
