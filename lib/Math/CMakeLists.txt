topt_add_library(TensorOptMath
  Approximations.cpp
  BaseTwo.cpp
  Complex.cpp
  Integer.cpp
  Real.cpp
  Special.cpp
  LINK TensorOptSupport)
