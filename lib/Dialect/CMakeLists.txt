add_subdirectory(Kernel)

set(ods ${PROJECT_SOURCE_DIR}/include/TensorOpt/Dialect)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Dialect.h.inc -gen-dialect-decls)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Dialect.cpp.inc -gen-dialect-defs)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Enums.h.inc -gen-enum-decls)
topt_tablegen(${ods}/Base.td TensorOpt/Dialect/Enums.cpp.inc -gen-enum-defs)
foreach(family ControlFlow Elementwise Indexing LinearAlgebra Reduction Shape)
  topt_tablegen(${ods}/${family}Ops.td TensorOpt/Dialect/${family}Ops.h.inc -gen-op-decls)
  topt_tablegen(${ods}/${family}Ops.td TensorOpt/Dialect/${family}Ops.cpp.inc -gen-op-defs)
endforeach()

topt_add_library(TensorOptDialect
  Checker.cpp
  ControlFlowOps.cpp
  Dialect.cpp
  ElementwiseFolds.cpp
  ElementwiseOps.cpp
  IndexingOps.cpp
  LinearAlgebraOps.cpp
  ReductionOps.cpp
  ShapeFolds.cpp
  ShapeOps.cpp
  Syntax.cpp
  Traits.cpp)
