topt_add_tool(tensor-run Benchmark.cpp TensorRun.cpp Values.cpp LINK TensorOptToolSupport)
