topt_tablegen(Passes.td Structure/Passes.h.inc -gen-pass-decls -name Band)

topt_add_library(TensorOptStructure WITH_OPS
  Analysis/Band.cpp
  Analysis/Dimensions.cpp
  Analysis/IndexForms.cpp
  Analysis/KnownElements.cpp
  Analysis/Masks.cpp
  Analysis/Movement.cpp
  Analysis/Profile.cpp
  Passes.cpp
  Rewrites/BandBuilder.cpp
  Rewrites/BandProducts.cpp
  Rewrites/BandReductions.cpp
  Rewrites/BandUpdates.cpp
  Rewrites/BlockProducts.cpp
  Rewrites/Carries.cpp
  Rewrites/Diagonals.cpp
  Rewrites/Factorizations.cpp
  Rewrites/FiniteMasks.cpp
  Rewrites/Pivots.cpp
  Rewrites/ProductSlices.cpp
  Rewrites/ScoreBounds.cpp
  Rewrites/Solves.cpp
  Rewrites/StreamedScores.cpp
  SkipUnreadElements.cpp
  UseKnownElements.cpp
  LINK TensorOptStructureDialect TensorOptSupport TensorOptTransforms)
