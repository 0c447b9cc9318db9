//===- Conditions.h - What the sizes of a call must satisfy ---------------===//

#ifndef TENSOROPT_KERNELS_SIZES_CONDITIONS_H
#define TENSOROPT_KERNELS_SIZES_CONDITIONS_H

#include "Support/Size.h"

#include "mlir/IR/Location.h"

namespace mlir::topt {

struct Condition {
  /// It must be 0 for an equation, and otherwise 0 or more.
  Size slack;
  bool isEquation;
  Location loc;
  /// `{0}` stands for the first of `values`, and so on.
  std::string message;
  Extents values;
};

/// What one `?` of the arguments has been found to be.
struct GivenSize {
  Size size;
  /// The condition that says so, or null if nothing restricts it.
  const Condition *reason = nullptr;
};

/// Takes what it can of `conditions` into the symbols themselves, so that sizes
/// which must be equal have one form. `given` starts as one symbol for each.
void unify(ArrayRef<Condition> conditions, MutableArrayRef<GivenSize> given);

/// The symbols that are left in `given`, each with its new estimate.
void setEstimates(MutableArrayRef<GivenSize> given,
                  ArrayRef<int64_t> estimates);

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_SIZES_CONDITIONS_H
