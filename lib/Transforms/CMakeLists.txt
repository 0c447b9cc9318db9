topt_tablegen(Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Graph)

topt_add_library(TensorOptTransforms WITH_OPS
  Analysis/IndexForms.cpp
  Analysis/Ranges.cpp
  ArithmeticRules.cpp
  Carries.cpp
  ComparedSums.cpp
  Contractions.cpp
  Idioms/Attention.cpp
  Idioms/Determinants.cpp
  Idioms/Masks.cpp
  Idioms/Pivots.cpp
  Idioms/Scans.cpp
  ImageLayouts.cpp
  ImportOpenSizes.cpp
  IndexingRules.cpp
  InlineCalls.cpp
  OpenShapes.cpp
  Passes.cpp
  PlaceInvariants.cpp
  Simplify.cpp
  UnrollLoops.cpp
  Updates/AddedZeros.cpp
  Updates/Chain.cpp
  Updates/Motion.cpp
  Updates/Narrow.cpp
  Updates/Order.cpp
  Updates/Selects.cpp
  Updates/SparseTerms.cpp
  Updates/Spellings.cpp
  Updates/Sums.cpp
  Updates/Update.cpp
  WindowRules.cpp
  LINK TensorOptDialect TensorOptImport TensorOptStructureDialect)
