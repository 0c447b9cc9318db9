//===- Types.cpp - VHLO's types, and the builtin ones beside them ---------===//

#include "Import/Bytecode/Vhlo/Decoder.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::topt::vhlo {
namespace {

struct FloatCode {
  uint8_t vhlo, builtin;
  /// Older releases of MLIR store most as text.
  StringLiteral name;
  Type (*get)(MLIRContext *);
};

struct IntegerCode {
  uint8_t vhlo, width;
  bool isUnsigned = false;
};

template <typename Float>
Type getFloat(MLIRContext *context) {
  return Float::get(context);
}

constexpr FloatCode floatCodes[] = {
    {2, 3, "bf16", getFloat<BFloat16Type>},
    {3, 4, "f16", getFloat<Float16Type>},
    {4, 5, "f32", getFloat<Float32Type>},
    {5, 6, "f64", getFloat<Float64Type>},
    {6, 24, "f8E4M3FN", getFloat<Float8E4M3FNType>},
    {7, 22, "f8E5M2", getFloat<Float8E5M2Type>},
    {27, 26, "f8E4M3FNUZ", getFloat<Float8E4M3FNUZType>},
    {28, 25, "f8E5M2FNUZ", getFloat<Float8E5M2FNUZType>},
    {29, 27, "f8E4M3B11FNUZ", getFloat<Float8E4M3B11FNUZType>},
    {34, 21, "tf32", getFloat<FloatTF32Type>},
    {35, 23, "f8E4M3", getFloat<Float8E4M3Type>},
    {36, 28, "f8E3M4", getFloat<Float8E3M4Type>},
    {37, 29, "f4E2M1FN", getFloat<Float4E2M1FNType>},
    {38, 30, "f6E2M3FN", getFloat<Float6E2M3FNType>},
    {39, 31, "f6E3M2FN", getFloat<Float6E3M2FNType>},
    {40, 32, "f8E8M0FNU", getFloat<Float8E8M0FNUType>}};

/// Our MLIR has no such type, so it stays opaque.
constexpr StringLiteral newerFloat = "f8E5M3FNU";

constexpr IntegerCode integerCodes[] = {
    {0, 1},         {31, 2},        {10, 4},       {11, 8},       {12, 16},
    {13, 32},       {14, 64},       {32, 2, true}, {15, 4, true}, {16, 8, true},
    {17, 16, true}, {18, 32, true}, {19, 64, true}};

} // namespace

Type Decoder::decodeType(const Container::Entry &entry) {
  Cursor in = container.open(entry.bytes);
  Type decoded;
  if (entry.isText) {
    StringRef name = entry.bytes.rtrim('\0');
    for (const FloatCode &known : floatCodes)
      if (known.name == name)
        return known.get(b.getContext());
    if (name == newerFloat)
      return makeOpaqueType(name);
  } else if (uint64_t code = in.number(); entry.dialect == "vhlo") {
    if (!(decoded = decodeVhloType(in, code)))
      container.refuseUnknown("VHLO's type " + Twine(code));
  } else if (entry.dialect == "builtin") {
    decoded = decodeBuiltinType(in, code);
  } else if (entry.dialect == "stablehlo" && code == 0) {
    decoded = makeOpaqueType("token");
  }
  if (decoded) {
    in.requireEnd();
    return decoded;
  }
  auto [dialect, text] = describeUndecoded(entry);
  return makeOpaqueType(text, dialect);
}

Type Decoder::decodeVhloType(Cursor &in, uint64_t code) {
  for (const FloatCode &known : floatCodes)
    if (known.vhlo == code)
      return known.get(b.getContext());
  for (const IntegerCode &known : integerCodes)
    if (known.vhlo == code)
      return known.isUnsigned ? b.getIntegerType(known.width, false)
                              : b.getIntegerType(known.width);
  switch (code) {
  case 1:
    return decodeComplex(in);
  case 8:
    return decodeFunction(in);
  case 9:
    return b.getIndexType();
  case 20:
    return decodeTensor(in);
  case 21:
    return decodeTensor(in, attribute(in));
  case 22:
    return makeOpaqueType("token");
  case 23:
    return b.getTupleType(types(in));
  case 24:
  case 30:
    return decodeQuantized(in, /*isPerAxis=*/code == 30);
  case 25:
    return decodeUnranked(in);
  case 26:
    return makeOpaqueType("witness", "shape");
  case 33:
    return b.getNoneType();
  case 41: {
    auto like = cast_if_present<ShapedType>(decodeTensor(in));
    if (!in.require(like &&
                        MemRefType::isValidElementType(like.getElementType()),
                    "a buffer has impossible elements"))
      return {};
    return MemRefType::get(like.getShape(), like.getElementType());
  }
  case 42: {
    std::string parts;
    llvm::raw_string_ostream os(parts);
    llvm::interleaveComma(types(in), os);
    return makeOpaqueType("future<" + parts + ">");
  }
  case 43:
    return makeOpaqueType(newerFloat);
  }
  return {};
}

