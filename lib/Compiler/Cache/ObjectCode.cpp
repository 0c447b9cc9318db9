//===- ObjectCode.cpp - A compiled function that is not yet linked --------===//
//
// Stored, the fields of the entry point are followed by pairs of a name
// and some bytes: a constant, a part for the device or, if the name is empty,
// an object file.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache/ObjectCode.h"

#include "Compiler/Cache/Fields.h"
#include "Dialect/Marks.h"

using namespace mlir;
using namespace mlir::topt;

/// No symbol has this name.
static constexpr StringLiteral kDevicePart = " device";

std::string EntryPoint::getSizesSymbol() const {
  return isGeneral() ? symbol + marks::kSizesSuffix.str() : "";
}

std::string EntryPoint::getPreparationSymbol() const {
  return prepared.empty() ? "" : symbol + marks::kPreparationSuffix.str();
}

template <typename T>
static StringRef asBytes(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()),
          values.size() * sizeof(T)};
}

template <typename T>
static bool readBytes(StringRef bytes, std::vector<T> &values) {
  if (bytes.size() % sizeof(T) != 0)
    return false;
  values.resize(bytes.size() / sizeof(T));
  llvm::copy(bytes, reinterpret_cast<char *>(values.data()));
  return true;
}

std::optional<ObjectCode> ObjectCode::read(StringRef stored, StringRef key,
                                           ConstantPool &pool) {
  constexpr size_t kEntryFields = 5, kNumbers = 6;
  SmallVector<StringRef> fields = readFields(stored, key);
  ObjectCode code;
  EntryPoint &entry = code.entry;
  std::vector<int64_t> numbers;
  if (fields.size() < kEntryFields || (fields.size() - kEntryFields) % 2 != 0 ||
      !readBytes(fields[1], numbers) || numbers.size() != kNumbers ||
      !readBytes(fields[2], entry.donations) ||
      !readBytes(fields[3], entry.packable) ||
      !readBytes(fields[4], entry.prepared))
    return std::nullopt;
  entry.symbol = fields[0];
  entry.arenaBytes = numbers[0];
  entry.scratchBytes = numbers[1];
  entry.sizeCount = numbers[2];
  entry.hasUnboundedLoop = numbers[3] != 0;
  entry.preparationBytes = {numbers[4], numbers[5]};
  for (size_t i = kEntryFields; i < fields.size(); i += 2) {
    StringRef name = fields[i], bytes = fields[i + 1];
    if (name.empty()) {
      code.objects.push_back(llvm::MemoryBuffer::getMemBufferCopy(bytes));
      continue;
    }
    std::shared_ptr<void> &data = name == kDevicePart
                                      ? code.deviceParts.emplace_back()
                                      : code.constants[name];
    data = pool.intern({bytes.data(), bytes.size()}, 1);
    if (!data)
      return std::nullopt;
  }
  return code;
}

void ObjectCode::write(raw_ostream &os, StringRef key,
                       const ConstantPool &pool) const {
  std::vector<int64_t> numbers{entry.arenaBytes, entry.scratchBytes,
                               entry.sizeCount, entry.hasUnboundedLoop};
  llvm::append_range(numbers, entry.preparationBytes);
  SmallVector<StringRef> fields{
      entry.symbol, asBytes(numbers), asBytes(entry.donations),
      asBytes(entry.packable), asBytes(entry.prepared)};
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    fields.append({"", object->getBuffer()});
  for (const auto &[name, data] : constants)
    fields.append({name, pool.getBytes(data.get())});
  for (StringRef part : getDeviceParts(pool))
    fields.append({kDevicePart, part});
  writeFields(os, key, fields);
}

SmallVector<StringRef>
ObjectCode::getDeviceParts(const ConstantPool &pool) const {
  return llvm::map_to_vector(
      deviceParts, [&](const auto &part) { return pool.getBytes(part.get()); });
}

ObjectCode ObjectCode::clone() const {
  ObjectCode copy{entry, {}, constants, deviceParts};
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    copy.objects.push_back(
        llvm::MemoryBuffer::getMemBufferCopy(object->getBuffer()));
  return copy;
}
