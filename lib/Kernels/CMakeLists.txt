topt_tablegen(Passes.td Kernels/Passes.h.inc -gen-pass-decls -name KernelFormation)

topt_add_library(TensorOptKernels
  AffineRange.cpp
  BufferAssignment.cpp
  Combiners.cpp
  Contraction.cpp
  FixRoundings.cpp
  FormStages.cpp
  FuseProducers.cpp
  FusionPlan.cpp
  GpuPolicy.cpp
  Grouping.cpp
  IndexExpr.cpp
  Kernel.cpp
  KernelCost.cpp
  Lifetimes.cpp
  OutlineKernels.cpp
  Passes.cpp
  PlanBuffers.cpp
  Rebuilder.cpp
  SplitLoops.cpp
  SplitReductions.cpp
  StageCost.cpp
  StageInfo.cpp
  Storage.cpp
  Temporaries.cpp
  UnrollSmallStages.cpp
  Upstream/Admit.cpp
  Upstream/Indices.cpp
  Upstream/ScalarOps.cpp
  Upstream/TensorOps.cpp
  LINK TensorOptDialect TensorOptKernelDialect TensorOptSupport)
