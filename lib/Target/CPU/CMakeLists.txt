topt_tablegen(Passes.td Target/CPU/Passes.h.inc -gen-pass-decls)
topt_tablegen(Schedule/Passes.td Target/CPU/Schedule/Passes.h.inc -gen-pass-decls -name CpuSchedule)

topt_add_library(TensorOptCPU
  Backend.cpp
  Costs.cpp
  HostCode.cpp
  LLVM/BindRuntime.cpp
  LLVM/ConvertToLLVM.cpp
  LLVM/LowerBuffers.cpp
  LLVM/OutlineTasks.cpp
  LLVM/Passes.cpp
  LLVM/Scratch.cpp
  LLVM/Tidy.cpp
  LLVM/Trips.cpp
  Math/BF16Moves.cpp
  Math/ExpandComplex.cpp
  Math/LowerMath.cpp
  Math/MathLibrary.cpp
  Model.cpp
  Schedule/Axis.cpp
  Schedule/Bounds.cpp
  Schedule/ChooseSchedules.cpp
  Schedule/KernelSchedule.cpp
  Schedule/Map.cpp
  Schedule/PackWeights.cpp
  Schedule/Packing.cpp
  Schedule/Pieces.cpp
  Schedule/Product.cpp
  Schedule/ProductPlan.cpp
  Schedule/Reduction.cpp
  Schedule/RegisterTile.cpp
  Schedule/ScheduleKernels.cpp
  Schedule/TileEmitter.cpp
  Schedule/Tiling.cpp
  Vectorize/Accumulators.cpp
  Vectorize/Arithmetic.cpp
  Vectorize/ControlFlow.cpp
  Vectorize/Groups.cpp
  Vectorize/Indices.cpp
  Vectorize/LaneAnalysis.cpp
  Vectorize/Loops.cpp
  Vectorize/Memory.cpp
  Vectorize/Records.cpp
  Vectorize/Runs.cpp
  Vectorize/Transposition.cpp
  Vectorize/VectorEmitter.cpp
  Vectorize/Vectorize.cpp
  ALONE Math/Instructions.cpp
  LINK TensorOptCodeGen TensorOptConversion TensorOptKernels)
