topt_tablegen(Passes.td Target/GPU/Schedule/Passes.h.inc -gen-pass-decls -name GpuSchedule)

topt_add_library(TensorOptGPUSchedule
  Arena.cpp
  BlockEmitter.cpp
  Bounds.cpp
  Box.cpp
  Chain.cpp
  FormSequences.cpp
  KernelSchedule.cpp
  Map.cpp
  Multiplier.cpp
  Product.cpp
  Reduction.cpp
  ScheduleKernels.cpp
  Sequence.cpp
  SequencePolicy.cpp
  Transposition.cpp
  WideAccesses.cpp
  LINK TensorOptKernels)
