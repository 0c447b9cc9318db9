topt_add_tool(tensor-opt AheadOfTime.cpp CFunction.cpp CpuCheck.cpp Emit.cpp TensorOpt.cpp
  LINK TensorOptToolSupport)
