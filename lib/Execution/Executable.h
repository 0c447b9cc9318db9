//===- Executable.h - A compiled program ----------------------------------===//

#ifndef TENSOROPT_EXECUTION_EXECUTABLE_H
#define TENSOROPT_EXECUTION_EXECUTABLE_H

#include "Compiler/Options.h"
#include "Execution/Literal.h"
#include "Execution/Specialization.h"

#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <vector>

namespace tensor_opt {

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

  /// Writes what `storedCode` takes, if it was compiled with `keepsCode` and
  /// its sizes are known.
  void storeCode(llvm::raw_ostream &os) const;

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