Type Decoder::decodeBuiltinType(Cursor &in, uint64_t code) {
  for (const FloatCode &known : floatCodes)
    if (known.builtin == code)
      return known.get(b.getContext());
  switch (code) {
  case 0: {
    uint64_t both = in.number(), width = both >> 2, sign = both & 3;
    if (width == 0 || width > 64 || sign > IntegerType::Unsigned)
      return {};
    return IntegerType::get(b.getContext(), width,
                            IntegerType::SignednessSemantics(sign));
  }
  case 1:
    return b.getIndexType();
  case 2:
    return decodeFunction(in);
  case 9:
    return decodeComplex(in);
  case 12:
    return b.getNoneType();
  case 13:
    return decodeTensor(in);
  case 14:
    return decodeTensor(in, attribute(in));
  case 15:
    return b.getTupleType(types(in));
  case 18:
    return decodeUnranked(in);
  }
  return {};
}

SmallVector<Type, 4> Decoder::types(Cursor &in) {
  return in.list([&] { return type(in); });
}

Type Decoder::decodeComplex(Cursor &in) {
  Type part = type(in);
  return in.require(part.isIntOrFloat(), "a complex type has impossible parts")
             ? ComplexType::get(part)
             : Type();
}

Type Decoder::decodeFunction(Cursor &in) {
  auto arguments = types(in);
  return b.getFunctionType(arguments, types(in));
}

static bool isPossibleElement(Cursor &in, Type element) {
  return in.require(TensorType::isValidElementType(element),
                    "a tensor has impossible elements");
}

Type Decoder::decodeTensor(Cursor &in, Attribute encoding) {
  auto shape = in.signedNumbers();
  for (int64_t size : shape)
    in.require(size >= 0 || ShapedType::isDynamic(size), "a size is negative");
  Type element = type(in);
  return isPossibleElement(in, element)
             ? RankedTensorType::get(shape, element, encoding)
             : Type();
}

Type Decoder::decodeUnranked(Cursor &in) {
  Type element = type(in);
  return isPossibleElement(in, element) ? UnrankedTensorType::get(element)
                                        : Type();
}

Type Decoder::decodeQuantized(Cursor &in, bool isPerAxis) {
  unsigned flags = in.number();
  Type storage = type(in), expressed = type(in);
  if (!in.require(storage.isInteger() &&
                      storage.getIntOrFloatBitWidth() <= 32 &&
                      isa<FloatType>(expressed),
                  "a quantised type has impossible parts") ||
      !in.require(b.getContext()->getOrLoadDialect("quant"),
                  "the dialect of quantised types is not registered"))
    return {};
  ScopedDiagnosticHandler reporter(b.getContext(), [&](Diagnostic &error) {
    in.require(false, "in a quantised type, " + error.str());
  });
  auto report = [&] { return emitError(b.getUnknownLoc()); };
  if (!isPerAxis) {
    double scale = real(in);
    int64_t zero = in.signedNumber();
    int64_t least = in.signedNumber(), most = in.signedNumber();
    return quant::UniformQuantizedType::getChecked(
        report, flags, storage, expressed, scale, zero, least, most);
  }
  auto dimension = static_cast<int32_t>(in.number());
  int64_t least = in.signedNumber(), most = in.signedNumber();
  auto scales = in.list([&] { return real(in); });
  return quant::UniformQuantizedPerAxisType::getChecked(
      report, flags, storage, expressed, scales, in.signedNumbers(), dimension,
      least, most);
}

} // namespace mlir::topt::vhlo
