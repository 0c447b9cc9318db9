//===- ElementwiseOps.td - Ops on each element alone -------*- tablegen -*-===//

#ifndef TENSOROPT_DIALECT_ELEMENTWISEOPS_TD
#define TENSOROPT_DIALECT_ELEMENTWISEOPS_TD

include "TensorOpt/Dialect/Base.td"

def Topt_Elementwise : Topt_Trait<"Elementwise">;

// `element` is the C++ rule, of type ElementRule, for the result's element type.
class Topt_ElementwiseOp<string mnemonic, string element = "Same",
                         list<Trait> traits = []>
    : Topt_Op<mnemonic, [Pure, Topt_Inferred, Topt_Elementwise] # traits> {
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::infer(
        const Checker &check, Adaptor op,
        ::llvm::SmallVectorImpl<::mlir::Type> &results) {
      return inferElementwise(check, op.getOperands(),
                              ElementRule::}] # element # [{, results);
    }
  }];

  // In the text of these, one type stands for all when they are the same.
  string unaryTypes =
      " attr-dict `:` custom<Signature>(type($result), type($operand))";
  string binaryTypes =
      " attr-dict `:` custom<Signature>(type($result), type($lhs), type($rhs))";
}

class Topt_UnaryOp<string mnemonic, Type type, string text, string details = "",
                   string example = "f32">
    : Topt_ElementwiseOp<mnemonic> {
  let summary = text;
  let description = !if(!empty(details), "", details # "\n\n") #
      "```mlir\n%y = topt." # mnemonic # " %x : tensor<4x" # example # ">\n```";
  let arguments = (ins type:$operand);
  let results = (outs type:$result);
  let assemblyFormat = "$operand" # unaryTypes;
}

class Topt_BinaryOp<string mnemonic, Type type, string text, string details = "",
                    string example = "f32", list<Trait> traits = []>
    : Topt_ElementwiseOp<mnemonic, "Same", traits> {
  let summary = text;
  let description = !if(!empty(details), "", details # " ") #
      "The operands and the result have one type.\n\n```mlir\n%z = topt." #
      mnemonic # " %x, %y : tensor<4x" # example # ">\n```";
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs" # binaryTypes;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

def Topt_AddOp : Topt_BinaryOp<"add", Topt_Tensor, "Sum",
    "Integers wrap around, and booleans give their `or`.", "f32", [Commutative]>;
def Topt_SubOp : Topt_BinaryOp<"sub", Topt_NumberTensor, "Difference",
    "Integers wrap around.">;
def Topt_MulOp : Topt_BinaryOp<"mul", Topt_Tensor, "Product",
    "Integers wrap around, and booleans give their `and`.", "f32", [Commutative]>;
def Topt_MulHiOp : Topt_BinaryOp<"mulhi", Topt_IntTensor,
    "Upper half of the product at twice the width", "", "ui32", [Commutative]>;
def Topt_DivOp : Topt_BinaryOp<"div", Topt_NumberTensor, "Quotient",
    "Integers round towards zero; `x / 0` has every bit set, and `MIN / -1` is `MIN`.">;
def Topt_RemOp : Topt_BinaryOp<"rem", Topt_RealTensor,
    "Remainder, with the sign of the dividend",
    "For integers, `x % 0` is `x` and `MIN % -1` is 0.">;
def Topt_PowOp : Topt_BinaryOp<"pow", Topt_NumberTensor, "Power",
    "An integer other than 1 and -1 to a negative power is 0.">;
def Topt_MaxOp : Topt_BinaryOp<"max", Topt_Tensor, "Maximum",
    "NaN wins, and -0 is below +0. Complex values are ordered by real, then imaginary part.",
    "f32", [Commutative]>;
def Topt_MinOp : Topt_BinaryOp<"min", Topt_Tensor, "Minimum",
    "NaN wins, and -0 is below +0. Complex values are ordered by real, then imaginary part.",
    "f32", [Commutative]>;
def Topt_NegOp : Topt_UnaryOp<"neg", Topt_NumberTensor, "Negation",
    "Integers wrap around.">;
def Topt_SignOp : Topt_UnaryOp<"sign", Topt_NumberTensor, "Sign: -1, 0 or 1",
    "Zeros and NaN pass through. A complex `z` gives `z / abs(z)`.">;

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

def Topt_AndOp : Topt_BinaryOp<"and", Topt_BitsTensor, "Bitwise and", "", "i32", [Commutative]>;
def Topt_OrOp : Topt_BinaryOp<"or", Topt_BitsTensor, "Bitwise or", "", "i32", [Commutative]>;
def Topt_XorOp : Topt_BinaryOp<"xor", Topt_BitsTensor, "Bitwise exclusive or", "", "i32", [Commutative]>;
def Topt_NotOp : Topt_UnaryOp<"not", Topt_BitsTensor, "Bitwise not", "", "i32">;
def Topt_ShiftLeftOp : Topt_BinaryOp<"shift_left", Topt_IntTensor, "Left shift",
    "The amount is read as unsigned; the width or more gives 0.", "i32">;
def Topt_ShiftRightLogicalOp : Topt_BinaryOp<"shift_right_logical", Topt_IntTensor,
    "Right shift that brings in zeros",
    "The amount is read as unsigned; the width or more gives 0.", "i32">;
def Topt_ShiftRightArithmeticOp : Topt_BinaryOp<"shift_right_arithmetic", Topt_IntTensor,
    "Right shift that repeats the top bit",
    "The amount is read as unsigned; the width or more leaves only copies of the top bit.", "i32">;
def Topt_PopcntOp : Topt_UnaryOp<"popcnt", Topt_IntTensor, "Number of bits that are set", "", "i32">;
def Topt_ClzOp : Topt_UnaryOp<"clz", Topt_IntTensor, "Number of leading zero bits", "", "i32">;

//===----------------------------------------------------------------------===//
// Rounding
//===----------------------------------------------------------------------===//

defvar Topt_Rounding = "Zeros keep their sign, infinities and NaN pass through, and subnormals are not flushed.";

def Topt_FloorOp : Topt_UnaryOp<"floor", Topt_FloatTensor, "Rounds down to an integer", Topt_Rounding>;
def Topt_CeilOp : Topt_UnaryOp<"ceil", Topt_FloatTensor, "Rounds up to an integer", Topt_Rounding>;
def Topt_RoundOp : Topt_UnaryOp<"round", Topt_FloatTensor,
    "Rounds to the nearest integer, ties away from zero", Topt_Rounding>;
def Topt_RoundEvenOp : Topt_UnaryOp<"round_even", Topt_FloatTensor,
    "Rounds to the nearest integer, ties to even", Topt_Rounding>;
def Topt_NextAfterOp : Topt_BinaryOp<"next_after", Topt_FloatTensor,
    "The float next to `lhs` in the direction of `rhs`">;

//===----------------------------------------------------------------------===//
// Elementary and special functions
//===----------------------------------------------------------------------===//

def Topt_SqrtOp : Topt_UnaryOp<"sqrt", Topt_InexactTensor, "Square root">;
def Topt_RsqrtOp : Topt_UnaryOp<"rsqrt", Topt_InexactTensor, "Reciprocal of the square root">;
def Topt_CbrtOp : Topt_UnaryOp<"cbrt", Topt_InexactTensor, "Cube root">;
def Topt_ExpOp : Topt_UnaryOp<"exp", Topt_InexactTensor, "Exponential">;
def Topt_Exp2Op : Topt_UnaryOp<"exp2", Topt_InexactTensor, "2 to the power `x`",
    "It is exact at integers.">;
def Topt_Expm1Op : Topt_UnaryOp<"expm1", Topt_InexactTensor, "`exp(x) - 1`, accurate near 0">;
def Topt_LogOp : Topt_UnaryOp<"log", Topt_InexactTensor, "Natural logarithm">;
def Topt_Log2Op : Topt_UnaryOp<"log2", Topt_InexactTensor, "Logarithm in base 2",
    "It is exact at powers of two.">;
def Topt_Log1pOp : Topt_UnaryOp<"log1p", Topt_InexactTensor, "`log(1 + x)`, accurate near 0">;
def Topt_LogisticOp : Topt_UnaryOp<"logistic", Topt_InexactTensor, "`1 / (1 + exp(-x))`">;
def Topt_SinOp : Topt_UnaryOp<"sin", Topt_InexactTensor, "Sine">;
def Topt_CosOp : Topt_UnaryOp<"cos", Topt_InexactTensor, "Cosine">;
def Topt_TanOp : Topt_UnaryOp<"tan", Topt_InexactTensor, "Tangent">;
def Topt_AsinOp : Topt_UnaryOp<"asin", Topt_InexactTensor, "Inverse sine">;
def Topt_AcosOp : Topt_UnaryOp<"acos", Topt_InexactTensor, "Inverse cosine">;
def Topt_AtanOp : Topt_UnaryOp<"atan", Topt_InexactTensor, "Inverse tangent">;
def Topt_Atan2Op : Topt_BinaryOp<"atan2", Topt_InexactTensor, "Angle of the point (`rhs`, `lhs`)">;
def Topt_SinhOp : Topt_UnaryOp<"sinh", Topt_InexactTensor, "Hyperbolic sine">;
def Topt_CoshOp : Topt_UnaryOp<"cosh", Topt_InexactTensor, "Hyperbolic cosine">;
def Topt_TanhOp : Topt_UnaryOp<"tanh", Topt_InexactTensor, "Hyperbolic tangent">;
def Topt_AsinhOp : Topt_UnaryOp<"asinh", Topt_InexactTensor, "Inverse hyperbolic sine">;
def Topt_AcoshOp : Topt_UnaryOp<"acosh", Topt_InexactTensor, "Inverse hyperbolic cosine">;
def Topt_AtanhOp : Topt_UnaryOp<"atanh", Topt_InexactTensor, "Inverse hyperbolic tangent">;
def Topt_ErfOp : Topt_UnaryOp<"erf", Topt_FloatTensor, "Error function">;
def Topt_ErfcOp : Topt_UnaryOp<"erfc", Topt_FloatTensor, "Complementary error function">;
def Topt_ErfInvOp : Topt_UnaryOp<"erf_inv", Topt_FloatTensor, "Inverse error function">;
def Topt_LgammaOp : Topt_UnaryOp<"lgamma", Topt_FloatTensor, "`log(abs(gamma(x)))`">;
def Topt_DigammaOp : Topt_UnaryOp<"digamma", Topt_FloatTensor, "Derivative of `lgamma`">;
def Topt_PolygammaOp : Topt_BinaryOp<"polygamma", Topt_FloatTensor,
    "Derivative of order `lhs` of `digamma`, at `rhs`">;
def Topt_ZetaOp : Topt_BinaryOp<"zeta", Topt_FloatTensor,
    "Hurwitz zeta function: the sum of `(rhs + k)^-lhs` over k from 0">;
def Topt_BesselI1eOp : Topt_UnaryOp<"bessel_i1e", Topt_FloatTensor,
    "Modified Bessel function of order 1, times `exp(-abs(x))`">;

//===----------------------------------------------------------------------===//
// Ops that change the element type
//===----------------------------------------------------------------------===//

class Topt_PartOp<string mnemonic, Type type, string text, string details>
    : Topt_ElementwiseOp<mnemonic, "Part"> {
  let summary = text;
  let description = details # "\n\n```mlir\n%y = topt." # mnemonic #
      " %z : (tensor<4xcomplex<f32>>) -> tensor<4xf32>\n```";
  let arguments = (ins type:$operand);
  let results = (outs Topt_RealTensor:$result);
  let assemblyFormat = "$operand" # unaryTypes;
}

def Topt_AbsOp : Topt_PartOp<"abs", Topt_NumberTensor, "Absolute value",
    "A complex operand gives a float. The lowest signed integer gives itself.">;
def Topt_RealOp : Topt_PartOp<"real", Topt_InexactTensor, "Real part",
    "A float gives itself.">;
def Topt_ImagOp : Topt_PartOp<"imag", Topt_InexactTensor, "Imaginary part",
    "A float gives 0.">;

def Topt_ComplexOp : Topt_ElementwiseOp<"complex", "Complex"> {
  let summary = "Complex value from its real and imaginary parts";
  let description = [{
    The operands have one type, of `f32` or `f64`.

    ```mlir
    %z = topt.complex %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
    ```
  }];
  let arguments = (ins Topt_FloatTensor:$lhs, Topt_FloatTensor:$rhs);
  let results = (outs Topt_ComplexTensor:$result);
  let assemblyFormat = "$lhs `,` $rhs" # signature;
}

def Topt_IsFiniteOp : Topt_ElementwiseOp<"is_finite", "Bool"> {
  let summary = "Whether a float is neither infinite nor NaN";
  let description = [{
    ```mlir
    %p = topt.is_finite %x : (tensor<4xf32>) -> tensor<4xi1>
    ```
  }];
  let arguments = (ins Topt_FloatTensor:$operand);
  let results = (outs Topt_BoolTensor:$result);
  let assemblyFormat = "$operand" # signature;
}

def Topt_CompareOp : Topt_ElementwiseOp<"compare", "Bool"> {
  let summary = "Comparison";
  let description = [{
    The operands have one type, which says whether integers are signed. Any
    comparison with NaN but `ne` is false. With `total_order`, floats are instead
    ordered -NaN, -Inf, ..., -0, +0, ..., +Inf, +NaN; other types ignore it.
    Complex values are ordered by real, then imaginary part.

    ```mlir
    %p = topt.compare lt %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    ```
  }];
  let arguments = (ins Topt_Comparison:$direction, Topt_Tensor:$lhs,
                       Topt_Tensor:$rhs, UnitAttr:$total_order);
  let results = (outs Topt_BoolTensor:$result);
  let assemblyFormat =
      "$direction $lhs `,` $rhs (`total_order` $total_order^)?" # signature;
}

def Topt_ConvertOp : Topt_Op<"convert", [Pure, Topt_Elementwise]> {
  let summary = "Conversion to another element type";
  let description = [{
    The shape stays. Floats round to nearest even. A float becomes an integer by
    rounding towards zero and saturating, with NaN giving 0. Integers wrap
    around. Anything but zero is true. A complex value becomes a real one by
    losing its imaginary part.

    ```mlir
    %y = topt.convert %x : (tensor<4xi32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand);
  let results = (outs Topt_Tensor:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$operand, "::mlir::Type":$elementType)>
  ];
  let assemblyFormat = "$operand" # signature;
  let hasVerifier = 1;
}

def Topt_BitcastOp : Topt_Op<"bitcast", [Pure]> {
  let summary = "The same bits as another element type";
  let description = [{
    Between types of one width the shape stays. A narrower result gains a last
    dimension, the ratio of the widths, with the lowest bits first; a wider one
    loses such a dimension. A boolean is one bit wide. Either both types are
    complex or neither is.

    ```mlir
    %y = topt.bitcast %x : (tensor<4xf64>) -> tensor<4x2xui32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$operand);
  let results = (outs Topt_Tensor:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$operand, "::mlir::Type":$elementType)>
  ];
  let assemblyFormat = "$operand" # signature;
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Topt_ReducePrecisionOp : Topt_ElementwiseOp<"reduce_precision"> {
  let summary = "Rounds to a narrower float format, and keeps the type";
  let description = [{
    The format has at least 1 exponent bit, and at least 0 mantissa bits after
    the leading one. What is too large for it becomes infinite, and what is below
    its normal range becomes zero.

    ```mlir
    %y = topt.reduce_precision %x exponent_bits = 5 mantissa_bits = 10 : tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_FloatTensor:$operand, Topt_IntAttr:$exponent_bits,
                       Topt_IntAttr:$mantissa_bits);
  let results = (outs Topt_FloatTensor:$result);
  let assemblyFormat = [{
    $operand `exponent_bits` `=` $exponent_bits `mantissa_bits` `=` $mantissa_bits
  }] # unaryTypes;
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Ops of three operands
//===----------------------------------------------------------------------===//

def Topt_SelectOp : Topt_ElementwiseOp<"select", "Selected"> {
  let summary = "`on_true` where `predicate` holds, and `on_false` elsewhere";
  let description = [{
    All three operands have one shape: broadcast a scalar predicate first.

    ```mlir
    %z = topt.select %p, %x, %y : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_BoolTensor:$predicate, Topt_Tensor:$on_true,
                       Topt_Tensor:$on_false);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = "$predicate `,` $on_true `,` $on_false" # signature;
}

def Topt_ClampOp : Topt_ElementwiseOp<"clamp"> {
  let summary = "`min(max(operand, min), max)`";
  let description = [{
    All three operands have one type: broadcast scalar bounds first.

    ```mlir
    %y = topt.clamp %low, %x, %high : tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_Tensor:$min, Topt_Tensor:$operand, Topt_Tensor:$max);
  let results = (outs Topt_Tensor:$result);
  let assemblyFormat = [{
    $min `,` $operand `,` $max attr-dict `:`
    custom<Signature>(type($result), type($min), type($operand), type($max))
  }];
}

def Topt_FmaOp : Topt_ElementwiseOp<"fma"> {
  let summary = "`lhs * rhs + addend`, rounded once";
  let description = [{
    All three operands have one type. There is one rounding on every target,
    for `f16` and `bf16` too.

    ```mlir
    %y = topt.fma %a, %b, %c : tensor<4xf32>
    ```
  }];
  let arguments = (ins Topt_FloatTensor:$lhs, Topt_FloatTensor:$rhs,
                       Topt_FloatTensor:$addend);
  let results = (outs Topt_FloatTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $addend attr-dict `:`
    custom<Signature>(type($result), type($lhs), type($rhs), type($addend))
  }];
}

#endif // TENSOROPT_DIALECT_ELEMENTWISEOPS_TD
