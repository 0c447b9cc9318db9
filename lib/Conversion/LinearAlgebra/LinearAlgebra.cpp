//===- LinearAlgebra.cpp - What the solves and factorisations share -------===//

#include "Conversion/LinearAlgebra/LinearAlgebra.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Topt/Constants.h"
#include "Math/Real.h"
#include "Runtime/Library/Library.h"
#include "Support/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::topt {

Batch::Batch(Lowering &l, Value tensor, size_t innerRank)
    : l(l), rank(shapeOf(tensor).size() - innerRank),
      count(ShapedType::getNumElements(shapeOf(tensor).take_front(rank))) {}

SmallVector<int64_t> Batch::shape(ArrayRef<int64_t> inner) const {
  SmallVector<int64_t> sizes(rank > 0 ? 1 : 0, count);
  llvm::append_range(sizes, inner);
  return sizes;
}

Value Batch::empty(ArrayRef<int64_t> inner, Type element) const {
  return l.empty(RankedTensorType::get(shape(inner), element));
}

Value Batch::flatten(Value tensor) const {
  return l.reshape(tensor, shape(shapeOf(tensor).drop_front(rank)));
}

Values Batch::restore(Operation *op, ValueRange results) const {
  Values restored;
  for (auto [original, flat] : llvm::zip(op->getResults(), results))
    restored.push_back(l.reshape(flat, shapeOf(original)));
  return restored;
}

Scalars Subarray::locate(ArrayRef<Term> indices) const {
  Scalars all = leading;
  for (Term index : indices)
    all.push_back(l.index(index));
  return all;
}

Scalar Subarray::operator()(ArrayRef<Term> indices) const {
  Scalar element = isa<TensorType>(array.getType())
                       ? l.at(array, locate(indices))
                       : l.read(array, locate(indices));
  return scalar::resize(element, getArithmeticType(element.getType()));
}

void Subarray::set(ArrayRef<Term> indices, Term value) const {
  Type stored = getElementTypeOrSelf(array);
  Scalar element = scalar::resize(l.constant(stored, value), stored);
  l.write(array, locate(indices), element);
}

Scalar realPart(Scalar value) {
  if (!isa<ComplexType>(value.getType()))
    return value;
  return value.emitter().emit<complex::ReOp>(value);
}

Scalar conjugate(Scalar value) {
  if (!isa<ComplexType>(value.getType()))
    return value;
  return value.emitter().emit<complex::ConjOp>(value);
}

Scalar pivotSize(Scalar value) {
  Scalar size = abs(realPart(value));
  if (!isa<ComplexType>(value.getType()))
    return size;
  return size + abs(value.emitter().emit<complex::ImOp>(value));
}

Scalar hasFiniteSize(Scalar value) {
  return pivotSize(value) < scalar::infinity;
}

Scalar notANumber(Emitter &e, Type type) {
  return emitConstantElement(e, makeInexact(type, scalar::notANumber));
}

Scalar noteFailure(Scalar info, Scalar failed, Scalar position) {
  Scalar code =
      info.emitter().emit<arith::IndexCastOp>(info.getType(), position);
  Scalar isFirst = eq(info, 0) & failed;
  return select(isFirst, code, info);
}

static Values lowerFft(Lowering &l, FftOp op) {
  namespace FftFlags = tensor_opt::runtime::FftFlags;
  FftKind kind = op.getKind();
  int64_t flags = getRealPart(elementOf(op)).isF64() ? FftFlags::Double : 0;
  if (kind == FftKind::IFFT || kind == FftKind::IRFFT)
    flags |= FftFlags::Inverse;
  if (kind == FftKind::RFFT || kind == FftKind::IRFFT)
    flags |= FftFlags::Real;

  ArrayRef<int64_t> lengths = op.getLengths();
  SmallVector<int64_t> parameters{
      flags, Batch(l, op.getOperand(), lengths.size()).size(),
      std::ssize(lengths)};
  llvm::append_range(parameters, lengths);
  return kernel::LibraryCallOp::create(l, op->getResultTypes(), "topt_fft",
                                       op->getOperands(), parameters)
      .getResults();
}

void addLinearAlgebraLowerings(LoweringTable &table) {
  table.add(lowerCholesky);
  table.add(lowerFft);
  table.add(lowerLu);
  table.add(lowerTriangularSolve);
  table.add(lowerTridiagonalSolve);
}

} // namespace mlir::topt
