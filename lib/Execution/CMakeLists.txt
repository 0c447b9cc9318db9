topt_add_library(TensorOptExecution
  Binding.cpp
  DeviceRun.cpp
  Executable.cpp
  Literal.cpp
  MachineCode.cpp
  Place.cpp
  Shape.cpp
  Signature.cpp
  SizedCode.cpp
  Specializations.cpp
  LINK TensorOptCompiler)
