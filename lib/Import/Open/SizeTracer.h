//===- SizeTracer.h - From lists of integers to scalars -------------------===//

#ifndef TENSOROPT_IMPORT_OPEN_SIZETRACER_H
#define TENSOROPT_IMPORT_OPEN_SIZETRACER_H

#include "Import/Handlers/TensorBuilder.h"

namespace mlir::topt {

/// StableHLO computes sizes in `i32`, and gathers them in small tensors. This
/// repeats what leads to one element on `i64` scalars, which become arithmetic
/// on indices. Values that it has been asked about must stay as they are.
class SizeTracer {
public:
  /// The element of the static `list` at a row-major `position`, as an `i64` or
  /// `i1` scalar; or null unless it follows from sizes and constants.
  Value trace(Value list, int64_t position = 0);
  /// Each element of a static list of integers. `builder` reads those that come
  /// from data.
  GraphShape read(TensorBuilder &builder, Value list);

private:
  Value build(Value list, int64_t position);
  Value buildUpstream(TensorBuilder &builder, Value value, int64_t position);
  Value buildCount(TensorBuilder &builder, Value real, int64_t position);
  Value repeat(TensorBuilder &builder, Operation *op, StringRef name,
               int64_t position);

  DenseMap<std::pair<Value, int64_t>, Value> traced;
  unsigned depth = 0;
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_OPEN_SIZETRACER_H
