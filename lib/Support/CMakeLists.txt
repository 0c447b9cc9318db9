topt_add_library(TensorOptSupport
  Emitter.cpp
  Failure.cpp
  FatalErrors.cpp
  IndexExpr.cpp
  Scalar.cpp
  Stop.cpp)
