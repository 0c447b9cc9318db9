//===- Npy.cpp - The .npy format ------------------------------------------===//
//
// A magic string, a version, the length of the header, the header as a Python
// dictionary, and the elements. numpy.lib.format defines it.
//
//===----------------------------------------------------------------------===//

#include "Formats/Npy.h"

#include "Support/Failure.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

using namespace tensor_opt;
using llvm::StringRef;

static constexpr llvm::StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kMaxRank = 64;

/// numpy's code for the type, without the byte order.
static std::string getTypeCode(const ElementInfo &type) {
  char kind = type.needsMlDtypes() ? 'V' : "biufc"[size_t(type.kind)];
  return kind + std::to_string(type.bytes);
}

namespace {

struct Header {
  llvm::Error parse(StringRef text);

  Shape shape;
  bool isBigEndian = false;
  client::Layout layout = client::Layout::RowMajor;

private:
  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> consumeString() {
    char quote = consume("'") ? '\'' : consume("\"") ? '"' : 0;
    if (!quote || !rest.contains(quote))
      return std::nullopt;
    StringRef text;
    std::tie(text, rest) = rest.split(quote);
    return text;
  }

  llvm::Error parseType();
  bool parseOrder();
  bool parseSizes();

  StringRef rest;
};

} // namespace

llvm::Error Header::parseType() {
  std::optional<StringRef> description = consumeString();
  if (!description)
    return fail("it holds records; save each field as an array of its own");
  StringRef code = description->ltrim("<>|=");
  if (code.starts_with("O"))
    return fail("it holds Python objects, which are never unpickled; save an "
                "array of numbers");
  isBigEndian = description->starts_with(">");
  // With ml_dtypes, numpy calls f8E5M2 a float, and the other narrow types
  // void.
  if (code == "f1") {
    shape.elementType = client::F8E5M2;
    return llvm::Error::success();
  }
  if (code == "V1")
    code = "u1";
  for (const ElementInfo &type : ElementInfo::all())
    if (getTypeCode(type) == code) {
      shape.elementType = type.type;
      return llvm::Error::success();
    }
  return fail("its element type '{0}' is not supported", *description);
}

bool Header::parseOrder() {
  if (!consume("True"))
    return consume("False");
  layout = client::Layout::ColumnMajor;
  return true;
}

bool Header::parseSizes() {
  if (!consume("("))
    return false;
  while (!consume(")")) {
    int64_t &size = shape.sizes.emplace_back();
    if (shape.sizes.size() > kMaxRank || rest.consumeInteger(10, size) ||
        size < 0)
      return false;
    consume("L"); // As Python 2 wrote them.
    consume(",");
  }
  return true;
}

llvm::Error Header::parse(StringRef text) {
  rest = text;
  bool good = consume("{"), hasType = false, hasOrder = false, hasSizes = false;
  while (good && !consume("}")) {
    std::optional<StringRef> key = consumeString();
    good = key && consume(":");
    if (good && key == "descr") {
      if (llvm::Error error = parseType())
        return error;
      hasType = true;
    } else if (good && key == "fortran_order") {
      good = hasOrder = parseOrder();
    } else {
      good = hasSizes = good && key == "shape" && !hasSizes && parseSizes();
    }
    consume(",");
  }
  if (!good || !hasType || !hasOrder || !hasSizes)
    return fail("its .npy header is damaged");
  return llvm::Error::success();
}

static llvm::Expected<StringRef> consumeHeaderText(StringRef &contents) {
  if (!contents.consume_front(kMagic))
    return fail("it is not an .npy or .npz file; numpy.save writes one");
  auto cutShort = [] { return fail("it is cut short, within its header"); };
  if (contents.size() < 6)
    return cutShort();
  int version = uint8_t(contents[0]);
  if (version < 1 || version > 3)
    return fail("its .npy version is {0}, and 1 to 3 are supported", version);

  const char *lengthField = contents.data() + 2;
  size_t length = version == 1 ? llvm::support::endian::read16le(lengthField)
                               : llvm::support::endian::read32le(lengthField);
  contents = contents.drop_front(version == 1 ? 4 : 6);
  if (contents.size() < length)
    return cutShort();
  StringRef text = contents.take_front(length);
  contents = contents.drop_front(length);
  return text;
}

llvm::Expected<Literal> tensor_opt::consumeNpy(StringRef &contents) {
  llvm::Expected<StringRef> text = consumeHeaderText(contents);
  if (!text)
    return text.takeError();
  Header header;
  if (llvm::Error error = header.parse(*text))
    return error;
  std::optional<size_t> byteCount = countBytes(header.shape);
  if (!byteCount)
    return fail("its shape {0} is too large for any memory",
                header.shape.str());
  if (*byteCount > contents.size())
    return fail("it is cut short: {0} takes {1:N} bytes, but only {2:N} follow",
                header.shape.str(), *byteCount, contents.size());

  llvm::Expected<Literal> result = allocateLiteral(header.shape);
  if (!result)
    return result;
  llvm::MutableArrayRef bytes(static_cast<char *>(result->data()), *byteCount);
  packRows(header.shape, contents.data(),
           getStrides(header.shape, header.layout), bytes.data());
  contents = contents.drop_front(bytes.size());

  size_t partBytes = infoOf(header.shape).getPartBytes();
  if (header.isBigEndian)
    for (char *part = bytes.begin(); part != bytes.end(); part += partBytes)
      std::reverse(part, part + partBytes);
  if (infoOf(header.shape).kind == ElementKind::Bool)
    for (char &byte : bytes)
      byte = byte != 0;
  return result;
}

void tensor_opt::writeNpy(const Literal &literal, llvm::raw_ostream &os) {
  const ElementInfo &type = infoOf(literal);
  std::string header =
      llvm::formatv("{{'descr': '{0}{1}', 'fortran_order': False, 'shape': (",
                    type.bytes == 1 ? '|' : '<', getTypeCode(type));
  for (int64_t size : literal.shape().sizes)
    header += std::to_string(size) + ",";
  header += ")}";

  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr size_t kPrefixBytes = kMagic.size() + 4;
  header.resize(
      llvm::alignTo(kPrefixBytes + header.size() + 1, 64) - kPrefixBytes, ' ');
  header.back() = '\n';
  os << kMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, header.size(),
                                         llvm::endianness::little);
  os << header;
  os.write(getBytes(literal).data(), literal.byteSize());
}
