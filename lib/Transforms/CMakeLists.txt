topt_tablegen(Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Graph)

topt_add_library(TensorOptTransforms
  FormScans.cpp
  InlineCalls.cpp
  Passes.cpp
  LINK TensorOptDialect)
