topt_add_tool(tensor-opt TensorOpt.cpp LINK TensorOptAheadOfTime TensorOptToolSupport)
