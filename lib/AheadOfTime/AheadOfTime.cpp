//===- AheadOfTime.cpp - A program as a C function in a file --------------===//

#include "AheadOfTime/AheadOfTime.h"

#include "AheadOfTime/CFunction.h"
#include "AheadOfTime/Names.h"
#include "CodeGen/CodeGen.h"
#include "Compiler/Compilation.h"
#include "Compiler/Emit.h"
#include "Formats/OutputFile.h"
#include "Runtime/Context.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// Specialises or generalises the loaded function, and gives its signature.
static llvm::Expected<Signature> settleSizes(Compilation &compilation,
                                             const CompileOptions &options) {
  llvm::Expected<Signature> declared = Signature::read(compilation);
  if (!declared)
    return declared;
  if (llvm::Error error = declared->checkDonated(options.donatedArguments))
    return error;
  if (options.boundArguments)
    if (llvm::Error error = declared->checkBound(*options.boundArguments,
                                                 options.donatedArguments))
      return error;
  if (declared->hasOpenSizes() && !options.alwaysSpecializes) {
    compilation.generalize();
    return declared;
  }
  if (declared->hasOpenSizes() && compilation.getEstimates().empty())
    return compilation.emitError(
        "--specialize needs --estimates to give the sizes of " +
        declared->str());
  return Signature::specialize(
      compilation, declared->getArgumentsAt(compilation.getEstimates()));
}

/// Fills in `function`, and gives the bytes of an object file that defines it.
static llvm::Expected<SmallString<0>>
compileObject(llvm::MemoryBufferRef source, llvm::TargetMachine &machine,
              const CompileOptions &options, CFunction &function) {
  runtime::IeeeModeScope ieee;
  Compilation compilation(options);
  if (llvm::Error error = compilation.load(source))
    return error;
  if (llvm::Error error =
          settleSizes(compilation, options).moveInto(function.signature))
    return error;

  llvm::LLVMContext context;
  auto translated = compilation.translate(machine, context);
  if (!translated)
    return translated.takeError();
  auto &[code, entry, callees] = *translated;
  for (const std::string &callee : callees)
    if (!isCIdentifier(callee) ||
        llvm::is_contained({function.name, function.getWorkspaceFunction(),
                            function.getResultsFunction(),
                            function.getBindFunction()},
                           callee))
      return compilation.emitError(
          "the callee of a custom call must be a C identifier other than the "
          "entry's name, but is '" +
          callee + "'");
  function.callees = callees;
  for (auto [argument, result] : entry.donations)
    function.resultsByDonor[argument] = result;
  for (int argument : options.donatedArguments)
    if (!function.resultsByDonor.contains(argument))
      return compilation.emitError(llvm::formatv(
          "argument {0} cannot be donated: no result of its type and size is "
          "computed in place of it, or after its last use",
          argument));
  function.entry = entry;
  function.bound = options.boundArguments.value_or(std::vector<int>());
  function.define(*code, machine);
  optimizeLLVM(*code, machine);
  SmallString<0> object;
  llvm::raw_svector_ostream os(object);
  if (llvm::Error error =
          emitCode(*code, machine, llvm::CodeGenFileType::ObjectFile, os))
    return error;
  return object;
}

