add_subdirectory(Math)
topt_add_library(TensorOptElementwise Elementwise.cpp
  LINK TensorOptDialect TensorOptScalarMath)
topt_tablegen(Passes.td Conversion/Passes.h.inc -gen-pass-decls -name Conversion)

topt_add_library(TensorOptConversion WITH_OPS
  ApplyBands.cpp
  BlockedReduction.cpp
  Combiner.cpp
  ControlFlow.cpp
  ConvertToLinalg.cpp
  DataMovement.cpp
  Diagonals.cpp
  GPU/Chunks.cpp
  GPU/Scan.cpp
  GPU/Scatter.cpp
  GPU/Sort.cpp
  GPU/Tridiagonal.cpp
  GPU/TridiagonalTree.cpp
  Indexing.cpp
  LinearAlgebra/Dense.cpp
  LinearAlgebra/LinearAlgebra.cpp
  LinearAlgebra/Tridiagonal.cpp
  LinearAlgebra/TridiagonalPartition.cpp
  LowerToUpstream.cpp
  Lowering.cpp
  Padding.cpp
  Products.cpp
  Random.cpp
  Reductions.cpp
  Regions.cpp
  Scan.cpp
  Sort/Algorithms.cpp
  Sort/Keys.cpp
  Sort/Sort.cpp
  Tensors.cpp
  LINK TensorOptDialect TensorOptElementwise TensorOptKernelDialect TensorOptStructure TensorOptSupport)
