//===- ObjectCode.cpp - A compiled function that is not yet linked --------===//
//
// In a cache entry, the symbol and three numbers are followed by pairs of a
// name and some bytes: a constant or, if the name is empty, an object file.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache/ObjectCode.h"

using namespace mlir;
using namespace mlir::topt;

std::optional<ObjectCode> ObjectCode::read(CacheEntry &file,
                                           ConstantPool &pool) {
  SmallVector<StringRef> fields = file.read();
  ObjectCode code;
  if (fields.size() < 4 || fields.size() % 2 != 0 ||
      fields[1].getAsInteger(10, code.entry.arenaBytes) ||
      fields[2].getAsInteger(10, code.entry.scratchBytes))
    return std::nullopt;
  code.entry.symbol = fields[0];
  code.entry.hasUnboundedLoop = fields[3] == "1";
  for (size_t i = 4; i < fields.size(); i += 2) {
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

void ObjectCode::write(const CacheEntry &file, const ConstantPool &pool) const {
  std::string arena = std::to_string(entry.arenaBytes);
  std::string scratch = std::to_string(entry.scratchBytes);
  SmallVector<StringRef> fields{entry.symbol, arena, scratch,
                                entry.hasUnboundedLoop ? "1" : "0"};
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    fields.append({"", object->getBuffer()});
  for (const auto &[name, data] : constants)
    fields.append({name, pool.getBytes(data.get())});
  file.write(fields);
}
