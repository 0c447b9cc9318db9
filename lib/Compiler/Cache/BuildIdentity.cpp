//===- BuildIdentity.cpp - What tells this build from any other -----------===//

#include "Compiler/Cache/BuildIdentity.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <link.h>

using namespace mlir;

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
StringRef topt::getBuildIdentity() {
  static const std::string identity =
      identifyFileAt(reinterpret_cast<const void *>(&getBuildIdentity)) +
      identifyFileAt(reinterpret_cast<const void *>(&writeBytecodeToFile)) +
      identifyFileAt(reinterpret_cast<const void *>(&llvm::sys::fs::getUmask));
  return identity;
}
