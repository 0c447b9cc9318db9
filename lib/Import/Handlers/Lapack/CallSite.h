//===- CallSite.h - Reads, checks and replaces one call -------------------===//

#ifndef TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
#define TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H

#include "Dialect/Kernel/LapackCall.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::topt {

/// A result that JAX allocates for the callee and never reads.
inline constexpr Value kWorkspace;

/// A custom call whose first operand is a batch of `rows` x `columns` matrices,
/// or of vectors. Its layouts describe the callee's memory, and are ignored.
///
/// Only the first fault is reported. A handler may carry on after one, up to
/// the point where it builds ops: it must ask `takes` first.
class LapackCallSite : public ImplicitLocOpBuilder {
public:
  LapackCallSite(Operation *op, RewriterBase &rewriter, StringRef target);

  /// Reads the sizes. The first operand has `rank` dimensions after the batch.
  LogicalResult inspect(size_t rank);
  LogicalResult fail(const Twine &message);

  // Types, each with the batch dimensions first.

  RankedTensorType tensor(ArrayRef<int64_t> sizes, Type elementType) const;
  RankedTensorType tensor(ArrayRef<int64_t> sizes) const {
    return tensor(sizes, element);
  }
  RankedTensorType square() const { return tensor({rows, rows}); }
  RankedTensorType integers(ArrayRef<int64_t> sizes = {}) const;
  Type realElement() const;
  Type complexElement() const { return ComplexType::get(realElement()); }
  bool isComplex() const { return isa<ComplexType>(element); }

  Value operand(unsigned position) const { return op->getOperand(position); }
  /// A size after the batch dimensions, or 0 if there is none such.
  int64_t operandSize(unsigned position, size_t dimension) const;
  int64_t resultSize(unsigned position, size_t dimension) const;
  /// Whether the operands have these types, and nothing else was at fault.
  bool takes(ArrayRef<Type> types);

  // Options, from the backend configuration.

  bool isForCuda() const { return target.starts_with("cu"); }
  int64_t number(StringRef name);
  /// A character argument of LAPACK, one of `allowed`.
  char letter(StringRef name, StringRef allowed);
  /// An option that the CPU calls give as the first or second of two `letters`,
  /// and the CUDA calls as a boolean.
  bool flag(StringRef letterName, StringRef letters, StringRef booleanName);
  bool isLower() { return flag("uplo", "LU", "lower"); }

  // Building.

  Value splat(Type type, int64_t value);
  /// Calls `topt_lapack` on the operands.
  SmallVector<Value> call(LapackRoutine routine, int64_t flags,
                          ArrayRef<Type> results);
  /// `kWorkspace` may stand for a result that is not used.
  LogicalResult replace(ArrayRef<Value> values);

  ArrayRef<int64_t> batch;
  int64_t rows = 0, columns = 0;
  Type element;

private:
  Attribute findOption(StringRef name) const;

  Operation *op;
  RewriterBase &rewriter;
  StringRef target;
  bool faulty = false;
};

/// The custom calls that one handler takes.
struct LapackTarget {
  LogicalResult (*handler)(LapackCallSite &);
  /// In `lapack_{s,d}NAME_ffi`, and in `lapack_{c,z}NAME_ffi` if it differs.
  StringRef name, complexName;
  /// Targets whose names give no type. They take those in `elements`.
  std::array<StringRef, 2> wholeNames;
  /// Of the first operand, after its batch dimensions.
  size_t rank = 2;
  StringRef elements = "sdcz";
};

ArrayRef<LapackTarget> getSolveTargets();
ArrayRef<LapackTarget> getOrthogonalTargets();

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
