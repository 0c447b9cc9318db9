find_package(ZLIB REQUIRED)

topt_add_library(TensorOptFormats
  Compare.cpp
  Npy.cpp
  Npz.cpp
  OutputFile.cpp
  Safetensors.cpp
  Text.cpp
  LINK TensorOptExecution ZLIB::ZLIB)
