topt_add_library(TensorOptMath
  Approximations.cpp
  Complex.cpp
  Integer.cpp
  Real.cpp
  Special.cpp
  LINK TensorOptSupport)
