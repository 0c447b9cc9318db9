topt_tablegen(Passes.td Import/Passes.h.inc -gen-pass-decls -name ImportPhase)

topt_add_library(TensorOptImport WITH_OPS
  Admission.cpp
  Bytecode/Bytecode.cpp
  CheckStructure.cpp
  Diagnostics.cpp
  FlattenTuples.cpp
  Handlers/Accuracy.cpp
  Handlers/BatchNorm.cpp
  Handlers/Builtins.cpp
  Handlers/Checks.cpp
  Handlers/Constraints.cpp
  Handlers/ControlFlow.cpp
  Handlers/CustomCalls.cpp
  Handlers/Deprecated.cpp
  Handlers/Dynamic.cpp
  Handlers/Elementwise.cpp
  Handlers/ForeignOp.cpp
  Handlers/Lapack/CallSite.cpp
  Handlers/Lapack/Lapack.cpp
  Handlers/Lapack/Orthogonal.cpp
  Handlers/Lapack/Solves.cpp
  Handlers/Precision.cpp
  Handlers/Products.cpp
  Handlers/Random.cpp
  Handlers/Reductions.cpp
  Handlers/Renamed.cpp
  Handlers/ScaledOperands.cpp
  Handlers/TensorBuilder.cpp
  Handlers/TensorFlow.cpp
  Import.cpp
  Importer.cpp
  OpNames.cpp
  Platform.cpp
  Source.cpp
  SpecializeShapes.cpp
  Text/Reader.cpp
  Text/Scanner.cpp
  Text/Syntax/Common.cpp
  Text/Syntax/Special.cpp
  LINK TensorOptDialect TensorOptKernelDialect TensorOptRuntime TensorOptSupport)
