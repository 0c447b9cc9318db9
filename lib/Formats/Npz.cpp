//===- Npz.cpp - Files of several arrays ----------------------------------===//
//
// An .npz file is a zip archive of .npy files, each stored or deflated. The
// offsets below are those of PKWARE's APPNOTE, section 4.3.
//
//===----------------------------------------------------------------------===//

#include "Formats/Npy.h"

#include "Runtime/Memory.h"
#include "Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"

#include <zlib.h>

using namespace tensor_opt;
using llvm::StringRef;

namespace {

/// A little-endian record. What lies past the end of the file reads as 0.
struct Record {
  uint64_t get(uint64_t offset, uint32_t width) const {
    return llvm::DataExtractor(bytes, /*IsLittleEndian=*/true, 8)
        .getUnsigned(&offset, width);
  }

  StringRef bytes;
};

struct Member {
  StringRef getKey() const {
    StringRef key = name;
    key.consume_back(".npy");
    return key;
  }

  StringRef name;
  uint64_t flags, method, checksum, storedSize, size, offset;
};

} // namespace

static llvm::Error reportDamage() {
  return fail("the .npz archive is damaged or cut short");
}

/// Fields that are full have their true values in the Zip64 extra field.
static void readWideFields(Record extras, Member &member) {
  while (!extras.bytes.empty() && extras.get(0, 2) != 1)
    extras.bytes = extras.bytes.substr(4 + extras.get(2, 2));
  uint64_t offset = 4;
  for (uint64_t *field : {&member.size, &member.storedSize, &member.offset})
    if (*field == UINT32_MAX)
      *field = extras.get(std::exchange(offset, offset + 8), 8);
}

static llvm::Expected<std::vector<Member>> readDirectory(StringRef archive) {
  size_t endOffset = archive.rfind("PK\5\6");
  if (endOffset == StringRef::npos || archive.size() - endOffset < 22)
    return reportDamage();
  Record end{archive.substr(endOffset)};
  uint64_t count = end.get(10, 2), start = end.get(16, 4);
  if (Record locator{archive.substr(endOffset - 20)};
      locator.bytes.starts_with("PK\6\7")) {
    Record wideEnd{archive.substr(locator.get(8, 8))};
    if (!wideEnd.bytes.starts_with("PK\6\6"))
      return reportDamage();
    count = wideEnd.get(32, 8);
    start = wideEnd.get(48, 8);
  }

  std::vector<Member> members;
  for (Record entry{archive.substr(start)}; members.size() < count;) {
    if (!entry.bytes.starts_with("PK\1\2"))
      return reportDamage();
    uint64_t nameBytes = entry.get(28, 2), extraBytes = entry.get(30, 2);
    members.push_back({.name = entry.bytes.substr(46, nameBytes),
                       .flags = entry.get(8, 2),
                       .method = entry.get(10, 2),
                       .checksum = entry.get(16, 4),
                       .storedSize = entry.get(20, 4),
                       .size = entry.get(24, 4),
                       .offset = entry.get(42, 4)});
    readWideFields({entry.bytes.substr(46 + nameBytes, extraBytes)},
                   members.back());
    entry.bytes =
        entry.bytes.substr(46 + nameBytes + extraBytes + entry.get(32, 2));
  }
  return members;
}

/// Whether `input` inflates to exactly `size` bytes.
static bool inflateInto(StringRef input, void *output, size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    return false;
  stream.next_in = const_cast<Bytef *>(input.bytes_begin());
  stream.next_out = static_cast<Bytef *>(output);
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in =
        std::min<size_t>(input.size() - stream.total_in, UINT_MAX);
    stream.avail_out = std::min<size_t>(size - stream.total_out, UINT_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.total_out == size;
}

static llvm::Expected<Literal> readMember(StringRef archive,
                                          const Member &member) {
  Record header{archive.substr(member.offset)};
  if (!header.bytes.starts_with("PK\3\4"))
    return reportDamage();
  if (member.flags & 1)
    return fail("it is encrypted");
  StringRef contents = header.bytes.substr(
      30 + header.get(26, 2) + header.get(28, 2), member.storedSize);

  runtime::Buffer inflated;
  if (member.method == Z_DEFLATED) {
    inflated.reset(runtime::allocate(member.size));
    if (!inflated)
      return fail("not enough memory for its {0:N} bytes", member.size);
    if (!inflateInto(contents, inflated.get(), member.size))
      return reportDamage();
    contents = {static_cast<char *>(inflated.get()), member.size};
  } else if (member.method != 0) {
    return fail("it is compressed by method {0}, and only deflate is read",
                member.method);
  }
  if (crc32_z(0, contents.bytes_begin(), contents.size()) != member.checksum)
    return reportDamage();
  return consumeNpy(contents);
}

static llvm::Expected<std::vector<NamedArray>> readNpz(StringRef archive) {
  llvm::Expected<std::vector<Member>> members = readDirectory(archive);
  if (!members)
    return members.takeError();
  std::vector<NamedArray> arrays;
  for (const Member &member : *members) {
    // `zip -r` lists each folder too.
    if (StringRef(member.name).ends_with("/"))
      continue;
    llvm::Expected<Literal> value = readMember(archive, member);
    if (!value)
      return about(member.name, value.takeError());
    arrays.push_back({member.getKey().str(), std::move(*value)});
  }
  return arrays;
}

llvm::Expected<Literal> tensor_opt::readArchived(StringRef archive,
                                                 StringRef name) {
  llvm::Expected<std::vector<Member>> members = readDirectory(archive);
  if (!members)
    return members.takeError();
  for (const Member &member : *members)
    if (member.getKey() == name || member.name == name)
      return readMember(archive, member);
  auto keys = llvm::map_range(*members, std::mem_fn(&Member::getKey));
  return fail("it has no array '{0}', only: {1}", name, llvm::join(keys, ", "));
}

llvm::Expected<std::vector<NamedArray>>
tensor_opt::readArrays(StringRef contents) {
  if (contents.starts_with("PK"))
    return readNpz(contents);
  std::vector<NamedArray> arrays;
  do {
    llvm::Expected<Literal> value = consumeNpy(contents);
    if (!value && arrays.empty())
      return value.takeError();
    if (!value)
      return about("after " + countOf(arrays.size(), "array"),
                   value.takeError());
    arrays.push_back({"", std::move(*value)});
  } while (!contents.empty());
  return arrays;
}
