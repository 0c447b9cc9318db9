//===- Offload.h - Ops that become calls of NVIDIA's libraries ------------===//

#ifndef TENSOROPT_TARGET_GPU_LIBRARIES_OFFLOAD_H
#define TENSOROPT_TARGET_GPU_LIBRARIES_OFFLOAD_H

#include "Import/Handlers/TensorBuilder.h"
#include "Target/GPU/Passes.h"

namespace mlir::topt {

class Offloader : public TensorBuilder {
public:
  using Values = SmallVector<Value>;

  Offloader(OpBuilder &builder, Location loc, const LibraryQuery &prepare)
      : TensorBuilder(builder, loc), prepare(prepare) {}

  // Each gives the results of `op`, whose sizes are known and above 0. To
  // decline, it gives none and makes nothing.

  Values offloadProduct(DotGeneralOp op);
  Values offloadTransform(FftOp op);
  Values offloadFactorization(Operation *op);

  Values call(StringRef callee, ValueRange operands,
              ArrayRef<int64_t> parameters, TypeRange results);
  /// Of real or complex elements.
  Value conjugate(Value value);
  Value reshapeTo(Value value, ArrayRef<int64_t> shape) {
    return shapeOf(value) == shape ? value : reshape(value, GraphShape(shape));
  }

  /// Multiplies `c` by the reflections in `a` and `tau`, as `ormqr` does with
  /// those `flags`, one reflection at a time. Each has one batch dimension.
  Value reflect(Value a, Value tau, Value c, int64_t flags);

private:
  /// If not, it explains why.
  bool has(tensor_opt::runtime::DeviceLibrary library);

  const LibraryQuery &prepare;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LIBRARIES_OFFLOAD_H
