//===- Attributes.cpp - VHLO's attributes, and the builtin ones beside them
//===//

#include "Import/Bytecode/Vhlo/Decoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::topt::vhlo {
namespace {

struct EnumCode {
  uint8_t code;
  /// A case stands between these.
  const char *before, *after;
  std::array<const char *, 6> cases;
};

// clang-format off
constexpr EnumCode enumCodes[] = {
    {3, "comparison_direction ", "", {"EQ", "NE", "GE", "GT", "LE", "LT"}},
    {4, "comparison_type ", "", {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}},
    {7, "fft_type ", "", {"FFT", "IFFT", "RFFT", "IRFFT"}},
    {11, "precision ", "", {"DEFAULT", "HIGH", "HIGHEST"}},
    {12, "rng_algorithm ", "", {"DEFAULT", "THREE_FRY", "PHILOX"}},
    {13, "rng_distribution ", "", {nullptr, "UNIFORM", "NORMAL"}},
    {16, "transpose ", "", {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    {19, "result_accuracy_mode<", ">", {"DEFAULT", "HIGHEST", "TOLERANCE"}}};
// clang-format on

} // namespace

Attribute Decoder::decodeAttribute(const Container::Entry &entry) {
  Cursor in = container.open(entry.bytes);
  Attribute decoded;
  if (!entry.isText) {
    uint64_t code = in.number();
    if (entry.dialect == "vhlo" && !(decoded = decodeVhloAttribute(in, code)))
      container.refuseUnknown("VHLO's attribute " + Twine(code));
    if (entry.dialect == "builtin")
      decoded = decodeBuiltinAttribute(in, code);
    if (entry.dialect == "sdy")
      decoded = decodeSharding(in, code);
    // Ops of other dialects have types that are not VHLO's.
    if (entry.dialect == "stablehlo" && code == 13)
      decoded = decodeBounds(in);
  }
  if (decoded) {
    in.requireEnd();
    return decoded;
  }
  auto [dialect, text] = describeUndecoded(entry);
  return makeOpaque(text, dialect);
}

/// As MLIR prints it, for the text of another attribute.
static std::string spell(Attribute attribute) {
  return llvm::formatv("{0}", attribute);
}

static std::string spell(ArrayRef<int64_t> values) {
  return llvm::formatv("[{0}]", llvm::make_range(values.begin(), values.end()));
}

Attribute Decoder::decodeVhloAttribute(Cursor &in, uint64_t code) {
  for (const EnumCode &known : enumCodes) {
    if (known.code != code)
      continue;
    uint64_t value = in.number();
    if (value >= known.cases.size() || !known.cases[value]) {
      container.refuseUnknown("case " + Twine(value) + " of " +
                              StringRef(known.before).drop_back());
      return {};
    }
    return makeOpaque(Twine(known.before) + known.cases[value] + known.after);
  }
  switch (code) {
  case 1:
    return decodeArray(in);
  case 2: {
    uint64_t value = in.number();
    in.require(value <= 1, "a boolean is neither true nor false");
    return b.getBoolAttr(value);
  }
  case 5: // The API version of a custom call.
    return b.getI32IntegerAttr(static_cast<int32_t>(in.number()));
  case 6:
    return decodeDictionary(in);
  case 8:
    return decodeFloat(in);
  case 9:
    return decodeInteger(in);
  case 10: {
    std::string output = spell(in.signedNumbers());
    int64_t operand = in.signedNumber();
    return makeOpaque("output_operand_alias<output_tuple_indices = " + output +
                      ", operand_index = " + Twine(operand) +
                      ", operand_tuple_indices = " + spell(in.signedNumbers()) +
                      ">");
  }
  case 14:
    return b.getStringAttr(string(in));
  case 15: {
    Type tensor = type(in);
    return decodeElements(in, tensor, in.blob());
  }
  case 17:
    return TypeAttr::get(type(in));
  case 18:
    return decodeBounds(in);
  case 20: {
    std::string text = "result_accuracy<";
    for (StringRef name : {"atol", "rtol"})
      if (double tolerance = real(in); tolerance != 0)
        text += llvm::formatv("{0} = {1:e16}, ", name, tolerance);
    if (int64_t ulps = in.signedNumber())
      text += llvm::formatv("ulps = {0}, ", ulps);
    return makeOpaque(text + "mode = " + spell(attribute(in)) + ">");
  }
  case 21: {
    int64_t before = in.signedNumber();
    return makeOpaque("sub_axis_info(" + Twine(before) + ")" +
                      Twine(in.signedNumber()));
  }
  case 22: {
    std::string text = "axis_ref<name = " + spell(stringAttribute(in));
    if (in.number())
      text += ", sub_axis_info = " + withoutMnemonic(attribute(in));
    return makeOpaque(text + ">");
  }
  case 23: {
    Attribute mesh = attribute(in);
    if (auto name = dyn_cast<StringAttr>(mesh))
      mesh = FlatSymbolRefAttr::get(name);
    return makeOpaque("replica_group_mesh_axes<mesh = " + spell(mesh) +
                      ", axes = " + spell(attribute(in)) + ">");
  }
  case 24: {
    std::string name = spell(stringAttribute(in));
    return makeOpaque("mesh_axis<name = " + name +
                      ", size = " + Twine(in.signedNumber()) + ">");
  }
  case 25: {
    std::string text = "mesh<axes = " + spell(attribute(in));
    if (Attribute devices = optionalAttribute(in))
      text += ", device_ids = " + spell(devices);
    return makeOpaque(text + ">");
  }
  }
  return {};
}

Attribute Decoder::decodeBuiltinAttribute(Cursor &in, uint64_t code) {
  switch (code) {
  case 0:
    return decodeArray(in);
  case 1:
    return decodeDictionary(in);
  case 2:
    return b.getStringAttr(string(in));
  case 4:
    return FlatSymbolRefAttr::get(stringAttribute(in));
  case 6:
    return TypeAttr::get(type(in));
  case 7:
    return b.getUnitAttr();
  case 8:
    return decodeInteger(in);
  case 9:
    return decodeFloat(in);
  case 16: { // A `dense_resource`.
    Type tensor = type(in);
    StringRef data = in.at(container.resources, in.number());
    if (!data.data())
      in.refuse("a constant was elided before the program was serialised, so "
                "its values are lost");
    return decodeElements(in, tensor, data);
  }
  case 17:
    return decodeDenseArray(in);
  case 18: {
    Type tensor = type(in);
    return decodeElements(in, tensor, in.blob());
  }
  }
  return decodeLocation(in, code);
}

Attribute Decoder::decodeLocation(Cursor &in, uint64_t code) {
  switch (code) {
  case 10: {
    Location callee = location(in);
    return CallSiteLoc::get(callee, location(in));
  }
  case 11: {
    StringAttr file = stringAttribute(in);
    unsigned line = in.number();
    return FileLineColLoc::get(file, line, in.number());
  }
  case 12:
  case 13: {
    auto parts = in.list([&] { return location(in); });
    return LocationAttr(
        b.getFusedLoc(parts, code == 13 ? attribute(in) : Attribute()));
  }
  case 14: {
    StringAttr name = stringAttribute(in);
    return NameLoc::get(name, location(in));
  }
  case 15:
    return UnknownLoc::get(b.getContext());
  case 22: { // A range, of which diagnostics show only the start.
    StringAttr file = stringAttribute(in);
    auto numbers = in.list([&] { return in.number(); });
    numbers.resize(2);
    return FileLineColLoc::get(file, numbers[0], numbers[1]);
  }
  }
  return {};
}

Attribute Decoder::decodeArray(Cursor &in) {
  return b.getArrayAttr(in.list([&] { return attribute(in); }));
}

Attribute Decoder::decodeDictionary(Cursor &in) {
  auto fields = in.list([&] {
    StringAttr name = stringAttribute(in);
    in.require(!name.empty(), "an attribute has no name");
    return NamedAttribute(name, attribute(in));
  });
  if (!in.require(!DictionaryAttr::findDuplicate(fields, /*isSorted=*/false),
                  "a dictionary repeats a name"))
    return {};
  return b.getDictionaryAttr(fields);
}

Attribute Decoder::decodeBounds(Cursor &in) {
  auto bounds = in.list([&] {
    int64_t bound = in.signedNumber();
    return ShapedType::isDynamic(bound) ? "?" : std::to_string(bound);
  });
  return makeOpaque("bounds<" + llvm::join(bounds, ", ") + ">");
}

static unsigned getStoredWidth(Type type) {
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

static APInt readBits(Cursor &in, Type type) {
  unsigned width = getStoredWidth(type);
  return APInt(64, width <= 8 ? in.byte() : in.signedNumber()).trunc(width);
}

/// Whether values of `type` can be held.
static bool isNumeric(Cursor &in, Type type) {
  if (isa<OpaqueType>(type))
    in.refuse(llvm::formatv("constants of the type '{0}' are not supported",
                            cast<OpaqueType>(type).getTypeData()));
  return in.require(type.isIntOrIndexOrFloat(), "a constant is not a number");
}

Attribute Decoder::decodeInteger(Cursor &in) {
  Type integer = type(in);
  if (!isNumeric(in, integer) ||
      !in.require(integer.isIntOrIndex(), "an integer has a float's type"))
    return {};
  return b.getIntegerAttr(integer, readBits(in, integer));
}

Attribute Decoder::decodeFloat(Cursor &in) {
  Type given = type(in);
  auto real = dyn_cast<FloatType>(given);
  if (!isNumeric(in, given) ||
      !in.require(bool(real), "a float has an integer's type"))
    return {};
  return b.getFloatAttr(real,
                        APFloat(real.getFloatSemantics(), readBits(in, real)));
}

Attribute Decoder::decodeDenseArray(Cursor &in) {
  Type element = type(in);
  uint64_t size = in.number();
  StringRef data = in.blob();
  if (!isNumeric(in, element))
    return {};
  unsigned width = element.isInteger(1) ? 8 : getStoredWidth(element);
  if (!in.require(element.isIntOrFloat() && width % 8 == 0 &&
                      size <= data.size() && size * width == data.size() * 8,
                  "an array does not fit its type") ||
      !in.require(
          !element.isInteger(1) ||
              llvm::all_of(data.bytes(), [](uint8_t b) { return b < 2; }),
          "a boolean is neither true nor false"))
    return {};
  return DenseArrayAttr::get(element, static_cast<int64_t>(size),
                             {data.data(), data.size()});
}

/// Booleans take a bit or a byte each, by the release that wrote them. A splat
/// is one byte.
static Attribute decodeBooleans(Cursor &in, ShapedType type, uint64_t count,
                                StringRef data) {
  bool isPacked = data.size() == llvm::divideCeil(count, 8);
  if (data.size() == 1 && !isPacked)
    return DenseElementsAttr::get(type, data[0] != 0);
  if (!in.require(isPacked || data.size() == count,
                  "a constant does not fit its type"))
    return {};
  SmallVector<bool> values(count);
  for (uint64_t i = 0; i < count; ++i)
    values[i] = isPacked ? uint8_t(data[i / 8]) >> i % 8 & 1 : data[i] != 0;
  return DenseElementsAttr::get(type, ArrayRef(values));
}

Attribute Decoder::decodeElements(Cursor &in, Type type, StringRef data) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!in.require(tensor && tensor.hasStaticShape(), "a constant has no shape"))
    return {};
  Type element = tensor.getElementType();
  auto complex = dyn_cast<ComplexType>(element);
  Type part = complex ? complex.getElementType() : element;
  uint64_t count = 1;
  for (uint64_t size : tensor.getShape())
    count = llvm::SaturatingMultiply(count, size);
  if (!isNumeric(in, part))
    return {};
  if (count > INT64_MAX / 128) {
    in.refuse(llvm::formatv("a constant of the type {0} is too large", type));
    return {};
  }
  if (count == 0)
    return DenseElementsAttr::get(tensor, ArrayRef<Attribute>());
  if (element.isInteger(1))
    return decodeBooleans(in, tensor, count, data);

  unsigned width = getStoredWidth(part);
  ArrayRef<char> raw(data.data(), data.size());
  bool isSplat = false;
  if (!in.require(width > 1 &&
                      DenseElementsAttr::isValidRawBuffer(tensor, raw, isSplat),
                  "a constant does not fit its type"))
    return {};
  if (width >= 8)
    return DenseElementsAttr::getFromRawBuffer(tensor, raw);
  // MLIR assumes that the spare bits of each byte are zero.
  SmallVector<char> cleared(raw);
  for (char &byte : cleared)
    byte = static_cast<char>(byte & ((1 << width) - 1));
  return DenseElementsAttr::getFromRawBuffer(tensor, cleared);
}

} // namespace mlir::topt::vhlo
