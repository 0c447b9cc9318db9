//===- Tool.cpp - What the command-line tools share -----------------------===//

#include "Tool.h"

#include "Compiler/Failure.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <csignal>

#include <unistd.h>

using namespace tensor_opt;

static void exitForLackOfMemory(void *, const char *, bool) {
  constexpr llvm::StringLiteral message = "error: not enough memory\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(EXIT_FAILURE);
}

/// Leaves alone the flags that do have underscores, and all values.
static void hyphenateFlags(llvm::MutableArrayRef<char *> arguments) {
  for (char *argument : arguments) {
    llvm::StringRef flag = llvm::StringRef(argument).split('=').first;
    if (flag == "--")
      return;
    if (flag.starts_with("--") &&
        !llvm::cl::getRegisteredOptions().contains(flag.drop_front(2)))
      std::replace(argument, argument + flag.size(), '_', '-');
  }
}

llvm::StringRef tensor_opt::takeOverFlag(llvm::StringRef name) {
  if (llvm::cl::Option *theirs = llvm::cl::getRegisteredOptions().lookup(name))
    theirs->removeArgument();
  return name;
}

Tool::Tool(llvm::StringRef name, int &argc, char **&argv)
    : initialization(argc, argv), name(name) {
  llvm::setBugReportMsg("This crash is a fault in TensorOpt. Please report it "
                        "with the program and the lines below.\n");
  llvm::install_bad_alloc_error_handler(exitForLackOfMemory);
  // A write past the limit on file sizes then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::cl::SetVersionPrinter([name](llvm::raw_ostream &os) {
    os << name << " " TOPT_VERSION ", on LLVM " LLVM_VERSION_STRING "\n";
  });
  hyphenateFlags({argv + 1, argv + argc});
}

int Tool::finish(llvm::Error error) const {
  if (!error)
    return EXIT_SUCCESS;
  llvm::handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &info) {
    if (!info.isA<Failure>() || !static_cast<const Failure &>(info).place.line)
      llvm::errs() << name << ": error: ";
    llvm::errs() << info.message() << '\n';
  });
  return EXIT_FAILURE;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tensor_opt::readFile(llvm::StringRef path) {
  // Bytecode needs its blobs aligned.
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/true, llvm::Align(64));
  if (!file)
    return fail("cannot read {0}: {1}", path, file.getError().message());
  return std::move(*file);
}
