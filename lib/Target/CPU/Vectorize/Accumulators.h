//===- Accumulators.h - The results of topt_kernel.lanes ------------------===//

#ifndef TENSOROPT_TARGET_CPU_VECTORIZE_ACCUMULATORS_H
#define TENSOROPT_TARGET_CPU_VECTORIZE_ACCUMULATORS_H

#include "Target/CPU/Vectorize/Step.h"

namespace mlir::topt::vectorize {

/// Each lane combines what it yields with its own partial result. The vectors
/// that hold those are the *state*, which loops carry from step to step.
class Accumulators {
public:
  Accumulators(VectorEmitter &e, kernel::LanesOp lanes, Layout layout)
      : e(e), lanes(lanes), layout(layout) {}

  Scalars start();
  /// Takes in what `step` yields. It may have fewer parts than the layout.
  Scalars update(Scalars state, Step &step);
  /// Combines the lanes, always in the same order, and the inits.
  SmallVector<Value> finish(ArrayRef<Scalar> state);

private:
  Type getElementType(unsigned result);
  /// Whether `result` is a maximum or a minimum that the target has no
  /// instruction for. Its state is the best value so far and its sign.
  bool tracksSign(unsigned result);
  int64_t getStateSize(unsigned result) {
    return tracksSign(result) ? 2 : layout.parts;
  }
  Scalar getIdentity(unsigned result);
  void updateExtremum(bool isMaximum, Parts values, Scalar &best, Scalar &sign);

  VectorEmitter &e;
  kernel::LanesOp lanes;
  Layout layout;
};

} // namespace mlir::topt::vectorize

#endif // TENSOROPT_TARGET_CPU_VECTORIZE_ACCUMULATORS_H
