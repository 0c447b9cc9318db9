//===- LinearAlgebra.cpp - What the solves and factorisations share -------===//

#include "Conversion/LinearAlgebra/LinearAlgebra.h"

#include "Dialect/Topt/Constants.h"
#include "Math/Real.h"
#include "Runtime/Library/Library.h"
#include "Support/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::topt {

Values giveNoSolution(Lowering &l, Operation *op) {
  Values results;
  for (Value result : op->getResults().drop_back())
    results.push_back(l.empty(result.getType(), l.resultSizes(result)));
  Value info = op->getResults().back();
  results.push_back(l.fill(info.getType(), l.constant(l.getI32Type(), 0),
                           l.resultSizes(info)));
  return results;
}

Batch::Batch(Lowering &l, Value tensor, size_t innerRank)
    : l(l), dimensions(l.sizes(tensor)) {
  dimensions.pop_back_n(innerRank);
  count = countElements(dimensions);
}

MixedShape Batch::shape(const MixedShape &inner) const {
  return dimensions.empty() ? inner : insertAt(inner, 0, count);
}

Value Batch::empty(const MixedShape &inner, Type element) const {
  MixedShape sizes = shape(inner);
  return l.empty(sizes.getType(element), sizes);
}

Value Batch::flatten(Value tensor) const {
  if (dimensions.size() <= 1)
    return l.get(tensor);
  MixedShape inner = l.sizes(tensor);
  inner.erase(inner.begin(), inner.begin() + dimensions.size());
  return l.reshape(tensor, shape(inner), 0, std::ssize(inner));
}

Values Batch::restore(Operation *op, ValueRange results) const {
  Values restored(results.take_front(op->getNumResults()));
  if (dimensions.size() <= 1)
    return restored;
  for (Value &result : restored) {
    MixedShape sizes = dimensions;
    llvm::append_range(sizes, llvm::drop_begin(l.sizes(result)));
    result = l.reshape(result, sizes, 0, rankOf(result) - 1);
  }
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

int64_t getFftFlags(FftOp op) {
  namespace FftFlags = tensor_opt::runtime::FftFlags;
  FftKind kind = op.getKind();
  int64_t flags = getRealPart(elementOf(op)).isF64() ? FftFlags::Double : 0;
  if (kind == FftKind::IFFT || kind == FftKind::IRFFT)
    flags |= FftFlags::Inverse;
  if (kind == FftKind::RFFT || kind == FftKind::IRFFT)
    flags |= FftFlags::Real;
  return flags;
}

static Values lowerFft(Lowering &l, FftOp op) {
  ArrayRef<int64_t> lengths = op.getLengths();
  MixedShape parameters{getFftFlags(op),
                        Batch(l, op.getOperand(), lengths.size()).getCount(),
                        lengths.size()};
  llvm::append_range(parameters, lengths);
  MixedShape shape = l.resultSizes(op);
  return l.callLibrary("topt_fft", op.getOperand(), parameters,
                       shape.getType(elementOf(op)), shape.getOpen());
}

void addLinearAlgebraLowerings(LoweringTable &table) {
  table.add(lowerCholesky);
  table.add(lowerFft);
  table.add(lowerLu);
  table.add(lowerTriangularSolve);
  table.add(lowerTridiagonalSolve);
}

} // namespace mlir::topt
