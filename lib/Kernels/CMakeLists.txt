topt_tablegen(Passes.td Kernels/Passes.h.inc -gen-pass-decls -name Kernel)

topt_add_library(TensorOptKernels
  Analysis/StageCost.cpp
  Analysis/StageInfo.cpp
  Buffers/BufferAssignment.cpp
  Buffers/CopyCauses.cpp
  Buffers/InPlace.cpp
  Buffers/Lifetimes.cpp
  Buffers/PlanBuffers.cpp
  Buffers/Storage.cpp
  Buffers/Temporaries.cpp
  Combiners.cpp
  Contraction.cpp
  Fusion/FixRoundings.cpp
  Fusion/FormStages.cpp
  Fusion/FuseProducers.cpp
  Fusion/FusionPlan.cpp
  Fusion/Grouping.cpp
  Fusion/MergeLoops.cpp
  Fusion/OutlineKernels.cpp
  Fusion/SplitLoops.cpp
  Fusion/UnrollSmallStages.cpp
  Passes.cpp
  Preparation.cpp
  Rebuilder.cpp
  Sizes/Bind.cpp
  Sizes/Conditions.cpp
  Sizes/Inference.cpp
  Sizes/Integers.cpp
  Upstream/Admit.cpp
  Upstream/Indices.cpp
  Upstream/ScalarOps.cpp
  Upstream/TensorOps.cpp
  LINK TensorOptDialect TensorOptKernelDialect TensorOptMath)
