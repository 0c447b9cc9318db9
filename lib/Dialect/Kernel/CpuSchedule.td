//===- CpuSchedule.td - How a CPU runs a kernel ------------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD
#define TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD

include "Dialect/Kernel/KernelDialect.td"

def Kernel_ScheduleAttr : AttrDef<Kernel_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a CPU cuts a kernel into tiles, tasks and lanes";
  let description = [{
    Each loop that the stages share is cut into `pieces`, between multiples of
    its entry of `granules`. With `splitsTerms`, the loops are instead the reduced
    ones of a lone stage. A task takes `tilesPerTask` of the tiles that this gives.
    `lanes` has, for each stage, the most that a step may use, or 0 for any number.
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$pieces,
                        "::mlir::DenseI64ArrayAttr":$granules,
                        "int64_t":$tilesPerTask,
                        "::mlir::DenseI64ArrayAttr":$lanes,
                        DefaultValuedParameter<"bool", "false">:$splitsTerms);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    /// Checks it against the `topt_kernel.kernel` that has it.
    ::llvm::LogicalResult verifyOn(::mlir::Operation *op) const;
  }];
}

#endif // TENSOROPT_DIALECT_KERNEL_CPUSCHEDULE_TD
