topt_add_library(TensorOptCompiler
  Cache/BuildIdentity.cpp
  Cache/DiskCache.cpp
  Cache/Fields.cpp
  Cache/ObjectCode.cpp
  Compilation.cpp
  Emit.cpp
  Explain/Explainer.cpp
  Explain/Report.cpp
  Explain/SourceOps.cpp
  Headroom.cpp
  Hosts.cpp
  Pipelines.cpp
  LINK TensorOptGPU TensorOptImport TensorOptStructure)
