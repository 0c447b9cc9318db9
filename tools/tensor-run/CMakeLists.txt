topt_add_tool(tensor-run Benchmark.cpp TensorRun.cpp LINK TensorOptToolSupport)
