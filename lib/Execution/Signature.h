//===- Signature.h - What a function takes and gives ----------------------===//

#ifndef TENSOROPT_EXECUTION_SIGNATURE_H
#define TENSOROPT_EXECUTION_SIGNATURE_H

#include "Execution/Shape.h"
#include "Support/Failure.h"

namespace mlir::topt {
class Compilation;
} // namespace mlir::topt

namespace tensor_opt {

/// What a program says of an argument or a result, beside its shape.
struct Annotation {
  /// Then its shape is 0xi1.
  bool isToken = false;
  /// JAX or XLA has marked the argument as donated.
  bool isDonor = false;
  /// As PJRT names it. Empty for the default.
  std::string memoryKind;
};

struct Signature {
  /// That of the function which `compilation` has loaded.
  static llvm::Expected<Signature> read(mlir::topt::Compilation &compilation);
  /// The same, once it has fixed all sizes by those of `arguments`.
  static llvm::Expected<Signature>
  specialize(mlir::topt::Compilation &compilation,
             llvm::ArrayRef<Shape> arguments);

  /// Says how `arguments` differ from those that are expected, if they do.
  llvm::Error checkArguments(llvm::ArrayRef<Shape> given) const;
  llvm::Error checkArgumentCount(size_t count) const;
  llvm::Error checkArgument(size_t index, const Shape &given) const;
  llvm::Error checkDonated(llvm::ArrayRef<int> numbers) const;
  llvm::Error checkBound(llvm::ArrayRef<int> numbers,
                         llvm::ArrayRef<int> donated) const;
  /// That of a function which lacks these arguments, in increasing order.
  Signature without(llvm::ArrayRef<int> numbers) const;

  bool hasOpenSizes() const { return !llvm::all_of(arguments, isStatic); }
  /// Checks the arguments too.
  llvm::Expected<GivenSizes> getGivenSizes(llvm::ArrayRef<Shape> given) const;
  /// The arguments, with `given` in place of the `?`s.
  std::vector<Shape> getArgumentsAt(llvm::ArrayRef<int64_t> given) const;

  /// Such as "@main(2x?xf32, i32) -> (2xf32)".
  std::string str() const;

  std::string name;
  std::vector<Shape> arguments;
  std::vector<Shape> results;
  /// How many of the first arguments are constants that JAX left out of the
  /// text.
  size_t hoistedConstants = 0;
  /// For each argument, and then each result.
  std::vector<Annotation> annotations;
  /// JAX names it after the Python function.
  std::string moduleName;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SIGNATURE_H
