topt_add_tool(tensor-opt TensorOpt.cpp)
target_link_libraries(tensor-opt PRIVATE
  TensorOptCPU
  TensorOptDialect
  TensorOptImport
  TensorOptKernelDialect
  TensorOptTransforms
)
