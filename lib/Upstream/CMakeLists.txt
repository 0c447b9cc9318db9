topt_tablegen(Passes.td Upstream/Passes.h.inc -gen-pass-decls -name Upstream)

topt_add_library(TensorOptUpstream WITH_OPS
  Assertions.cpp
  Constants.cpp
  OpenChecks.cpp
  OpenShapes.cpp
  ParallelLoops.cpp
  Prepare.cpp
  Signless.cpp
  Tosa.cpp
  Raise.cpp
  RaiseProducts.cpp
  SeparateInits.cpp
  LINK TensorOptKernelDialect TensorOptImport TensorOptTransforms)
