//===- Base.td - The topt dialect, its types and traits ----*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_BASE_TD
#define TENSOROPT_DIALECT_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Topt_Dialect : Dialect {
  let name = "topt";
  let cppNamespace = "::mlir::topt";
  let summary = "Tensor operations with XLA's semantics";
  let description = [{
    An op that StableHLO or CHLO also has means what it means there. Functions
    and calls are those of the `func` dialect.

    **Types.** Every value is a ranked tensor of `i1`, `i8` to `i64` (signed),
    `ui8` to `ui64`, `f16`, `bf16`, `f32`, `f64`, `complex<f32>`,
    `complex<f64>` or a [narrow type](../narrow-types.md). A *scalar* is a
    tensor of rank 0. A size may be `?`, which agrees with any other size. The rank is at most 64, and the product of the
    sizes other than 0 at most 2^48.

    **Nothing is implicit.** No op broadcasts an operand, and only `convert`,
    `dot_general` and `convolution` convert one. Dimension numbers are never
    negative, and an attribute with one entry for each dimension has them all.

    **Regions** have one block, end in `topt.yield`, and may use values from
    above.

    **Builders** need no result type where it follows from the operands. They
    abort on operands that do not fit, so give the type, and verify, when the
    operands come from a user.
  }];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerElementwiseOps();
    void registerShapeOps();
    void registerIndexingOps();
    void registerDynamicOps();
    void registerReductionOps();
    void registerLinearAlgebraOps();
    void registerControlFlowOps();

  public:
  }];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

class Topt_TensorOf<string kinds, string summary>
    : Type<CPred<"::mlir::topt::isTensorOf($_self, " # kinds # ")">, summary,
           "::mlir::RankedTensorType">;

def Topt_Tensor : Topt_TensorOf<"AnyKind",
    "ranked tensor of boolean, integer, float or complex values">;
def Topt_BoolTensor : Topt_TensorOf<"BoolKind", "ranked tensor of booleans">;
def Topt_IntTensor : Topt_TensorOf<"IntegerKind", "ranked tensor of integers">;
def Topt_BitsTensor : Topt_TensorOf<"BoolKind | IntegerKind",
    "ranked tensor of booleans or integers">;
def Topt_FloatTensor : Topt_TensorOf<"FloatKind", "ranked tensor of floats">;
def Topt_ComplexTensor : Topt_TensorOf<"ComplexKind",
    "ranked tensor of complex values">;
def Topt_InexactTensor : Topt_TensorOf<"FloatKind | ComplexKind",
    "ranked tensor of float or complex values">;
def Topt_RealTensor : Topt_TensorOf<"IntegerKind | FloatKind",
    "ranked tensor of integers or floats">;
def Topt_OrderedTensor : Topt_TensorOf<"BoolKind | IntegerKind | FloatKind",
    "ranked tensor of booleans, integers or floats">;
def Topt_NumberTensor : Topt_TensorOf<"IntegerKind | FloatKind | ComplexKind",
    "ranked tensor of integer, float or complex values">;

class Topt_Static<Type base>
    : ConfinedType<base, [HasStaticShapePred],
                   "statically shaped " # base.summary, base.cppType>;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

// As I64Attr, but read as a signed number.
def Topt_IntAttr
    : TypedSignlessIntegerAttrBase<I64, "int64_t", "64-bit integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

// A list that is left out of the text when it is empty.
defvar Topt_OptionalList = DefaultValuedAttr<DenseI64ArrayAttr, "{}">;

class Topt_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::topt";
}

def Topt_Comparison : Topt_Enum<"Comparison", "direction of a comparison", [
  I32EnumAttrCase<"EQ", 0, "eq">, I32EnumAttrCase<"NE", 1, "ne">,
  I32EnumAttrCase<"LT", 2, "lt">, I32EnumAttrCase<"LE", 3, "le">,
  I32EnumAttrCase<"GT", 4, "gt">, I32EnumAttrCase<"GE", 5, "ge">]>;

def Topt_FftKind : Topt_Enum<"FftKind", "kind of Fourier transform", [
  I32EnumAttrCase<"FFT", 0, "fft">, I32EnumAttrCase<"IFFT", 1, "ifft">,
  I32EnumAttrCase<"RFFT", 2, "rfft">, I32EnumAttrCase<"IRFFT", 3, "irfft">]>;

def Topt_RngAlgorithm : Topt_Enum<"RngAlgorithm", "random bit generator", [
  I32EnumAttrCase<"ThreeFry", 0, "three_fry">,
  I32EnumAttrCase<"Philox", 1, "philox">]>;

def Topt_Transposition : Topt_Enum<"Transposition", "how a matrix is read", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Transpose", 1, "transpose">,
  I32EnumAttrCase<"Adjoint", 2, "adjoint">]>;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class Topt_Trait<string name, code declarations = "", code definitions = "">
    : NativeOpTrait<name, [], declarations, definitions> {
  let cppNamespace = "::mlir::topt";
}

def Topt_BoundedSizes : Topt_Trait<"BoundedSizes">;

// The op defines `infer`, which checks its operands and attributes and gives
// its result types. The verifier and the builders both rest on it.
def Topt_Inferred : TraitList<[
  DeclareOpInterfaceMethods<InferTypeOpInterface>,
  Topt_Trait<"InferredResults", [{
    static ::llvm::LogicalResult infer(
        const ::mlir::topt::Checker &check, Adaptor op,
        ::llvm::SmallVectorImpl<::mlir::Type> &results);
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs);
  }], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &results) {
      return infer(Checker(location, getOperationName()),
                   Adaptor(operands, attributes, properties, regions), results);
    }
    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                            ::mlir::TypeRange rhs) {
      return hasTrait<FreeElementType>() ? haveCompatibleShapes(lhs, rhs)
                                         : areCompatible(lhs, rhs);
    }
  }]>]>;

def Topt_FreeElementType : Topt_Trait<"FreeElementType">;

class Topt_Op<string mnemonic, list<Trait> traits = []>
    : Op<Topt_Dialect, mnemonic, [Topt_BoundedSizes] # traits> {
  // The end of most assembly formats.
  string signature = " attr-dict `:` functional-type(operands, results)";
}

#endif // TENSOROPT_DIALECT_BASE_TD
