//===- Shapes.h - PJRT's element types and layouts ------------------------===//

#ifndef TENSOROPT_PJRT_SHAPES_H
#define TENSOROPT_PJRT_SHAPES_H

#include "Execution/Shape.h"
#include "PJRT/Abi.h"

/// Every array here is row-major, so its rank says all.
struct PJRT_Layout {
  size_t rank;
};

namespace tensor_opt::pjrt {

int toPjrtType(ElementType type);

/// A token has the shape 0xi1. Throws if it is no shape of ours.
Shape readShape(int type, const int64_t *sizes, size_t rank);

/// The strides in bytes of `layout`, which is row-major if null.
Dims readStrides(const Shape &shape, const PJRT_Buffer_MemoryLayout *layout);

bool isRowMajor(const Shape &shape, llvm::ArrayRef<int64_t> strides);

/// From the last dimension to the first. It lasts for ever.
llvm::ArrayRef<int64_t> getMinorToMajor(size_t rank);

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_SHAPES_H
