//===- AheadOfTime.cpp - A program as a C function in a file --------------===//

#include "AheadOfTime/AheadOfTime.h"

#include "AheadOfTime/CFunction.h"
#include "CodeGen/CodeGen.h"
#include "Compiler/Compilation.h"
#include "Compiler/Pipelines.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Formats/OutputFile.h"
#include "Runtime/Context.h"
#include "Target/CPU/Backend.h"
#include "Target/CPU/LLVM/Passes.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static llvm::Error readStaticSignature(Compilation &compilation,
                                       Signature &signature) {
  auto isStatic = std::mem_fn(&Shape::isStatic);
  Signature declared;
  if (llvm::Error error = readSignature(compilation, declared))
    return error;
  if (llvm::all_of(declared.arguments, isStatic)) {
    auto types = llvm::to_vector(compilation.getFunction().getArgumentTypes());
    if (llvm::Error error = compilation.specialize(types))
      return error;
  }
  if (llvm::Error error = readSignature(compilation, signature))
    return error;
  if (!llvm::all_of(signature.arguments, isStatic) ||
      !llvm::all_of(signature.results, isStatic))
    return compilation.emitError(
        "compiling ahead of time needs static sizes, but the function is " +
        signature.str());
  return llvm::Error::success();
}

static llvm::Error findCallees(Compilation &compilation, CFunction &function) {
  compilation.getFunction()->walk([&](kernel::LibraryCallOp call) {
    function.callees.insert(call.getCallee().str());
  });
  for (const std::string &callee : function.callees)
    if (!isCIdentifier(callee) || callee == function.name)
      return compilation.emitError(
          "the callee of a custom call must be a C identifier other than the "
          "entry's name, but is '" +
          callee + "'");
  return llvm::Error::success();
}

/// Fills in `function`, and gives the bytes of an object file that defines it.
static llvm::Expected<SmallString<0>>
compileObject(llvm::MemoryBufferRef source, llvm::TargetMachine &machine,
              const AheadOfTimeOptions &options, CFunction &function) {
  runtime::IeeeModeScope ieee;
  Compilation compilation(options.compile);
  auto backend = createCpuBackend(CpuModel::of(machine));
  OptimizationOptions optimization = options.compile.getOptimization();
  if (llvm::Error error = compilation.load(source))
    return error;
  if (llvm::Error error = readStaticSignature(compilation, function.signature))
    return error;
  auto module = compilation.getFunction()->getParentOfType<ModuleOp>();
  if (llvm::Error error = compilation.runPasses([&](OpPassManager &pm) {
        addToptToLinalg(pm, *backend, optimization);
      }))
    return error;
  if (llvm::Error error = findCallees(compilation, function))
    return error;
  if (llvm::Error error = compilation.runPasses([&](OpPassManager &pm) {
        addLinalgToTarget(pm, *backend, optimization);
      }))
    return error;

  std::string symbol = getEntrySymbol(function.signature.name);
  auto bytesOf = [entry = module.lookupSymbol(symbol)](StringRef name) {
    return uint64_t(entry->getAttrOfType<IntegerAttr>(name).getInt());
  };
  // Never 0, so that it can size an array.
  function.workspaceBytes =
      std::max<uint64_t>(bytesOf("topt.arena_bytes") +
                             function.threads * bytesOf("topt.scratch_bytes"),
                         TOPT_WORKSPACE_ALIGNMENT);

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translateToLLVM(module, context, machine, /*verify=*/true);
  if (!code)
    return fail("internal error: the program is not all in the LLVM dialect");
  function.define(*code, *code->getFunction(symbol), machine);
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
                              const AheadOfTimeOptions &options,
                              raw_ostream &os) {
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
                  "-Xlinker", path::filename(options.outputPath),
                  "-Wl,--as-needed"});
  if (function.needsRuntime()) {
    if (!fs::exists(options.runtimePath))
      return fail("this program needs the runtime, but {0} is missing",
                  options.runtimePath);
    // Its threads outlive a dlclose.
    command.append({options.runtimePath, "-Wl,--exclude-libs,ALL,-z,nodelete"});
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
                                const AheadOfTimeOptions &options) {
  if (options.compile.threads < 1 ||
      options.compile.threads > runtime::kMaxThreads)
    return fail("--threads must be from 1 to {0}, but is {1}",
                runtime::kMaxThreads, options.compile.threads);
  if (!triple.isOSBinFormatELF())
    return fail("compiling ahead of time needs a target with ELF files, such "
                "as Linux, but the triple is {0}",
                triple.str());
  return options.entryName.empty() ? llvm::Error::success()
                                   : checkEntryName(options.entryName);
}

llvm::Error tensor_opt::compileAheadOfTime(llvm::MemoryBufferRef source,
                                           llvm::TargetMachine &machine,
                                           const AheadOfTimeOptions &options) {
  const llvm::Triple &triple = machine.getTargetTriple();
  if (llvm::Error error = checkOptions(triple, options))
    return error;
  SmallVector<std::unique_ptr<OutputFile>, 2> files;
  for (const std::string &name : {options.outputPath, options.headerPath})
    if (!name.empty() || files.empty())
      if (llvm::Error error =
              OutputFile::open(name).moveInto(files.emplace_back()))
        return error;

  CFunction function{.name = options.entryName,
                     .threads = options.compile.threads};
  if (function.name.empty())
    function.name = suggestEntryName(source.getBufferIdentifier());
  auto object = compileObject(source, machine, options, function);
  if (!object)
    return object.takeError();
  if (!options.shared)
    files[0]->getStream() << *object;
  else if (llvm::Error error = linkShared(*object, function, triple, options,
                                          files[0]->getStream()))
    return error;
  if (files.size() > 1)
    function.writeHeader(files[1]->getStream(), machine);

  for (auto step : {&OutputFile::flush, &OutputFile::commit})
    for (const std::unique_ptr<OutputFile> &file : files)
      if (llvm::Error error = std::invoke(step, file))
        return error;
  return llvm::Error::success();
}
