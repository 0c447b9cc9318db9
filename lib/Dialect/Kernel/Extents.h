//===- Extents.h - The sizes of types and values --------------------------===//

#ifndef TENSOROPT_DIALECT_KERNEL_EXTENTS_H
#define TENSOROPT_DIALECT_KERNEL_EXTENTS_H

#include "Dialect/Kernel/KernelOps.h"

namespace mlir::topt {

/// Of a tensor or a memref whose type is static, or says what each `?` is.
Extents getExtents(Type shaped);
inline Extents getExtents(Value array) { return getExtents(array.getType()); }
inline Size countElements(Type shaped) {
  return multiplyAll(getExtents(shaped));
}
/// Whether `type` is a tensor or a memref with a `?`.
bool hasOpenSize(Type type);
/// Whether it has one, and does not say what that is.
bool hasUnboundSize(Type type);

RankedTensorType getTensorType(ArrayRef<Size> extents, Type element);
MemRefType getMemRefType(ArrayRef<Size> extents, Type element);

/// The constant or the `topt_kernel.size` that `value` is.
std::optional<Size> getSize(Value value);
/// The reverse, as an index.
Value emitSize(OpBuilder &builder, Location loc, const Size &size);
/// The value of each `?` of `shaped`.
SmallVector<Value> emitOpenSizes(OpBuilder &builder, Location loc, Type shaped);
/// A `tensor.empty`.
Value emitEmpty(OpBuilder &builder, Location loc, Type tensor);
/// Leaves one `topt_kernel.size` for each size in `body`, at its start.
SmallVector<kernel::SizeOp> poolSizes(Block &body);

/// With a given size as `s0`, for people.
std::string formatSize(const Size &size);
/// Such as "[4, s0]".
std::string listSizes(ArrayRef<Size> sizes);
/// Such as "4xs0x(s1 + 1)".
std::string formatExtents(ArrayRef<Size> extents);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_KERNEL_EXTENTS_H
