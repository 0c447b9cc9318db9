set(ods ${PROJECT_SOURCE_DIR}/include/TensorOpt/Dialect)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Dialect.h.inc -gen-dialect-decls)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Dialect.cpp.inc -gen-dialect-defs)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Enums.h.inc -gen-enum-decls)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Enums.cpp.inc -gen-enum-defs)
foreach(family ControlFlow Dynamic Elementwise Indexing LinearAlgebra Reduction Shape)
  topt_tablegen(${ods}/${family}Ops.td TensorOpt/Dialect/${family}Ops.h.inc -gen-op-decls)
  topt_tablegen(${ods}/${family}Ops.td TensorOpt/Dialect/${family}Ops.cpp.inc -gen-op-defs)
endforeach()

topt_add_library(TensorOptDialect WITH_OPS
  Canonical/Case.cpp
  Canonical/Elementwise.cpp
  Canonical/Reductions.cpp
  Canonical/Rules.cpp
  Canonical/Shapes.cpp
  Canonical/Slices.cpp
  Canonical/Solves.cpp
  Checker.cpp
  Constants.cpp
  ControlFlowOps.cpp
  Dialect.cpp
  DynamicOps.cpp
  ElementwiseOps.cpp
  Folds/DataMovement.cpp
  Folds/Elementwise.cpp
  Folds/Evaluate.cpp
  IndexingOps.cpp
  LinearAlgebraOps.cpp
  Marks.cpp
  Measuring.cpp
  Queries.cpp
  ReductionOps.cpp
  Reification.cpp
  ShapeOps.cpp
  SizeForms.cpp
  Syntax.cpp
  Tiling/Batches.cpp
  Tiling/Indexing.cpp
  Tiling/Interface.cpp
  Tiling/Movement.cpp
  Tiling/Tiler.cpp
  Tiling/Windows.cpp
  Traits.cpp
  LINK TensorOptSupport)
