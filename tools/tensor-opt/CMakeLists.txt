topt_add_tool(tensor-opt Emit.cpp TensorOpt.cpp LINK TensorOptToolSupport)
