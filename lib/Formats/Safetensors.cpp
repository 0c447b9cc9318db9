//===- Safetensors.cpp - Files of weights ---------------------------------===//
//
// Eight bytes give the length of a header in JSON. That has the type, the sizes
// and the range of bytes of each array, counted from its own end.
//
//===----------------------------------------------------------------------===//

#include "Formats/Safetensors.h"

#include "Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tensor_opt {

using llvm::StringRef;

namespace {
struct HeaderEntry {
  std::string type;
  Dims sizes, offsets;
};

bool fromJSON(const llvm::json::Value &value, HeaderEntry &entry,
              llvm::json::Path path) {
  llvm::json::ObjectMapper fields(value, path);
  return fields && fields.map("dtype", entry.type) &&
         fields.map("shape", entry.sizes) &&
         fields.map("data_offsets", entry.offsets);
}
} // namespace

static std::optional<ElementType> findStoredType(StringRef name) {
  using namespace client;
  static const std::map<StringRef, ElementType> types{
      {"BOOL", PRED},
      {"I8", S8},
      {"I16", S16},
      {"I32", S32},
      {"I64", S64},
      {"U8", U8},
      {"U16", U16},
      {"U32", U32},
      {"U64", U64},
      {"F16", F16},
      {"BF16", BF16},
      {"F32", F32},
      {"F64", F64},
      {"C64", C64},
      {"F8_E4M3", F8E4M3FN},
      {"F8_E5M2", F8E5M2},
      {"F8_E8M0", F8E8M0FNU},
      {"F8_E4M3FNUZ", F8E4M3FNUZ},
      {"F8_E5M2FNUZ", F8E5M2FNUZ}};
  auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

static llvm::Expected<PlacedArray>
viewArray(const llvm::json::Value &described, StringRef data,
          const std::shared_ptr<llvm::MemoryBuffer> &file) {
  HeaderEntry entry;
  if (llvm::json::Path::Root root("its entry");
      !fromJSON(described, entry, root))
    return root.getError();
  std::optional<ElementType> type = findStoredType(entry.type);
  if (!type)
    return fail("the type {0} is not supported", entry.type);
  Shape shape{*type, entry.sizes};
  if (llvm::any_of(shape.sizes, [](int64_t size) { return size < 0; }) ||
      !countBytes(shape))
    return fail("its sizes are negative, or too large");
  size_t bytes = *countBytes(shape);
  if (entry.offsets.size() != 2 || entry.offsets[0] < 0 ||
      uint64_t(entry.offsets[1]) != entry.offsets[0] + bytes)
    return fail("its offsets do not span the {0} bytes of {1}", bytes,
                shape.str());
  if (uint64_t(entry.offsets[1]) > data.size())
    return fail("the file is cut short: it lacks {0} of its bytes",
                entry.offsets[1] - data.size());
  char *first = const_cast<char *>(data.data()) + entry.offsets[0];
  if (!llvm::isAddrAligned(llvm::Align(infoOf(shape).getPartBytes()), first))
    return Place().allocate(shape, first);
  return PlacedArray{Place(), shape, {file, first}};
}

/// LLVM's parser recurses, and a header nests three deep.
static bool isShallow(StringRef header) {
  constexpr int kMostDepth = 64;
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < header.size() && depth <= kMostDepth; ++i) {
    if (header[i] == '"')
      isInString = !isInString;
    else if (isInString)
      i += header[i] == '\\';
    else
      depth += StringRef("[{").contains(header[i]) -
               StringRef("]}").contains(header[i]);
  }
  return depth <= kMostDepth;
}

llvm::Expected<NamedArrays> mapSafetensors(StringRef path) {
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!opened)
    return fail("cannot read {0}: {1}", path, opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> file = std::move(*opened);
  StringRef data = file->getBuffer();
  auto refuse = [&](const llvm::Twine &reason) {
    return fail("{0} is not a safetensors file: {1}", path, reason);
  };
  if (data.starts_with("version https://git-lfs"))
    return refuse("it is a pointer of Git LFS, which has not fetched the file");
  uint64_t length = data.size() < sizeof(length)
                        ? UINT64_MAX
                        : llvm::support::endian::read64le(data.data());
  data = data.substr(sizeof(length));
  if (length > data.size() || !isShallow(data.take_front(length)))
    return refuse("it does not start with a whole header");
  llvm::Expected<llvm::json::Value> header =
      llvm::json::parse(data.take_front(length));
  if (!header)
    return refuse("its header is not JSON: " + toString(header.takeError()));
  if (!header->getAsObject())
    return refuse("its header is not a JSON object");

  NamedArrays arrays;
  for (const auto &[name, described] : *header->getAsObject())
    if (StringRef(name) != "__metadata__")
      if (llvm::Error error = viewArray(described, data.substr(length), file)
                                  .moveInto(arrays[name.str()]))
        return fail("{0}, array '{1}': {2}", path, name,
                    toString(std::move(error)));
  return arrays;
}

llvm::Expected<PlacedArray> findArray(const NamedArrays &arrays, StringRef name,
                                      StringRef path) {
  constexpr size_t kMostListed = 8;
  if (auto found = arrays.find(name.str()); found != arrays.end())
    return found->second;
  auto names = llvm::to_vector_of<StringRef>(llvm::make_first_range(arrays));
  return fail(
      "{0} has no array '{1}'; it has {2}{3}", path, name,
      names.empty()
          ? "none"
          : llvm::join(llvm::ArrayRef(names).take_front(kMostListed), ", "),
      names.size() > kMostListed ? ", ..." : "");
}

} // namespace tensor_opt
