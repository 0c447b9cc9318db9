//===- KernelDialect.td - The topt_kernel dialect ----------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_KERNELDIALECT_TD
#define TENSOROPT_DIALECT_KERNEL_KERNELDIALECT_TD

include "mlir/IR/AttrTypeBase.td"

def Kernel_Dialect : Dialect {
  let name = "topt_kernel";
  let cppNamespace = "::mlir::topt::kernel";
  let summary = "Internal: what kernels need beyond the upstream dialects";
  let description = [{
    These ops live between phases of TensorOpt's own pipelines. They may change
    in any release, so do not write or store them.
  }];
  let useDefaultAttributePrinterParser = 1;
}

class Kernel_Attr<string name, string keyword> : AttrDef<Kernel_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif // TENSOROPT_DIALECT_KERNEL_KERNELDIALECT_TD
