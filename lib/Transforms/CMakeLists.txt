topt_tablegen(Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Graph)

topt_add_library(TensorOptTransforms WITH_OPS
  ArithmeticRules.cpp
  Carries.cpp
  ComparedSums.cpp
  Contractions.cpp
  FormScans.cpp
  IndexingRules.cpp
  InlineCalls.cpp
  Passes.cpp
  PlaceInvariants.cpp
  Ranges.cpp
  Simplify.cpp
  UnrollLoops.cpp
  LINK TensorOptDialect)
