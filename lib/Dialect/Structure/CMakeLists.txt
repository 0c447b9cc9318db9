topt_tablegen(StructureOps.td Dialect/Structure/StructureDialect.h.inc -gen-dialect-decls)
topt_tablegen(StructureOps.td Dialect/Structure/StructureDialect.cpp.inc -gen-dialect-defs)
topt_tablegen(StructureOps.td Dialect/Structure/StructureOps.h.inc -gen-op-decls)
topt_tablegen(StructureOps.td Dialect/Structure/StructureOps.cpp.inc -gen-op-defs)

topt_add_library(TensorOptStructureDialect WITH_OPS
  Band.cpp
  Profile.cpp
  StructureOps.cpp
  LINK TensorOptDialect)
