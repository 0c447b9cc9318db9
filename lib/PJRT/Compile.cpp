//===- Compile.cpp - Compiling a program, and storing it ------------------===//

#include "Compiler/Cache/Fields.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "PJRT/Client.h"
#include "PJRT/Executable.h"
#include "PJRT/Hooks.h"
#include "PJRT/Options.h"
#include "PJRT/Serve.h"
#include "Support/FatalErrors.h"
#include "Support/Stop.h"

#include <mutex>

namespace tensor_opt::pjrt {

static constexpr llvm::StringLiteral kStoredFormat = "TensorOpt executable 1";

static void report(const Program &program) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "== " << program.executable->getSignature().moduleName << " ==\n";
  program.code.printReport(os);
  llvm::errs() << text << '\n';
}

/// A client seldom destroys its programs, so this keeps them to the end.
static void reportAtExit(std::shared_ptr<const Program> program) {
  struct Profiled {
    std::mutex mutex;
    std::vector<std::shared_ptr<const Program>> programs;
  };
  static Profiled *profiled = [] {
    llvm::errs(); // So that it is destroyed after the report.
    std::atexit([] {
      std::lock_guard lock(profiled->mutex);
      for (const auto &program : profiled->programs)
        report(*program);
    });
    return new Profiled;
  }();
  std::lock_guard lock(profiled->mutex);
  profiled->programs.push_back(std::move(program));
}

static PJRT_Executable *compile(PJRT_Client &client, llvm::StringRef text,
                                llvm::StringRef givenOptions,
                                llvm::StringRef currentOptions,
                                llvm::StringRef storedCode = {}) {
  CompileOptions options = readOptions(givenOptions, currentOptions);
  options.target = client.device.place.target;
  options.storedCode = storedCode;
  // Open sizes are refused below.
  options.alwaysSpecializes = true;
  llvm::MemoryBufferRef given(text, "<program>");
  auto copySource = [&] {
    auto copy =
        llvm::MemoryBuffer::getMemBufferCopy(text, given.getBufferIdentifier());
    return copy ? std::move(copy) : throw std::bad_alloc();
  };
  // Text needs a null after it. An artifact, whose constants may be large, is
  // copied once the compiler has let go of its own memory.
  std::unique_ptr<llvm::MemoryBuffer> source =
      mlir::topt::isPortableArtifact(given) ? nullptr : copySource();
  std::unique_ptr<Executable> executable;
  auto start = std::chrono::steady_clock::now();
  Hooks::get().runStoppably([&](const volatile int32_t *stop) {
    mlir::topt::StopScope stopping(stop);
    executable = valueOf(mlir::topt::survive([&] {
      return Executable::compile(source ? *source : given, options);
    }));
  });
  if (!executable->getFixed())
    refuse(PJRT_Error_Code_UNIMPLEMENTED,
           "PJRT needs static sizes, but the function is {0}",
           executable->getSignature().str());

  auto program = std::make_shared<Program>(
      client.device, source ? std::move(source) : copySource(), givenOptions,
      std::move(executable), std::chrono::steady_clock::now() - start);
  if (options.profile)
    reportAtExit(program);
  else if (options.explain)
    report(*program);
  return new PJRT_Executable{std::move(program)};
}

void serve(PJRT_Client_Compile_Args &args) {
  llvm::StringRef format(args.program->format, args.program->format_size);
  if (format != "mlir")
    refuse(PJRT_Error_Code_UNIMPLEMENTED,
           "a program must be StableHLO in the format 'mlir', but is in '{0}'",
           format);
  llvm::StringRef options(args.compile_options, args.compile_options_size);
  args.executable =
      compile(*args.client, {args.program->code, args.program->code_size},
              options, options);
}

/// With the program, so that another build or CPU can compile it again.
void serve(PJRT_Executable_Serialize_Args &args) {
  const Program &program = *args.executable->program;
  std::string code, stored;
  llvm::raw_string_ostream codeStream(code), storedStream(stored);
  program.executable->storeCode(codeStream);
  mlir::topt::writeFields(storedStream, kStoredFormat,
                          {program.source->getBuffer(), program.options, code});
  give(std::move(stored), args.serialized_bytes, args.serialized_bytes_size,
       args.serialized_executable, args.serialized_executable_deleter);
}

void serve(PJRT_Executable_DeserializeAndLoad_Args &args) {
  llvm::SmallVector<llvm::StringRef> fields = mlir::topt::readFields(
      {args.serialized_executable, args.serialized_executable_size},
      kStoredFormat);
  require(fields.size() == 3,
          "this executable is damaged, or is not TensorOpt's");
  // The stored options are the ones that the code was compiled with.
  args.loaded_executable =
      compile(*args.client, fields[0], fields[1],
              {args.overridden_serialized_compile_options,
               args.overridden_serialized_compile_options_size},
              fields[2]);
}

} // namespace tensor_opt::pjrt
