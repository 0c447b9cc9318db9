topt_add_library(TensorOptCompiler
  Cache/DiskCache.cpp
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
