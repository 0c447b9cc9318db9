//===- Executable.h - A compiled program ----------------------------------===//

#ifndef TENSOROPT_EXECUTION_EXECUTABLE_H
#define TENSOROPT_EXECUTION_EXECUTABLE_H

#include "Compiler/Options.h"
#include "Execution/Literal.h"
#include "Support/Failure.h"
#include "TensorOpt/Runtime/ABI.h"

#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <vector>

namespace mlir::topt {
class Compilation;
class LoadedCode;
struct DeviceProgram;
} // namespace mlir::topt

namespace tensor_opt {

namespace runtime {
class Context;
class Device;
} // namespace runtime

struct Report;

struct Signature {
  /// Says how `arguments` differ from those that are expected, if they do.
  llvm::Error checkArguments(llvm::ArrayRef<Shape> given) const;
  llvm::Error checkArgumentCount(size_t count) const;
  llvm::Error checkArgument(size_t index, const Shape &given) const;

  /// Such as "@main(2x?xf32, i32) -> (2xf32)".
  std::string str() const;

  std::string name;
  std::vector<Shape> arguments;
  std::vector<Shape> results;
  /// How many of the first arguments are constants that JAX left out of the
  /// text.
  size_t hoistedConstants = 0;
};

/// Appends what the function of `compilation` takes and gives.
llvm::Error readSignature(mlir::topt::Compilation &compilation,
                          Signature &signature);

/// Machine code for one set of sizes. Any number of threads may run it at once.
class Specialization {
public:
  ~Specialization();

  const Signature &getSignature() const { return signature; }

  /// Whether the data decides how many times a loop runs, so that one call's
  /// time says nothing of the next's.
  bool hasUnboundedLoop() const { return unbounded; }

  /// Null unless it was compiled with `explain` or `profile`.
  const Report *getReport() const { return report.get(); }

  /// `buffers` holds the arguments, then room for the results, as ABI.h says.
  /// Once `*stop` is set, loops end early and the call fails.
  llvm::Error run(void *const *buffers,
                  const volatile int32_t *stop = nullptr) const;

  /// Null on a CPU.
  runtime::Device *getDevice() const;

  /// Buffers on the device for those of `run`, with the arguments copied.
  llvm::Expected<std::vector<std::shared_ptr<void>>>
  upload(void *const *buffers) const;

  /// As `run`, for buffers on the device that are aligned to 16 bytes. It may
  /// return once the work is queued.
  llvm::Error runOnDevice(void *const *buffers,
                          const volatile int32_t *stop = nullptr) const;

private:
  friend class Executable;
  Specialization();

  llvm::Error call(runtime::Context &context, void *const *buffers,
                   const volatile int32_t *stop) const;
  llvm::Error runStaged(void *const *buffers,
                        const volatile int32_t *stop) const;

  ToptEntry entry = nullptr;
  size_t workspaceBytes = 0;
  int threads = 1;
  bool unbounded = false;
  std::shared_ptr<const Report> report;
  Signature signature;
  std::unique_ptr<mlir::topt::LoadedCode> code;
  std::unique_ptr<mlir::topt::DeviceProgram> gpu;
};

/// A function that is compiled at once if its sizes are known, and otherwise
/// for each set of sizes that it meets. Any number of threads may share it.
class Executable {
public:
  /// How many sets of sizes keep their code. The least recently used goes.
  static constexpr size_t kMaxSpecializations = 128;

  /// `source` is text or MLIR bytecode, followed by a null character.
  static llvm::Expected<std::unique_ptr<Executable>>
  compile(llvm::MemoryBufferRef source, CompileOptions options = {});

  ~Executable();

  const Signature &getSignature() const { return signature; }

  Target getTarget() const { return options.target; }

  /// The one specialisation there is, or null if some sizes are unknown.
  const Specialization *getFixed() const { return fixed.get(); }

  /// Checks the arguments, and gives the code for them.
  llvm::Expected<std::shared_ptr<const Specialization>>
  specialize(llvm::ArrayRef<Shape> arguments) const;

  /// The code for these arguments if it needs no compiling, or else null.
  std::shared_ptr<const Specialization>
  findCompiled(llvm::ArrayRef<Shape> arguments) const;

  llvm::Expected<std::vector<Literal>>
  run(llvm::ArrayRef<Literal> arguments,
      const volatile int32_t *stop = nullptr) const;

private:
  struct Cache;

  explicit Executable(CompileOptions options);

  llvm::Expected<std::shared_ptr<const Specialization>>
  finish(mlir::topt::Compilation &compilation,
         llvm::ArrayRef<Shape> arguments) const;

  CompileOptions options;
  Signature signature;
  std::shared_ptr<const Specialization> fixed;
  std::unique_ptr<Cache> cache;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_EXECUTABLE_H
