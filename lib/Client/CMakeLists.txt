# What include/TensorOpt/Client and include/TensorOpt-c/Client.h declare.

topt_add_library(TensorOptClient
  Builder.cpp
  C.cpp
  Client.cpp
  DynamicOps.cpp
  LinearAlgebraOps.cpp
  Literal.cpp
  MovingOps.cpp
  OpMaker.cpp
  Ops.cpp
  RegionOps.cpp
  LINK TensorOptFormats)
