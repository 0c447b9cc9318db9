//===- Fields.cpp - A list of byte strings, stored as one -----------------===//
//
// The first field is the key. Each field follows its size and its checksum. The
// number of fields comes before them all.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache/Fields.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

void mlir::topt::writeFields(llvm::raw_ostream &os, StringRef key,
                             llvm::ArrayRef<StringRef> fields) {
  llvm::support::endian::Writer numbers(os, llvm::endianness::little);
  auto writeField = [&](StringRef field) {
    numbers.write<uint64_t>({field.size(), llvm::xxh3_64bits(field)});
    os << field;
  };
  numbers.write<uint64_t>(fields.size() + 1);
  writeField(key);
  llvm::for_each(fields, writeField);
}

llvm::SmallVector<StringRef> mlir::topt::readFields(StringRef bytes,
                                                    StringRef key) {
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, sizeof(void *));
  llvm::DataExtractor::Cursor at(0);
  uint64_t count = data.getU64(at);
  llvm::SmallVector<StringRef> fields;
  while (at && !data.eof(at)) {
    uint64_t size = data.getU64(at), checksum = data.getU64(at);
    StringRef field = data.getBytes(at, size);
    if (llvm::xxh3_64bits(field) != checksum)
      break;
    fields.push_back(field);
  }
  if (llvm::errorToBool(at.takeError()) || count == 0 ||
      fields.size() != count || fields.front() != key)
    return {};
  fields.erase(fields.begin());
  return fields;
}
