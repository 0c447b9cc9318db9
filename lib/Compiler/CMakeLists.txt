topt_tablegen(Passes.td Compiler/Passes.h.inc -gen-pass-decls -name Driver)

topt_add_library(TensorOptCompiler
  Cache/BuildIdentity.cpp
  Cache/DiskCache.cpp
  Cache/Fields.cpp
  Cache/ObjectCode.cpp
  Compilation.cpp
  Emit.cpp
  Estimates.cpp
  Explain/Explainer.cpp
  Explain/Report.cpp
  Explain/SourceOps.cpp
  Headroom.cpp
  Hosts.cpp
  LineTables.cpp
  NamedPipelines.cpp
  Pipelines.cpp
  RecordedTarget.cpp
  ScheduleTable.cpp
  TakeSchedules.cpp
  LINK TensorOptGPU TensorOptImport TensorOptStructure TensorOptUpstream)
