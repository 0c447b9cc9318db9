topt_add_library(TensorOptSupport
  Emitter.cpp
  Failure.cpp
  FatalErrors.cpp
  Scalar.cpp
  Size.cpp
  SizeBounds.cpp
  Stop.cpp)
