//===- CpuSchedule.td - How a CPU runs a kernel ------------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD
#define TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD

include "Dialect/Kernel/KernelDialect.td"

defvar CpuSizes = "::mlir::DenseI64ArrayAttr";
def CpuOptionalSizes : DefaultValuedParameter<CpuSizes, CpuSizes # "::get($_ctxt, {})">;
def CpuLoop : OptionalParameter<"std::optional<unsigned>">;
def CpuFlag : DefaultValuedParameter<"bool", "false">;
class CpuCount<string otherwise> : DefaultValuedParameter<"int64_t", otherwise>;

def Kernel_ScheduleAttr : Kernel_Attr<"Schedule", "schedule"> {
  let summary = "How a CPU cuts a kernel into tiles and tasks";
  let description = [{
    `stages` has one of the attributes below for each stage, which says how it
    computes its part of a tile. docs/cpu-schedules.md describes every field.
  }];
  let parameters = (ins CpuSizes:$pieces, CpuSizes:$granules,
    CpuCount<"1">:$tilesPerTask, CpuFlag:$splitsTerms,
    DefaultValuedParameter<"::mlir::ArrayAttr", "::mlir::ArrayAttr::get($_ctxt, {})">:$stages,
      CpuOptionalSizes:$leastSizes, CpuCount<"0">:$tileBytes,
    CpuOptionalSizes:$halvings);
  let extraClassDeclaration = [{
    /// For `pieces` and `tilesPerTask`: as the sizes of each call suggest.
    static constexpr int64_t kAtCall = 0;
    ScheduleAttr withStages(::mlir::ArrayAttr stages) const {
      return get(getContext(), getPieces(), getGranules(), getTilesPerTask(),
                 getSplitsTerms(), stages, getLeastSizes(), getTileBytes(),
                 getHalvings());
    }
    /// Checks it against the `topt_kernel.kernel` that has it.
    ::llvm::LogicalResult verifyOn(::mlir::Operation *op) const;
  }];
}

def Kernel_MapScheduleAttr : Kernel_Attr<"MapSchedule", "map"> {
  let summary = "The loops and lanes of a map or a procedure";
  let parameters = (ins CpuLoop:$laneLoop, CpuCount<"1">:$lanes,
    CpuLoop:$transposedLoop, CpuOptionalSizes:$borders,
    CpuOptionalSizes:$skipBlocks);
}

def Kernel_ReductionScheduleAttr : Kernel_Attr<"ReductionSchedule", "reduction"> {
  let summary = "The lanes and accumulators of a reduction";
  let parameters = (ins CpuLoop:$laneLoop, CpuCount<"1">:$lanes,
    CpuOptionalSizes:$sideBySide, CpuFlag:$lanesOutermost,
    CpuCount<"0">:$streamedRows, CpuOptionalSizes:$skipBlocks,
    CpuFlag:$prefetchesRows);
}

def Kernel_ProductScheduleAttr : Kernel_Attr<"ProductSchedule", "product"> {
  let summary = "The register tile, blocks and packing of a sum of products";
  let parameters = (ins CpuSizes:$registers, CpuSizes:$block, CpuSizes:$depth,
    CpuFlag:$packsRows, CpuFlag:$packsColumns, CpuFlag:$prefetchesRows,
    CpuCount<"0">:$copyLanes, CpuOptionalSizes:$skipBlocks,
    CpuFlag:$prefetchesColumns);
}

#endif // TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD
