topt_tablegen(Passes.td Conversion/Passes.h.inc -gen-pass-decls -name Conversion)

topt_add_library(TensorOptConversion WITH_OPS
  ApplyBands.cpp
  BlockedReduction.cpp
  Combiner.cpp
  ControlFlow.cpp
  ConvertToLinalg.cpp
  DataMovement.cpp
  Diagonals.cpp
  Indexing.cpp
  LinearAlgebra/Dense.cpp
  LinearAlgebra/LinearAlgebra.cpp
  LinearAlgebra/Tridiagonal.cpp
  LinearAlgebra/TridiagonalPartition.cpp
  LowerToUpstream.cpp
  Lowering.cpp
  Products.cpp
  Random.cpp
  Reductions.cpp
  Regions.cpp
  Requirements.cpp
  Reshape.cpp
  Scan.cpp
  Scatter.cpp
  SizeArithmetic.cpp
  Sizes.cpp
  Sort/Algorithms.cpp
  Sort/Keys.cpp
  Sort/Sort.cpp
  Tensors.cpp
  Named/AffineReads.cpp
  Named/Convolutions.cpp
  Named/Matmul.cpp
  Named/Named.cpp
  Named/Pooling.cpp
  ALONE Elementwise.cpp
  LINK TensorOptDialect TensorOptKernelDialect TensorOptMath TensorOptStructureDialect)
