//===- ObjectCode.cpp - A compiled function that is not yet linked --------===//
//
// Stored, the six fields of the entry point are followed by pairs of a name
// and some bytes: a constant or, if the name is empty, an object file.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache/ObjectCode.h"

#include "Compiler/Cache/Fields.h"
#include "Dialect/Marks.h"

using namespace mlir;
using namespace mlir::topt;

std::string EntryPoint::getSizesSymbol() const {
  return isGeneral() ? symbol + marks::kSizesSuffix.str() : "";
}

std::optional<ObjectCode> ObjectCode::read(StringRef stored, StringRef key,
                                           ConstantPool &pool) {
  SmallVector<StringRef> fields = readFields(stored, key);
  ObjectCode code;
  if (fields.size() % 2 != 0 || fields.size() < 6 ||
      fields[4].size() % sizeof(EntryPoint::Donation) != 0 ||
      fields[1].getAsInteger(10, code.entry.arenaBytes) ||
      fields[2].getAsInteger(10, code.entry.scratchBytes) ||
      fields[5].getAsInteger(10, code.entry.sizeCount))
    return std::nullopt;
  code.entry.symbol = fields[0];
  code.entry.hasUnboundedLoop = fields[3] == "1";
  code.entry.donations.resize(fields[4].size() / sizeof(EntryPoint::Donation));
  std::ranges::copy(fields[4],
                    reinterpret_cast<char *>(code.entry.donations.data()));
  for (size_t i = 6; i < fields.size(); i += 2) {
    StringRef name = fields[i], bytes = fields[i + 1];
    if (name.empty()) {
      code.objects.push_back(llvm::MemoryBuffer::getMemBufferCopy(bytes));
      continue;
    }
    code.constants[name] = pool.intern({bytes.data(), bytes.size()}, 1);
    if (!code.constants[name])
      return std::nullopt;
  }
  return code;
}

void ObjectCode::write(raw_ostream &os, StringRef key,
                       const ConstantPool &pool) const {
  std::string arena = std::to_string(entry.arenaBytes);
  std::string scratch = std::to_string(entry.scratchBytes);
  std::string sizeCount = std::to_string(entry.sizeCount);
  StringRef donations(reinterpret_cast<const char *>(entry.donations.data()),
                      entry.donations.size() * sizeof(EntryPoint::Donation));
  SmallVector<StringRef> fields{
      entry.symbol, arena,    scratch, entry.hasUnboundedLoop ? "1" : "0",
      donations,    sizeCount};
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    fields.append({"", object->getBuffer()});
  for (const auto &[name, data] : constants)
    fields.append({name, pool.getBytes(data.get())});
  writeFields(os, key, fields);
}

ObjectCode ObjectCode::clone() const {
  ObjectCode copy{entry, {}, constants};
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    copy.objects.push_back(
        llvm::MemoryBuffer::getMemBufferCopy(object->getBuffer()));
  return copy;
}
