topt_add_tool(tensor-opt TensorOpt.cpp)
target_link_libraries(tensor-opt PRIVATE
  TensorOptCPU
  TensorOptConversion
  TensorOptDialect
  TensorOptImport
  TensorOptKernelDialect
  TensorOptTransforms
)
