topt_add_library(TensorOptCodeGen
  CodeGen.cpp
  Constants.cpp
  Jit.cpp
  OpaqueMasks.cpp
  ALONE Announce.cpp LongBlocks.cpp Machines.cpp
  LINK TensorOptRuntime TensorOptSupport)