/// The C compiler knows where the C library is, which a linker alone does not.
static llvm::Error linkShared(StringRef object, const CFunction &function,
                              const llvm::Triple &triple,
                              const Artifacts &artifacts, raw_ostream &os) {
  SmallVector<StringRef> command;
  llvm::SplitString(std::getenv("CC"), command);
  bool isCross =
      triple.getArch() != llvm::Triple(llvm::sys::getProcessTriple()).getArch();
  if (isCross && (command.empty() || function.needsRuntime()))
    return fail(
        "a shared library for {0} needs CC to name a C compiler for it, "
        "and a program that does without the runtime; or use "
        "--emit=object",
        triple.str());
  if (command.empty())
    command.push_back("cc");
  auto compiler = llvm::sys::findProgramByName(command.front());
  if (!compiler)
    return fail("--emit=shared links with '{0}', which was not found; set CC, "
                "or use --emit=object",
                command.front());

  SmallString<128> input, output;
  std::error_code code = fs::createTemporaryFile("topt", "o", input);
  llvm::FileRemover removeInput(input, !code);
  if (!code)
    code = fs::createTemporaryFile("topt", "so", output);
  llvm::FileRemover removeOutput(output, !code);
  if (code)
    return fail("cannot make a temporary file: {0}", code.message());
  if (llvm::Error error = llvm::writeToOutput(input, [&](raw_ostream &file) {
        file << object;
        return llvm::Error::success();
      }))
    return error;

  command.append({"-shared", input, "-o", output, "-Xlinker", "-soname",
                  "-Xlinker", path::filename(artifacts.outputPath),
                  "-Wl,--as-needed"});
  if (function.needsRuntime()) {
    if (!fs::exists(artifacts.runtimePath))
      return fail("this program needs the runtime, but {0} is missing",
                  artifacts.runtimePath);
    // Its threads outlive a dlclose.
    command.append(
        {artifacts.runtimePath, "-Wl,--exclude-libs,ALL,-z,nodelete"});
  }
  if (!function.callees.empty())
    command.push_back("-lstdc++");
  command.push_back("-lm");
  if (llvm::sys::ExecuteAndWait(*compiler, command) != 0)
    return fail("linking failed: {0}", llvm::join(command, " "));

  auto library = llvm::MemoryBuffer::getFile(output);
  if (!library)
    return llvm::createFileError(output, library.getError());
  os << (*library)->getBuffer();
  return llvm::Error::success();
}

static llvm::Error checkOptions(const llvm::Triple &triple,
                                const CompileOptions &options,
                                StringRef entryName) {
  if (options.threads < 1 || options.threads > runtime::kMaxThreads)
    return fail("--threads must be from 1 to {0}, but is {1}",
                runtime::kMaxThreads, options.threads);
  if (!triple.isOSBinFormatELF())
    return fail("compiling ahead of time needs a target with ELF files, such "
                "as Linux, but the triple is {0}",
                triple.str());
  return entryName.empty() ? llvm::Error::success() : checkEntryName(entryName);
}

llvm::Error tensor_opt::compileAheadOfTime(llvm::MemoryBufferRef source,
                                           const CompileOptions &options,
                                           const Artifacts &artifacts) {
  std::unique_ptr<llvm::TargetMachine> machine;
  if (llvm::Error error = createMachine(options).moveInto(machine))
    return error;
  const llvm::Triple &triple = machine->getTargetTriple();
  if (llvm::Error error = checkOptions(triple, options, artifacts.entryName))
    return error;
  SmallVector<std::unique_ptr<OutputFile>, 2> files;
  for (const std::string &name : {artifacts.outputPath, artifacts.headerPath})
    if (!name.empty() || files.empty())
      if (llvm::Error error =
              OutputFile::open(name).moveInto(files.emplace_back()))
        return error;

  CFunction function{.name = artifacts.entryName, .threads = options.threads};
  if (function.name.empty())
    function.name = suggestEntryName(source.getBufferIdentifier());
  auto object = compileObject(source, *machine, options, function);
  if (!object)
    return object.takeError();
  if (!artifacts.shared)
    files[0]->getStream() << *object;
  else if (llvm::Error error = linkShared(*object, function, triple, artifacts,
                                          files[0]->getStream()))
    return error;
  if (files.size() > 1)
    function.writeHeader(files[1]->getStream(), *machine);

  for (auto step : {&OutputFile::flush, &OutputFile::commit})
    for (const std::unique_ptr<OutputFile> &file : files)
      if (llvm::Error error = std::invoke(step, file))
        return error;
  return llvm::Error::success();
}
