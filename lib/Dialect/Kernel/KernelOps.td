//===- KernelOps.td - The internal topt_kernel dialect -----*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_KERNEL_KERNELOPS_TD
#define TENSOROPT_DIALECT_KERNEL_KERNELOPS_TD

include "Dialect/Kernel/CpuSchedule.td"
include "Dialect/Kernel/Extents.td"
include "Dialect/Kernel/GpuSchedule.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_StageOp : Kernel_Op<"stage", [Pure, SingleBlock]> {
  let summary = "Tensors whose elements are a function of their indices";
  let description = [{
    A map or a reduction, with its producers fused in. The body gets an index
    for each loop of `shape`, then for each loop of `reduced`, then an
    accumulator for each of the scalar `inits`. It yields an element of each
    result, or the next accumulators.

    The points of `shape` are the elements of a result in row-major order. The
    two need only be equally many, so a loop can be split without a reshape.
    `panel_width` says of a product that its column operand lies in padded panels.

    ```mlir
    %sums = topt_kernel.stage [8] reduce [100] inits(%zero : f32) -> tensor<8xf32> {
    ^bb0(%row: index, %column: index, %sum: f32):
      %x = tensor.extract %input[%row, %column] : tensor<8x100xf32>
      %next = arith.addf %sum, %x : f32
      topt_kernel.yield %next : f32
    }
    ```
  }];
  let arguments = (ins Kernel_LoopsAttr:$shape,
                       DefaultValuedAttr<Kernel_LoopsAttr, "{}">:$reduced,
                       Variadic<AnyType>:$inits,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$panel_width);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<Loops>($shape)
    (`reduce` custom<Loops>($reduced) `inits` `(` $inits^ `:` type($inits) `)`)?
    `->` type($results) attr-dict-with-keyword $region
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::TypeRange":$results,
                   "::llvm::ArrayRef<Size>":$shape,
                   CArg<"::llvm::ArrayRef<Size>", "{}">:$reduced,
                   CArg<"::mlir::ValueRange", "{}">:$inits)>
  ];
  let extraClassDeclaration = [{
    /// Those of `shape`, then those of `reduced`.
    Extents getLoops();
    bool isReduction() { return !getInits().empty(); }
    Block::BlockArgListType getIndices() {
      return getBody()->getArguments().drop_back(getInits().size());
    }
    Block::BlockArgListType getAccumulators() {
      return getBody()->getArguments().take_back(getInits().size());
    }
    OperandRange getYielded() {
      return getBody()->getTerminator()->getOperands();
    }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_ReadOp : Kernel_Op<"read", [
    NoMemoryEffect,
    TypesMatchWith<"the result is an element of the source", "source", "result",
                   "::llvm::cast<::mlir::TensorType>($_self).getElementType()">]> {
  let summary = "The element of a tensor at a row-major position";
  let description = [{
    Fusion turns each `tensor.extract` that is left into this op, so that
    reshapes cost nothing and strides are plain to see. With `nibble`, the source
    is an argument of bytes, and the position counts their halves, the low one
    first. The half is extended by its sign. 64 bytes must follow the last one.

    ```mlir
    %x = topt_kernel.read %input[%position] : tensor<8x100xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, Index:$position, UnitAttr:$nibble);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source `[` $position `]` attr-dict `:` type($source)";
}

def Kernel_DotOp : Kernel_Op<"dot", [Pure]> {
  let summary = "The sum of the products of the narrow numbers in two words";
  let description = [{
    Each word holds numbers of `bits` bits, the first in its lowest. They are
    integers, whose sum wraps, or for an `f32` result `bf16`s. Subnormals among
    those and their sums may count as zero. With `on_matrix_unit`, its product
    runs on instructions that multiply whole blocks of words.

    ```mlir
    %sum = topt_kernel.dot %row, %column bits = 8 {rhs_unsigned} : i32
    ```
  }];
  let arguments = (ins I32:$lhs, I32:$rhs,
    I64Attr:$bits,
    UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned, UnitAttr:$on_matrix_unit);
  let results = (outs AnyTypeOf<[I32, F32]>:$result);
  let assemblyFormat =
    "$lhs `,` $rhs `bits` `=` $bits attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Kernel_WidenBytesOp : Kernel_Op<"widen_bytes", [Pure] # ElementwiseMappable.traits> {
  let summary = "A word of two signed bytes, each extended to 16 bits";
  let description = [{
    On a vector it is one instruction, which LLVM does not find among shifts.

    ```mlir
    %word = topt_kernel.widen_bytes %pair : i16 to i32
    ```
  }];
  let arguments = (ins TypeOrValueSemanticsContainer<I16, "pair of bytes">:$bytes);
  let results = (outs TypeOrValueSemanticsContainer<I32, "word">:$result);
  let assemblyFormat = "$bytes attr-dict `:` type($bytes) `to` type($result)";
}

def Kernel_ReshapeOp : Kernel_Op<"reshape", [
    Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "The same elements, in row-major order, under another type";
  let description = [{
    The dimensions of the two types are cut into as many runs, of the lengths
    given, and each run has as many elements as its partner. Open sizes need
    only be equal at the call, so upstream's ops could not verify this.

    ```mlir
    %y = topt_kernel.reshape %x [2, 1] to [1, 1] : tensor<2x3x4xf32> -> tensor<6x4xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, DenseI64ArrayAttr:$source_runs,
                       DenseI64ArrayAttr:$result_runs);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source $source_runs `to` $result_runs attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_SizeOp : Kernel_Op<"size", [Pure]> {
  let summary = "An index that follows from the sizes of a call's arguments";
  let description = [{
    Like a constant, it may stand in any function or kernel. All are computed
    once, and checked, before the call starts.

    ```mlir
    %rows = topt_kernel.size [s0<4> * s1<128>]
    ```
  }];
  let arguments = (ins Kernel_ExtentsAttr:$size);
  let results = (outs Index:$result);
  let assemblyFormat = "$size attr-dict";
  let extraClassDeclaration = [{
    const Size &getValue() { return getSize().front(); }
  }];
  let hasVerifier = 1;
}

def Kernel_NeededIfOp : Kernel_Op<"needed_if"> {
  let summary = "Lets a target skip the points at which `slack` is negative";
  let description = [{
    Stands directly in the body of a map or a reduction. `slack` adds and
    subtracts loop indices, and values that are the same at every point.

    A target skips such points or not, as suits its tiles. So a term there must
    contribute nothing, and a result there is undefined: whatever reads it must
    drop it with a select.

    ```mlir
    %slack = arith.subi %row, %column : index
    topt_kernel.needed_if %slack
    ```
  }];
  let arguments = (ins Index:$slack);
  let assemblyFormat = "$slack attr-dict";
}

def Kernel_ProcedureOp : Kernel_Op<"procedure", [
    Pure, AttrSizedOperandSegments, AutomaticAllocationScope, SingleBlock,
    NoTerminator,
    RangedTypesMatchWith<"results have the types of the inits", "inits",
                         "results", "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "A sequential algorithm, run once for each point of a domain";
  let description = [{
    Each result starts as its init, or undefined when that is a `tensor.empty`.
    The body gets one index for each dimension of `domain`, then a memref for
    each result. It reads its inputs with `tensor.extract`, so their producers
    fuse into it, and may have private `memref.alloca`s.

    No instance touches an element that another one writes. A target may
    therefore give instances to threads and to vector lanes as it likes.
    `sizes` has a value for each `?` of `domain`.

    ```mlir
    %sums = topt_kernel.procedure [8] inits(%empty : tensor<8x100xf32>) {
    ^bb0(%row: index, %out: memref<8x100xf32>):
      %total = scf.for %i = %c0 to %c100 step %c1 iter_args(%sum = %zero) -> f32 {
        %x = tensor.extract %input[%row, %i] : tensor<8x100xf32>
        %next = arith.addf %sum, %x : f32
        memref.store %next, %out[%row, %i] : memref<8x100xf32>
        scf.yield %next : f32
      }
    }
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$domain,
                       Variadic<AnyRankedTensor>:$inits,
                       Variadic<Index>:$sizes);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<DynamicIndexList>($sizes, $domain)
    `inits` `(` $inits `:` type($inits) `)` attr-dict-with-keyword $region
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::llvm::ArrayRef<int64_t>":$domain,
                   "::mlir::ValueRange":$inits,
                   CArg<"::mlir::ValueRange", "{}">:$sizes)>
  ];
  let extraClassDeclaration = [{
    Block::BlockArgListType getIndices() {
      return getBody()->getArguments().take_front(getDomain().size());
    }
    /// The domain, once each of `sizes` is a `topt_kernel.size`.
    Extents getLoops();
    Block::BlockArgListType getOutputs() {
      return getBody()->getArguments().drop_front(getDomain().size());
    }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_LibraryCallOp : Kernel_Op<"library_call", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a `ToptLibraryFunction` by its symbol";
  let description = [{
    The callee gets the buffers of the operands, which it must not write, then
    those of the results, then `parameters`. Once buffers are planned, the
    results are the last `output_count` of its memref operands.

    With `parameters_in_input`, the last input is the list of parameters, and is
    not among the callee's buffers. After the inputs comes an index for each `?`
    of the results, unless their types say what the sizes are.

    ```mlir
    %y = topt_kernel.library_call "topt_fft"(%x) [1, 1024]
        : (tensor<1024xcomplex<f32>>) -> tensor<1024xcomplex<f32>>
    ```
  }];
  let arguments = (ins
    StrAttr:$callee,
    Variadic<AnyTypeOf<[AnyRankedTensor, AnyMemRef, Index]>>:$inputs,
    DenseI64ArrayAttr:$parameters,
    UnitAttr:$has_side_effect,
    DefaultValuedOptionalAttr<I64Attr, "0">:$output_count,
      UnitAttr:$parameters_in_input);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $callee `(` $inputs `)` $parameters attr-dict
    `:` functional-type($inputs, $results)
  }];
  let hasVerifier = 1;
}

def Kernel_RequireOp : Kernel_Op<"require", [MemoryEffects<[MemWrite]>]> {
  let summary = "A condition on sizes, on which the ops after it rely";
  let description = [{
    In `message`, `{0}` stands for the first of `values`, and so on. A compiled
    program checks it before it starts, and a host gets a `cf.assert`.

    ```mlir
    %fits = arith.cmpi eq, %rows, %columns : index
    topt_kernel.require %fits, "needs a square matrix, but has {0} rows"(%rows)
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<Index>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
}

def Kernel_KernelOp : Kernel_Op<"kernel", [
    AutomaticAllocationScope, FunctionOpInterface, IsolatedFromAbove,
    HasParent<"::mlir::ModuleOp">]> {
  let summary = "Stages that share their outer loops, or one procedure";
  let description = [{
    A function on tensors and scalars, which yields results of its stages. These
    have their first `shared_loops` loops in common, and each reads of the others
    only what they computed at the same point of those. Beside them it holds only
    ops that make a scalar or an empty tensor.

    ```mlir
    topt_kernel.kernel @kernel0(%x: f32) -> tensor<64x8xf32> attributes {
        schedule = #topt_kernel.schedule<pieces = [2, 1], granules = [1, 8]>,
        shared_loops = 2} {
      %y = topt_kernel.stage [64, 8] -> tensor<64x8xf32> { ... }
      topt_kernel.yield %y : tensor<64x8xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$shared_loops,
                       OptionalAttr<Kernel_ScheduleAttr>:$schedule,
                       OptionalAttr<Kernel_GpuScheduleAttr>:$gpu_schedule,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Its stages in order, or its one procedure.
    ::llvm::SmallVector<::mlir::Operation *> getStages();
    ::mlir::OperandRange getReturned() { return front().back().getOperands(); }
    /// The extents of the loops that a schedule cuts.
    Extents getCutLoops(bool splitsTerms);
    /// Whether any of its sizes is known only at the call.
    bool hasOpenSizes();

    ::mlir::Region *getCallableRegion() { return &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
  }];
}

def Kernel_SequenceOp : Kernel_Op<"sequence", [
    AutomaticAllocationScope, IsolatedFromAbove, SingleBlock, NoTerminator, Symbol,
    HasParent<"::mlir::ModuleOp">]> {
  let summary = "Code of the host, with its launches, that one block of a GPU runs";
  let description = [{
    A `prologue` is instead a little scalar code and then one large launch. It
    has the blocks of that launch, and all of them repeat the scalar code.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, UnitAttr:$prologue);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name (`prologue` $prologue^)? attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def Kernel_LaunchOp : Kernel_Op<"launch", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel or a sequence";
  let description = [{
    Once buffers are planned, the results are trailing memref operands. On a GPU,
    a scalar may then come in a buffer too.

    ```mlir
    %y = topt_kernel.launch @kernel0(%x) : (tensor<8xf32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` attr-dict `:` functional-type($inputs, $results)
  }];
}

def Kernel_LanesOp : Kernel_Op<"lanes", [
    RecursiveMemoryEffects, AutomaticAllocationScope, SingleBlock,
    RangedTypesMatchWith<"results have the types of the inits", "inits",
                         "results", "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "A loop whose iterations run side by side in vector lanes";
  let description = [{
    The body is scalar code for one iteration, and may hold loops, branches and
    private `memref.alloca`s. Iterations are independent, and `width` of them
    run at once. Each result combines its init with what every iteration
    yields, in any order, by the `arith::AtomicRMWKind` in `kinds`.

    ```mlir
    %sum = topt_kernel.lanes %c0 to %n width 16 inits(%zero : f32) [addf] {
    ^bb0(%i: index):
      %x = memref.load %row[%i] : memref<1024xf32>
      topt_kernel.yield %x : f32
    }
    ```
  }];
  let arguments = (ins Index:$begin, Index:$end,
                       ConfinedAttr<I64Attr, [IntPositive]>:$width,
                       Variadic<AnyType>:$inits,
                       DefaultValuedAttr<ArrayAttr, "{}">:$kinds);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $begin `to` $end `width` $width
    (`inits` `(` $inits^ `:` type($inits) `)` custom<Kinds>($kinds))?
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    BlockArgument getIndex() { return getBody()->getArgument(0); }
    arith::AtomicRMWKind getKind(unsigned result) {
      return cast<arith::AtomicRMWKindAttr>(getKinds()[result]).getValue();
    }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield", [
    Pure, ReturnLike, Terminator, ParentOneOf<["KernelOp", "LanesOp", "StageOp"]>]> {
  let summary = "Ends the body of a kernel, a stage or a loop over lanes";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TENSOROPT_DIALECT_KERNEL_KERNELOPS_TD
