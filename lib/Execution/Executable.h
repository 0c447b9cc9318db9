//===- Executable.h - A compiled program ----------------------------------===//

#ifndef TENSOROPT_EXECUTION_EXECUTABLE_H
#define TENSOROPT_EXECUTION_EXECUTABLE_H

#include "Compiler/Options.h"
#include "Execution/Literal.h"
#include "Execution/SizedCode.h"

#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <vector>

namespace tensor_opt {

/// A function that is compiled at once: for its sizes if they are known, and
/// otherwise in general. Where general code cannot serve, a call compiles code
/// for its own sizes. Any number of threads may share it.
class Executable {
public:
  /// `source` is a portable artifact, or else text or MLIR bytecode that is
  /// followed by a null character. With `bound`, the function takes only its
  /// other arguments, though the `options` count them all.
  static llvm::Expected<std::unique_ptr<Executable>>
  compile(llvm::MemoryBufferRef source, CompileOptions options = {},
          std::optional<BoundArrays> bound = std::nullopt);

  ~Executable();

  const Signature &getSignature() const { return signature; }

  const CompileOptions &getOptions() const { return options; }

  const Place &getPlace() const { return place; }

  /// The only code there is, or null if some sizes are open.
  const SizedCode *getFixed() const { return fixed ? &*fixed : nullptr; }

  /// Null if the sizes are known, or if it could not be compiled so.
  const MachineCode *getGeneral() const { return general.get(); }

  /// What the options give for each `?` of the arguments, or nothing.
  llvm::ArrayRef<int64_t> getEstimates() const { return estimates; }

  /// Writes what `storedCode` takes, if it was compiled with `keepsCode` and
  /// has fixed or general code.
  void storeCode(llvm::raw_ostream &os) const;

  /// The report that needs no arguments: on the fixed or the general code, or
  /// else on why there is neither.
  void printReport(llvm::raw_ostream &os) const;

  /// Checks the arguments, and gives the code that a call with them runs.
  llvm::Expected<SizedCode> prepare(llvm::ArrayRef<Shape> arguments) const;

  /// The same for checked arguments, or none if that would have to compile.
  std::optional<SizedCode> findCompiled(llvm::ArrayRef<int64_t> given) const;

  /// Whether that is the general code. It compiles nothing.
  bool runsGeneral(llvm::ArrayRef<Shape> arguments) const;

  /// Makes code for just these arguments, which calls with them run from now
  /// on.
  llvm::Expected<SizedCode> specialize(llvm::ArrayRef<Shape> arguments) const;

  llvm::Expected<std::vector<Literal>>
  run(llvm::ArrayRef<Literal> arguments,
      const volatile int32_t *stop = nullptr) const;

private:
  struct Cache;

  explicit Executable(CompileOptions options);

  using Code = std::shared_ptr<const MachineCode>;

  /// The code that is finished at once.
  const MachineCode *getFirst() const {
    return fixed ? &fixed->getCode() : general.get();
  }
  /// `origin` is for the report: which kind of code it is, and why.
  llvm::Expected<Code> generate(mlir::topt::Compilation &compilation,
                                Signature sized, std::string origin) const;
  llvm::Expected<Code> generateFor(mlir::topt::Compilation &compilation,
                                   llvm::ArrayRef<Shape> arguments,
                                   std::string origin) const;
  /// Checks `bound`, and brings it to `place`.
  llvm::Error takeBound(const Signature &whole);
  /// Sets `general`, or else `whyNotGeneral`.
  llvm::Error tryGeneral(mlir::topt::Compilation &compilation,
                         const Signature &whole);
  /// Starts again from the source.
  llvm::Expected<Code> compileFor(llvm::ArrayRef<Shape> arguments,
                                  const llvm::Twine &reason) const;

  CompileOptions options;
  Place place;
  Signature signature;
  std::optional<BoundArrays> bound;
  GivenSizes estimates;
  std::optional<SizedCode> fixed;
  Code general;
  std::string whyNotGeneral;
  std::unique_ptr<Cache> cache;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_EXECUTABLE_H
