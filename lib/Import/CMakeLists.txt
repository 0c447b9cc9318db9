topt_tablegen(Passes.td Import/Passes.h.inc -gen-pass-decls -name ImportPhase)

topt_add_library(TensorOptImport WITH_OPS
  CheckStructure.cpp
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
  Lapack.cpp
  LapackCallSite.cpp
  LapackOrthogonal.cpp
  LapackSolves.cpp
  OpNames.cpp
  Platform.cpp
  Reader.cpp
  Scanner.cpp
  Source.cpp
  SpecializeShapes.cpp
  Syntax/Common.cpp
  Syntax/Special.cpp
  LINK TensorOptDialect TensorOptRuntime TensorOptSupport)
