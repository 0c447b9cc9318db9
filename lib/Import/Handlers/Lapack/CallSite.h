//===- CallSite.h - The sizes and options of one call ---------------------===//

#ifndef TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
#define TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H

#include "Dialect/Kernel/LapackCall.h"
#include "Import/Handlers/Builtins.h"
#include "Support/Types.h"

namespace mlir::topt {

/// A result that JAX allocates for the callee and never reads.
inline constexpr Value kWorkspace;

/// The type of an operand or a result, with the sizes of its `?`s.
struct LapackBuffer {
  RankedTensorType getType() const { return shape.getType(element); }

  GraphShape shape;
  Type element;
};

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

  LapackBuffer tensor(const GraphShape &sizes, Type elementType) const;
  LapackBuffer tensor(const GraphShape &sizes) const {
    return tensor(sizes, element);
  }
  LapackBuffer square() const { return tensor({rows, rows}); }
  LapackBuffer integers(const GraphShape &sizes = {}) const {
    return tensor(sizes, b.getI32Type());
  }
  Type realElement() const { return getRealPart(element); }
  Type complexElement() const { return ComplexType::get(realElement()); }
  bool isComplex() const { return isa<ComplexType>(element); }

  /// A size after the batch dimensions, or 0 if there is none such.
  GraphSize operandSize(unsigned position, size_t dimension);
  GraphSize resultSize(unsigned position, size_t dimension);
  /// Whether the operands have these types, and nothing else was at fault. What
  /// the types leave open is asserted.
  bool takes(ArrayRef<LapackBuffer> wanted);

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
                          ArrayRef<LapackBuffer> results);

  GraphShape batch;
  GraphSize rows, columns;
  Type element;

private:
  static constexpr StringLiteral kOptions = "backend_config.";
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_LAPACK_CALLSITE_H
