//===- DiskCache.cpp - Machine code that outlives its process -------------===//

#include "Compiler/Cache/DiskCache.h"

#include "Support/Failure.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/time.h>

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;
namespace fs = llvm::sys::fs;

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

llvm::Expected<CacheEntry>
CacheEntry::find(StringRef directory, ModuleOp program, StringRef settings) {
  // Whoever can write an entry chooses the code that runs.
  std::error_code code =
      fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all);
  if (!code && !fs::is_directory(directory))
    code = std::make_error_code(std::errc::not_a_directory);
  if (code)
    return fail("cannot keep a compile cache in '{0}': {1}", directory,
                code.message());

  HashingStream key;
  key << settings;
  LogicalResult written = writeBytecodeToFile(program, key);
  CacheEntry entry;
  entry.key = key.finish();
  entry.path = (directory + "/" + entry.key + ".topt").str();
  if (failed(written))
    return fail("internal error: the program cannot be written as bytecode");
  return entry;
}

std::unique_ptr<llvm::MemoryBuffer> CacheEntry::read() const {
  // Not mapped: a file that shrank meanwhile would end the process.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return nullptr;
  // Eviction goes by this time, since many file systems note no accesses.
  utimes(path.c_str(), nullptr);
  return std::move(*file);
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

void CacheEntry::write(function_ref<void(raw_ostream &)> fill) const {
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
  fill(os);
  os.close();
  if (os.has_error() || fs::rename(temporary, path))
    (void)fs::remove(temporary);
  os.clear_error();
  evictBeside(path);
}
