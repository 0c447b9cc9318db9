topt_tablegen(Passes.td Target/GPU/Passes.h.inc -gen-pass-decls -name GpuLowering)

topt_add_library(TensorOptGPU WITH_OPS
  Backend.cpp
  Costs.cpp
  ExportHost.cpp
  Libraries/Factorizations.cpp
  Libraries/Offload.cpp
  Libraries/Products.cpp
  Libraries/Reflections.cpp
  Libraries/Transforms.cpp
  LLVM/ConvertToNVVM.cpp
  LLVM/LowerHost.cpp
  LLVM/LowerMath.cpp
  Loader/Kernels.cpp
  Loader/Memory.cpp
  Loader/Program.cpp
  Lowerings/Chunks.cpp
  Lowerings/Scan.cpp
  Lowerings/Scatter.cpp
  Lowerings/Sort.cpp
  Lowerings/Tridiagonal.cpp
  Lowerings/TridiagonalTree.cpp
  Schedule/Arena.cpp
  Schedule/Attention.cpp
  Schedule/BlockEmitter.cpp
  Schedule/Bounds.cpp
  Schedule/Box.cpp
  Schedule/Chain.cpp
  Schedule/ChooseSchedules.cpp
  Schedule/FormSequences.cpp
  Schedule/KernelSchedule.cpp
  Schedule/Map.cpp
  Schedule/Multiplier.cpp
  Schedule/Product.cpp
  Schedule/Reduction.cpp
  Schedule/Roofline.cpp
  Schedule/ScheduleKernels.cpp
  Schedule/Sequence.cpp
  Schedule/SequencePolicy.cpp
  Schedule/SplitReductions.cpp
  Schedule/Staging.cpp
  Schedule/TensorCores.cpp
  Schedule/TimedSteps.cpp
  Schedule/Transposition.cpp
  Schedule/WideAccesses.cpp
  Threads.cpp
  WidenFloat8Factors.cpp
  ALONE Loader/SignBits.cpp Loader/Simulation.cpp
  LINK TensorOptCPU TensorOptGpuRuntime TensorOptImport)
