topt_tablegen(Passes.td Target/CPU/Schedule/Passes.h.inc -gen-pass-decls -name CpuSchedule)

target_sources(TensorOptCPU PRIVATE
  Axis.cpp
  Bounds.cpp
  KernelSchedule.cpp
  Map.cpp
  PackWeights.cpp
  Packing.cpp
  Pieces.cpp
  Product.cpp
  ProductPlan.cpp
  Reduction.cpp
  RegisterTile.cpp
  ScheduleKernels.cpp
  TileEmitter.cpp
  Tiling.cpp)
target_link_libraries(TensorOptCPU PUBLIC TensorOptKernels)
