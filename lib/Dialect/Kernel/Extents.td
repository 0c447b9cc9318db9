//===- Extents.td - Sizes that are open until the call -----*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_EXTENTS_TD
#define TENSOROPT_DIALECT_KERNEL_EXTENTS_TD

include "Dialect/Kernel/KernelDialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/CommonAttrConstraints.td"

def Kernel_ExtentsAttr : AttrDef<Kernel_Dialect, "Extents", [
    DeclareAttrInterfaceMethods<MemRefLayoutAttrInterface>]> {
  let mnemonic = "extents";
  let summary = "A list of sizes, each a constant or a function of given ones";
  let description = [{
    `s1<128>` is the second `?` of the program's arguments, estimated at 128.
    `s1<128, 3>` is also known to be 3 or more; any is at least 1. Beside sums
    and products there are `min`, `max` and `div`, which rounds down.

    As the encoding of a tensor or the layout of a memref, it has all the sizes
    of a type with a `?`.

    ```mlir
    tensor<?x64xf32, #topt_kernel<extents[2 * s0<128> + 1, 64]>>
    ```
  }];
  let parameters = (ins "::llvm::ArrayRef<::mlir::topt::Size>":$sizes);
  // A size owns memory, which the generated storage would never free.
  let genStorageClass = 0;
  let hasCustomAssemblyFormat = 1;
  let returnType = "::llvm::ArrayRef<::mlir::topt::Size>";
  let convertFromStorage = "$_self.getSizes()";
  let constBuilderCall = cppType # "::get($_builder.getContext(), $0)";
}

// Transform scripts match a static stage by its arrays of numbers.
def Kernel_LoopsAttr : Attr<Or<[DenseI64ArrayAttr.predicate, Kernel_ExtentsAttr.predicate]>,
                            "an array of i64, or extents if some are open"> {
  let returnType = "::mlir::topt::Extents";
  let convertFromStorage = "getLoopSizes($_self)";
  let constBuilderCall = "getLoopsAttr($_builder.getContext(), $0)";
}

def Kernel_OpenSizesAttr : Kernel_Attr<"OpenSizes", "open_sizes"> {
  let summary = "What the sizes of a call follow from, and must satisfy";
  let description = [{
    On a function, as `topt_kernel.open_sizes`. `given` has what each `?` of the
    arguments must be; a symbol is defined by its own entry, which is a multiple
    of it. `results` has all the sizes of each result. No entry of `slacks` may
    be negative. `messages` has one for each of `given`, then of `slacks`.
  }];
  let parameters = (ins "ExtentsAttr":$given, "ExtentsAttr":$results,
                        "ExtentsAttr":$slacks, "::mlir::ArrayAttr":$messages);
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kName = "topt_kernel.open_sizes";
    /// Beside it on a GPU's host: the bytes of the device's arena, as extents.
    static constexpr ::llvm::StringLiteral kDeviceArenaName = "topt_kernel.device_arena";
    /// Null if the sizes of `function` are known.
    static OpenSizesAttr of(::mlir::Operation *function) {
      return function->getAttrOfType<OpenSizesAttr>(kName);
    }
  }];
}

#endif // TENSOROPT_DIALECT_KERNEL_EXTENTS_TD
