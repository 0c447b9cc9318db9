topt_add_library(TensorOptExecution
  DeviceRun.cpp
  Executable.cpp
  Literal.cpp
  Place.cpp
  Shape.cpp
  Signature.cpp
  Specialization.cpp
  LINK TensorOptCompiler)
