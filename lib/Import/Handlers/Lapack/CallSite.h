//===- CallSite.h - The sizes and options of one call ---------------------===//

#ifndef TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
#define TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H

#include "Dialect/Kernel/LapackCall.h"
#include "Import/Handlers/Builtins.h"
#include "Support/Types.h"

namespace mlir::topt {

/// A result that JAX allocates for the callee and never reads.
inline constexpr Value kWorkspace;

/// A custom call whose first operand is a batch of `rows` x `columns` matrices,
/// or of vectors. Its layouts describe the callee's memory, and are ignored.
///
/// A handler may carry on after an error, up to the point where it builds ops:
/// it must ask `takes` first.
class LapackCallSite : public ForeignOp {
public:
  /// The first operand has `rank` dimensions after the batch.
  LapackCallSite(const ForeignOp &call, size_t rank);

  // Types, each with the batch dimensions first.

  RankedTensorType tensor(ArrayRef<int64_t> sizes, Type elementType) const;
  RankedTensorType tensor(ArrayRef<int64_t> sizes) const {
    return tensor(sizes, element);
  }
  RankedTensorType square() const { return tensor({rows, rows}); }
  RankedTensorType integers(ArrayRef<int64_t> sizes = {}) const {
    return tensor(sizes, b.getI32Type());
  }
  Type realElement() const { return getRealPart(element); }
  Type complexElement() const { return ComplexType::get(realElement()); }
  bool isComplex() const { return isa<ComplexType>(element); }

  /// A size after the batch dimensions, or 0 if there is none such.
  int64_t operandSize(unsigned position, size_t dimension) const;
  int64_t resultSize(unsigned position, size_t dimension) const;
  /// Whether the operands have these types, and nothing else was at fault.
  bool takes(ArrayRef<Type> wanted);

  // Options, from the backend configuration.

  bool isForCuda() const { return name.starts_with("cu"); }
  int64_t number(StringRef option) {
    return integer((kOptions + option).str());
  }
  /// A character argument of LAPACK, one of `allowed`.
  char letter(StringRef option, StringRef allowed);
  /// An option that the CPU calls give as the first or second of two `letters`,
  /// and the CUDA calls as a boolean.
  bool isSet(StringRef letterName, StringRef letters, StringRef booleanName);
  bool isLower() { return isSet("uplo", "LU", "lower"); }

  /// Calls `topt_lapack` on the operands.
  SmallVector<Value> call(LapackRoutine routine, int64_t flags,
                          ArrayRef<Type> results);

  ArrayRef<int64_t> batch;
  int64_t rows, columns;
  Type element;

private:
  static constexpr StringLiteral kOptions = "backend_config.";
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
