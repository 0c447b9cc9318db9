//===- OutputFile.cpp - A file that is written whole or not at all --------===//

#include "Formats/OutputFile.h"

#include "Support/Failure.h"

#include "llvm/Support/Path.h"

using namespace tensor_opt;
namespace fs = llvm::sys::fs;

llvm::Error OutputFile::report(std::error_code code) const {
  if (!code)
    return llvm::Error::success();
  return fail("cannot write {0}: {1}", path == "-" ? "standard output" : path,
              code.message());
}

llvm::Expected<std::unique_ptr<OutputFile>>
OutputFile::open(llvm::StringRef path) {
  auto file = std::make_unique<OutputFile>();
  file->path = path;
  fs::file_status status;
  bool exists = !fs::status(path, status);
  if (path == "-" || path.empty() || (exists && !fs::is_regular_file(status))) {
    std::error_code code;
    file->stream.emplace(path, code);
    if (code)
      return file->report(code);
    return file;
  }

  if (!exists || fs::real_path(path, file->target))
    file->target = path;
  if (exists)
    if (std::error_code code = fs::access(path, fs::AccessMode::Write))
      return file->report(code);
  llvm::SmallString<128> model = llvm::sys::path::parent_path(file->target);
  llvm::sys::path::append(model, ".topt-%%%%%%%%.tmp");
  llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(model);
  if (!temporary)
    return file->report(llvm::errorToErrorCode(temporary.takeError()));
  file->temporary = std::move(*temporary);
  file->stream.emplace(file->temporary->FD, /*shouldClose=*/false);
  if (exists)
    if (std::error_code code =
            fs::setPermissions(file->temporary->FD, status.permissions()))
      return file->report(code);
  return file;
}

OutputFile::~OutputFile() {
  // A stream that dies with an error that nobody has seen ends the process.
  if (stream) {
    llvm::consumeError(flush());
    stream->clear_error();
    stream.reset();
  }
  if (temporary)
    llvm::consumeError(temporary->discard());
}

llvm::Error OutputFile::flush() {
  stream->flush();
  return report(stream->error());
}

llvm::Error OutputFile::commit() {
  if (llvm::Error error = flush())
    return error;
  if (!temporary)
    return llvm::Error::success();
  llvm::Error error = temporary->keep(target);
  temporary.reset();
  return report(llvm::errorToErrorCode(std::move(error)));
}
