find_package(ZLIB REQUIRED)

topt_add_library(TensorOptClient
  Compare.cpp
  DeviceRun.cpp
  Executable.cpp
  Literal.cpp
  Npy.cpp
  Npz.cpp
  OutputFile.cpp
  Shape.cpp
  Signature.cpp
  Text.cpp
  LINK TensorOptCompiler ZLIB::ZLIB)
