target_sources(TensorOptCPU PRIVATE
  Approximations.cpp
  BF16Moves.cpp
  ExpandComplex.cpp
  Instructions.cpp
  LowerMath.cpp
  MathLibrary.cpp)
target_link_libraries(TensorOptCPU PUBLIC TensorOptScalarMath)
