//===- Executable.h - A compiled program ----------------------------------===//

#ifndef TENSOROPT_EXECUTION_EXECUTABLE_H
#define TENSOROPT_EXECUTION_EXECUTABLE_H

#include "Compiler/Options.h"
#include "Execution/Literal.h"
#include "Execution/Place.h"
#include "Execution/Signature.h"
#include "TensorOpt/Runtime/ABI.h"

#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <vector>

namespace mlir::topt {
class LoadedCode;
struct DeviceProgram;
} // namespace mlir::topt

namespace tensor_opt {

namespace runtime {
class Context;
} // namespace runtime

struct Report;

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

  const Place &getPlace() const { return place; }

  /// Arrays in its place for the `buffers` of `run`, with the arguments copied.
  llvm::Expected<std::vector<PlacedArray>> upload(void *const *buffers) const;

  /// As `run`, for buffers in its place. On a device they are aligned to 16
  /// bytes, and it may return once the work is queued.
  llvm::Error runPlaced(void *const *buffers,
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
  Place place;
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

  const Place &getPlace() const { return place; }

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
  Place place;
  Signature signature;
  std::shared_ptr<const Specialization> fixed;
  std::unique_ptr<Cache> cache;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_EXECUTABLE_H
