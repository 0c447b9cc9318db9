//===- Tool.cpp - What the command-line tools share -----------------------===//

#include "Tool.h"

#include "Compiler/Estimates.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Import/Source.h"
#include "Support/Failure.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <csignal>

#include <unistd.h>

using namespace tensor_opt;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

static void exitForLackOfMemory(void *, const char *, bool) {
  constexpr llvm::StringLiteral message = "error: not enough memory\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(EXIT_FAILURE);
}

static std::vector<std::string> respell(llvm::ArrayRef<char *> given) {
  auto &flags = cl::getRegisteredOptions();
  std::vector<std::string> arguments;
  bool awaitsValue = false, areFlagsOver = false;
  for (llvm::StringRef argument : given) {
    if (std::exchange(awaitsValue, false)) {
      arguments.back() += ("=" + argument).str();
      continue;
    }
    std::string &text = arguments.emplace_back(argument);
    areFlagsOver |= argument == "--";
    if (areFlagsOver || !argument.starts_with("--"))
      continue;
    llvm::StringRef name = llvm::StringRef(text).drop_front(2).split('=').first;
    if (!flags.contains(name))
      std::replace(text.begin(), text.begin() + 2 + name.size(), '_', '-');
    cl::Option *flag = flags.lookup(name);
    awaitsValue = flag && !argument.contains('=') &&
                  flag->getValueExpectedFlag() == cl::ValueRequired;
  }
  return arguments;
}

OptimizationFlags::OptimizationFlags(cl::OptionCategory &category)
    : plain("O0", cl::cat(category), cl::desc("No fusion, and scalar loops")),
      noStructure("no-structure", cl::cat(category),
                  cl::desc("Compute masked and banded matrices densely")),
      assumeFinite("assume-finite", cl::cat(category),
                   cl::desc("Do not check whether a skipped zero meets a NaN "
                            "or an infinity")),
      lineTables("g", cl::cat(category),
                 cl::desc("Give a CPU's code line tables, for gdb and perf")),
      schedules(
          "schedules", cl::cat(category), cl::value_desc("file"),
          cl::desc("Schedules for the kernels, as from tensor-opt --tune")),
      estimates(
          "estimates", cl::cat(category), cl::value_desc("shapes"),
          cl::desc(
              "Typical shapes of the arguments with a ?, such as 32x128,32")) {}

llvm::Error OptimizationFlags::applyTo(CompileOptions &options) const {
  options.optimize = !plain;
  options.structure = !noStructure;
  options.assumeFinite = assumeFinite;
  options.schedules = schedules;
  options.lineTables = lineTables;
  return mlir::topt::parseEstimates(estimates).moveInto(options.estimates);
}

llvm::StringRef tensor_opt::takeOverFlag(llvm::StringRef name) {
  if (cl::Option *theirs = cl::getRegisteredOptions().lookup(name))
    theirs->removeArgument();
  return name;
}

Tool::Tool(llvm::StringRef name, int &argc, char **&argv)
    : initialization(argc, argv), name(name),
      arguments(respell({argv, argv + argc})) {
  llvm::setBugReportMsg("This crash is a fault in TensorOpt. Please report it "
                        "with the program and the lines below.\n");
  llvm::install_bad_alloc_error_handler(exitForLackOfMemory);
  // A write past the limit on file sizes then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  cl::SetVersionPrinter([name](llvm::raw_ostream &os) {
    os << name << " " TOPT_VERSION ", on LLVM " LLVM_VERSION_STRING "\n";
  });
  for (std::string &argument : arguments)
    pointers.push_back(argument.data());
  argc = int(pointers.size());
  pointers.push_back(nullptr);
  argv = pointers.data();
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
      path, /*IsText=*/false, /*RequiresNullTerminator=*/true,
      llvm::Align(mlir::topt::bytecodeAlignment));
  if (!file)
    return fail("cannot read {0}: {1}", path, file.getError().message());
  return std::move(*file);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tensor_opt::readProgramFile(llvm::StringRef path) {
  auto file = readFile(path);
  if (!file || !mlir::isBytecode(**file) ||
      mlir::topt::isPortableArtifact(**file) ||
      mlir::topt::hasChecksum((*file)->getBuffer()))
    return file;
  // What cannot be read at all gets only its error, later.
  if (!llvm::errorToBool(
          mlir::topt::prepareSource(llvm::MemoryBuffer::getMemBuffer(**file))
              .takeError()))
    llvm::errs() << (*file)->getBufferIdentifier()
                 << ": warning: this bytecode has no checksum, so damage to it "
                    "may go unnoticed and change the results; `tensor-opt "
                    "--emit-bytecode` adds one\n";
  return file;
}

/// "-" stands for `descriptor`.
static fs::file_status getStatus(llvm::StringRef path, int descriptor) {
  fs::file_status status;
  std::ignore =
      path == "-" ? fs::status(descriptor, status) : fs::status(path, status);
  return status;
}

/// A device or a pipe loses nothing by being written.
static bool isSameRegularFile(const fs::file_status &first,
                              const fs::file_status &second) {
  return fs::is_regular_file(first) && fs::is_regular_file(second) &&
         fs::equivalent(first, second);
}

static bool writesOver(llvm::StringRef input, llvm::StringRef output) {
  return isSameRegularFile(getStatus(input, STDIN_FILENO),
                           getStatus(output, STDOUT_FILENO));
}

bool tensor_opt::isSameOutput(llvm::StringRef first, llvm::StringRef second) {
  namespace path = llvm::sys::path;
  fs::file_status one = getStatus(first, STDOUT_FILENO);
  fs::file_status other = getStatus(second, STDOUT_FILENO);
  if (fs::exists(one) || fs::exists(other))
    return isSameRegularFile(one, other);
  auto getFolder = [](llvm::StringRef file) {
    return path::has_parent_path(file) ? path::parent_path(file) : ".";
  };
  return path::filename(first) == path::filename(second) &&
         fs::equivalent(getFolder(first), getFolder(second));
}

llvm::Error tensor_opt::checkSparesProgram(llvm::StringRef program,
                                           llvm::StringRef flag,
                                           llvm::StringRef output) {
  if (!writesOver(program, output))
    return llvm::Error::success();
  if (output == "-")
    return fail("standard output goes to the file that holds the program");
  return fail("{0} would write over the program, {1}; name another file", flag,
              output);
}

llvm::Error tensor_opt::checkSpares(llvm::StringRef input, llvm::StringRef flag,
                                    llvm::StringRef output) {
  if (!writesOver(input, output))
    return llvm::Error::success();
  return fail("{0} would write over {1}, which is an input; name another file",
              flag, input);
}
