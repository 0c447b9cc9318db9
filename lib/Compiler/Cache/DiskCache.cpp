//===- DiskCache.cpp - Machine code that outlives its process -------------===//
//
// A file is a list of fields, the first of which is its key. Each field follows
// its size and its checksum. The number of fields comes before them all.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache/DiskCache.h"

#include "Support/Failure.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <link.h>
#include <sys/time.h>

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;
namespace fs = llvm::sys::fs;

static StringRef findBuildId(const dl_phdr_info &file,
                             const ElfW(Phdr) & notes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives no pointer.
  StringRef rest(reinterpret_cast<const char *>(file.dlpi_addr + notes.p_vaddr),
                 notes.p_memsz);
  uint64_t alignment = std::max<uint64_t>(notes.p_align, 4);
  while (rest.size() >= sizeof(ElfW(Nhdr))) {
    const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(rest.data());
    uint64_t start = llvm::alignTo(sizeof(note) + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID &&
        rest.substr(sizeof(note)).starts_with("GNU"))
      return rest.substr(start, note.n_descsz);
    rest = rest.substr(llvm::alignTo(start + note.n_descsz, alignment));
  }
  return {};
}

/// Identifies the program or library that is loaded at `address`: by its
/// linker's build ID, or else by its code and constants.
static std::string identifyFileAt(const void *address) {
  struct Search {
    uintptr_t address;
    std::string identity;
  } search{reinterpret_cast<uintptr_t>(address)};
  auto visit = [](dl_phdr_info *file, size_t, void *state) {
    auto &[address, identity] = *static_cast<Search *>(state);
    ArrayRef segments(file->dlpi_phdr, file->dlpi_phnum);
    uintptr_t offset = address - file->dlpi_addr;
    if (llvm::none_of(segments, [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 offset - segment.p_vaddr < segment.p_memsz;
        }))
      return 0;
    for (const auto &segment : segments)
      if (segment.p_type == PT_NOTE)
        identity += findBuildId(*file, segment);
    if (!identity.empty())
      return 1;
    for (const auto &segment : segments)
      if (segment.p_type == PT_LOAD &&
          (segment.p_flags & (PF_R | PF_W)) == PF_R)
        identity += std::to_string(llvm::xxh3_64bits(StringRef(
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            reinterpret_cast<const char *>(file->dlpi_addr + segment.p_vaddr),
            segment.p_filesz)));
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.identity;
}

/// MLIR and LLVM may be libraries of their own, and be upgraded alone.
static StringRef getBuildIdentity() {
  static const std::string identity =
      identifyFileAt(reinterpret_cast<const void *>(&getBuildIdentity)) +
      identifyFileAt(reinterpret_cast<const void *>(&writeBytecodeToFile)) +
      identifyFileAt(reinterpret_cast<const void *>(&fs::getUmask));
  return identity;
}

namespace {
class HashingStream : public llvm::raw_ostream {
public:
  HashingStream() { SetBufferSize(1 << 14); }

  std::string finish() {
    flush();
    return llvm::toHex(hash.final(), /*LowerCase=*/true);
  }

private:
  void write_impl(const char *data, size_t size) override {
    hash.update(StringRef(data, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  llvm::BLAKE3 hash;
  uint64_t position = 0;
};
} // namespace

llvm::Expected<CacheEntry> CacheEntry::find(StringRef directory,
                                            ModuleOp program,
                                            ArrayRef<std::string> settings) {
  // Whoever can write an entry chooses the code that runs.
  std::error_code code =
      fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all);
  if (!code && !fs::is_directory(directory))
    code = std::make_error_code(std::errc::not_a_directory);
  if (code)
    return fail("cannot keep a compile cache in '{0}': {1}", directory,
                code.message());

  HashingStream key;
  key << getBuildIdentity();
  for (const std::string &setting : settings)
    key << setting << '\0';
  LogicalResult written = writeBytecodeToFile(program, key);
  CacheEntry entry;
  entry.key = key.finish();
  entry.path = (directory + "/" + entry.key + ".topt").str();
  if (failed(written))
    return fail("internal error: the program cannot be written as bytecode");
  return entry;
}

SmallVector<StringRef> CacheEntry::read() {
  // Not mapped: a file that shrank meanwhile would end the process.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return {};
  contents = std::move(*file);

  llvm::DataExtractor data(contents->getBuffer(), /*IsLittleEndian=*/true,
                           sizeof(void *));
  llvm::DataExtractor::Cursor at(0);
  uint64_t count = data.getU64(at);
  SmallVector<StringRef> fields;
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
  // Eviction goes by this time, since many file systems note no accesses.
  utimes(path.c_str(), nullptr);
  return fields;
}

/// Whether `name` is that of an entry, or of one that is being written.
static bool isEntryName(StringRef name) {
  auto [key, rest] = name.split('.');
  return key.size() == size_t{2} * LLVM_BLAKE3_OUT_LEN &&
         llvm::all_of(key, llvm::isHexDigit) && rest.starts_with("topt");
}

/// Deletes the entries that were used longest ago, but never `kept`, until the
/// others are within the limits.
static void evictBeside(StringRef kept) {
  constexpr size_t kMostEntries = 2000;
  constexpr uint64_t kMostBytes = uint64_t{4} << 30;
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> others;
  std::error_code code;
  for (fs::directory_iterator file(llvm::sys::path::parent_path(kept), code),
       end;
       !code && file != end; file.increment(code)) {
    StringRef name = llvm::sys::path::filename(file->path());
    if (!isEntryName(name) || name == llvm::sys::path::filename(kept))
      continue;
    if (auto status = file->status())
      others.emplace_back(status->getLastModificationTime(), status->getSize(),
                          file->path());
  }
  llvm::sort(others, std::greater());
  uint64_t bytes = 0;
  for (auto [newer, entry] : llvm::enumerate(others)) {
    const auto &[used, size, path] = entry;
    bytes += size;
    if (newer >= kMostEntries || bytes > kMostBytes)
      (void)fs::remove(path);
  }
}

void CacheEntry::write(ArrayRef<StringRef> fields) const {
  // LLVM's TempFile would install signal handlers in the user's process, and
  // createUniqueFile would replace a % in the directory's name.
  SmallString<32> suffix;
  fs::createUniquePath(".%%%%%%%%%%%%%%%%.tmp", suffix, /*MakeAbsolute=*/false);
  std::string temporary = (path + suffix).str();
  int descriptor = 0;
  if (fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
                           fs::all_read | fs::owner_write))
    return;

  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  llvm::support::endian::Writer numbers(os, llvm::endianness::little);
  auto writeField = [&](StringRef field) {
    numbers.write<uint64_t>({field.size(), llvm::xxh3_64bits(field)});
    os << field;
  };
  numbers.write<uint64_t>(fields.size() + 1);
  writeField(key);
  llvm::for_each(fields, writeField);
  os.close();
  if (os.has_error() || fs::rename(temporary, path))
    (void)fs::remove(temporary);
  os.clear_error();
  evictBeside(path);
}
