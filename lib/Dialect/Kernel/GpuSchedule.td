//===- GpuSchedule.td - How a GPU runs a kernel ------------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD
#define TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD

include "Dialect/Kernel/KernelDialect.td"

def Kernel_GpuScheduleAttr : Kernel_Attr<"GpuSchedule", "gpu_schedule"> {
  let summary = "How a GPU shares a kernel among blocks of `threads`";
  let description = [{
    A chain is a stage with the maps after it that read it only at their own
    point. Each has one of the attributes below in `chains`. Several chains pass
    each other a `tile` of the shared loops; a lone one has none.
  }];
  let parameters = (ins "int64_t":$threads, "::mlir::DenseI64ArrayAttr":$tile,
    "::mlir::ArrayAttr":$chains);
}

def Kernel_GpuMapAttr : Kernel_Attr<"GpuMap", "gpu_map"> {
  let summary = "A thread loads for `turns` runs of `width` points, then stores";
  let parameters = (ins "int64_t":$width, "int64_t":$turns);
}

def Kernel_GpuTranspositionAttr : Kernel_Attr<"GpuTransposition", "gpu_transposition"> {
  let summary = "What a map reads across its rows passes through shared squares";
  let parameters = (ins "int64_t":$side);
}

def Kernel_GpuReductionAttr : Kernel_Attr<"GpuReduction", "gpu_reduction"> {
  let summary = "`lanes` threads, `laneStride` apart, share the terms of a result";
  let description = [{
    In a step, each has the loads of `turns` runs of `width` terms under way.
  }];
  let parameters = (ins "int64_t":$lanes, "int64_t":$laneStride,
    "int64_t":$width, "int64_t":$turns);
}

def Kernel_GpuProductAttr : Kernel_Attr<"GpuProduct", "gpu_product"> {
  let summary = "A block has a tile of results, and stages `depth` terms at a time";
  let parameters = (ins "int64_t":$rows, "int64_t":$columns, "int64_t":$depth);
}

def Kernel_GpuAttentionAttr : Kernel_Attr<"GpuAttention", "gpu_attention"> {
  let summary = "Scores stay in registers, `window` columns at a time";
  let description = [{
    Each chain that makes or reads them has it. A reader computes them again.
  }];
  let parameters = (ins "int64_t":$window);
}

#endif // TENSOROPT_DIALECT_KERNEL_GPUSCHEDULE_TD
