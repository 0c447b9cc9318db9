//===- OutputFile.h - A file that is written whole or not at all ----------===//

#ifndef TENSOROPT_FORMATS_OUTPUTFILE_H
#define TENSOROPT_FORMATS_OUTPUTFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>

namespace tensor_opt {

/// Writes to a temporary file, which `commit` puts in the place of the real
/// one. A device, a pipe or "-" (standard output) is written directly.
class OutputFile {
public:
  static llvm::Expected<std::unique_ptr<OutputFile>> open(llvm::StringRef path);

  /// Without `commit`, an existing file stays as it was.
  ~OutputFile();

  llvm::raw_fd_ostream &getStream() { return *stream; }

  /// Reports a failed write. Flush every file before committing any, so that a
  /// full disk changes none of them.
  llvm::Error flush();
  llvm::Error commit();

private:
  llvm::Error report(std::error_code code) const;

  std::string path;
  /// `path`, past any symbolic link.
  llvm::SmallString<128> target;
  std::optional<llvm::sys::fs::TempFile> temporary;
  std::optional<llvm::raw_fd_ostream> stream;
};

} // namespace tensor_opt

#endif // TENSOROPT_FORMATS_OUTPUTFILE_H
