//===- GpuSchedule.td - How a GPU runs a kernel ------------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD
#define TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD

include "Dialect/Kernel/KernelDialect.td"

class Kernel_GpuAttr<string name, string printed, dag fields>
    : AttrDef<Kernel_Dialect, "Gpu" # name> {
  let mnemonic = "gpu_" # printed;
  let parameters = fields;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Kernel_GpuScheduleAttr : Kernel_GpuAttr<"Schedule", "schedule", (ins
    "int64_t":$threads, "::mlir::DenseI64ArrayAttr":$tile,
    "::mlir::ArrayAttr":$chains)> {
  let summary = "How a GPU shares a kernel among blocks of `threads`";
  let description = [{
    A chain is a stage with the maps after it that read it only at their own
    point. Each has one of the attributes below in `chains`. Several chains pass
    each other a `tile` of the shared loops; a lone one has none.
  }];
}

def Kernel_GpuMapAttr : Kernel_GpuAttr<"Map", "map", (ins
    "int64_t":$width, "int64_t":$turns)> {
  let summary = "A thread loads for `turns` runs of `width` points, then stores";
}

def Kernel_GpuTranspositionAttr : Kernel_GpuAttr<"Transposition", "transposition",
    (ins "int64_t":$side)> {
  let summary = "What a map reads across its rows passes through shared squares";
}

def Kernel_GpuReductionAttr : Kernel_GpuAttr<"Reduction", "reduction", (ins
    "int64_t":$lanes, "int64_t":$laneStride, "int64_t":$width, "int64_t":$turns)> {
  let summary = "`lanes` threads, `laneStride` apart, share the terms of a result";
  let description = [{
    In a step, each has the loads of `turns` runs of `width` terms under way.
  }];
}

def Kernel_GpuProductAttr : Kernel_GpuAttr<"Product", "product", (ins
    "int64_t":$rows, "int64_t":$columns, "int64_t":$depth)> {
  let summary = "A block has a tile of results, and stages `depth` terms at a time";
}

#endif // TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD
