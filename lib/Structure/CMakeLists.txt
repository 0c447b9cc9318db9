topt_tablegen(Passes.td Structure/Passes.h.inc -gen-pass-decls -name Band)

topt_add_library(TensorOptStructure WITH_OPS
  Analysis/KnownElements.cpp
  Analysis/Movement.cpp
  Analysis/Pieces.cpp
  Attention/FilledCache.cpp
  Attention/FiniteMasks.cpp
  Attention/LargeScores.cpp
  Attention/ScoreBounds.cpp
  Attention/StreamedScores.cpp
  Passes.cpp
  Rewrites/BandBuilder.cpp
  Rewrites/BandProducts.cpp
  Rewrites/BandReductions.cpp
  Rewrites/BandUpdates.cpp
  Rewrites/BlockProducts.cpp
  Rewrites/Carries.cpp
  Rewrites/Diagonals.cpp
  Rewrites/Factorizations.cpp
  Rewrites/KroneckerProducts.cpp
  Rewrites/OneHotProducts.cpp
  Rewrites/ProductSlices.cpp
  Rewrites/Solves.cpp
  SkipUnreadElements.cpp
  UseKnownElements.cpp
  LINK TensorOptStructureDialect TensorOptSupport TensorOptTransforms)
