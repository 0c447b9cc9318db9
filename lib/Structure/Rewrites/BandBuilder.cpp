//===- BandBuilder.cpp - What the rewrites of bands are written with ------===//

#include "Structure/Rewrites/BandBuilder.h"

#include "Transforms/Analysis/Ranges.h"

namespace mlir::topt::structure {

Run Run::of(const Band &band, ArrayRef<int64_t> shape, int64_t offset) {
  int64_t top = std::max<int64_t>(-offset, 0);
  return {band.row, band.column, top, top + offset,
          std::min(shape[band.row], shape[band.column] - offset) - top};
}

Attribute getNeutral(Combine kind, Type element) {
  bool isMax = kind == Combine::Max;
  if (kind == Combine::Add)
    return makeElement(element, 0);
  if (isInexact(element))
    return makeInexact(element, isMax ? -INFINITY : INFINITY);
  unsigned width = element.getIntOrFloatBitWidth();
  return IntegerAttr::get(
      element, isMax ? APSInt::getMinValue(width, !hasSign(element))
                     : APSInt::getMaxValue(width, !hasSign(element)));
}

Band getBand(TermsOp op) {
  Band band{op.getRow(), op.getColumn(), op.getLow(), op.getHigh()};
  for (Value low : op.getLows())
    band.limits.push_back({false, low});
  for (Value high : op.getHighs())
    band.limits.push_back({true, high});
  return band;
}

BandBuilder::BandBuilder(RewriterBase &rewriter, Operation *op,
                         KnownElements &known, Derivatives &made)
    : GraphBuilder(rewriter, op->getLoc()), known(known), made(made) {
  rewriter.setInsertionPoint(op);
}

Value BandBuilder::constant(ArrayRef<int64_t> shape, Type type,
                            Attribute element) {
  return make<ConstantOp>(
      DenseElementsAttr::get(RankedTensorType::get(shape, type),
                             element ? element : makeElement(type, 0)));
}

Value BandBuilder::index(ArrayRef<int64_t> shape, int64_t value) {
  Type type = rewriter.getI32Type();
  return constant(shape, type, makeElement(type, value));
}

Value BandBuilder::real(double value) {
  return constant({}, rewriter.getF64Type(), rewriter.getF64FloatAttr(value));
}

Value BandBuilder::iota(ArrayRef<int64_t> shape, int64_t dimension) {
  return make<IotaOp>(RankedTensorType::get(shape, rewriter.getI32Type()),
                      dimension);
}

Value BandBuilder::convert(Value x, Type element) {
  return elementOf(x) == element ? x : make<ConvertOp>(x, element);
}

Value BandBuilder::compare(Comparison direction, Value lhs, Value rhs) {
  return make<CompareOp>(direction, lhs, rhs);
}

Value BandBuilder::combine(Combine kind, Value lhs, Value rhs) {
  if (!lhs)
    return rhs;
  if (elementOf(lhs).isInteger(1))
    return kind == Combine::Min ? Value(make<AndOp>(lhs, rhs))
                                : make<OrOp>(lhs, rhs);
  if (kind == Combine::Add)
    return make<AddOp>(lhs, rhs);
  return kind == Combine::Min ? Value(make<MinOp>(lhs, rhs))
                              : make<MaxOp>(lhs, rhs);
}

Value BandBuilder::spread(Value x, ArrayRef<int64_t> shape,
                          ArrayRef<int64_t> places) {
  if (!x)
    return x;
  Sizes sizes, kept;
  for (auto [size, place] : llvm::zip_equal(shapeOf(x), places)) {
    if (place < 0)
      continue;
    sizes.push_back(size);
    kept.push_back(place);
  }
  return broadcast(reshape(x, sizes), shape, kept);
}

Value BandBuilder::stretch(Value x, ArrayRef<int64_t> shape) {
  return broadcast(x, shape, llvm::to_vector(llvm::seq(rankOf(x))));
}

Value BandBuilder::rearrangeLike(Operation *op, Value x,
                                 ArrayRef<int64_t> shape) {
  if (auto order = dyn_cast<TransposeOp>(op))
    return transpose(x, order.getPermutation());
  auto repeated = dyn_cast<BroadcastOp>(op);
  return repeated ? broadcast(x, shape, repeated.getDimensions())
                  : reshape(x, shape);
}

Value BandBuilder::sliceAlong(Value x, int64_t dimension, int64_t first,
                              int64_t size) {
  return slice(x, withSize(Sizes(rankOf(x)), dimension, first),
               withSize(shapeOf(x), dimension, size));
}

Value BandBuilder::padAlong(Value x, int64_t dimension, int64_t first,
                            int64_t size, Attribute padding) {
  int64_t added = size - shapeOf(x)[dimension];
  Sizes none(rankOf(x));
  if (added == 0)
    return x;
  return make<PadOp>(x, constant({}, elementOf(x), padding),
                     withSize(none, dimension, first),
                     withSize(none, dimension, added - first), none);
}

SmallVector<Value> BandBuilder::reduceEach(ValueRange inputs,
                                           ArrayRef<Combine> kinds,
                                           ArrayRef<int64_t> dimensions) {
  SmallVector<Value> inits, results;
  for (auto [input, kind] : llvm::zip_equal(inputs, kinds))
    inits.push_back(
        constant({}, elementOf(input), getNeutral(kind, elementOf(input))));
  auto op = make<ReduceOp>(inputs, inits, dimensions);
  Block *body = rewriter.createBlock(&op.getCombiner());
  for (Value init : llvm::concat<Value>(inits, inits))
    body->addArgument(init.getType(), op.getLoc());
  for (auto [i, kind] : llvm::enumerate(kinds))
    results.push_back(combine(kind, body->getArgument(i),
                              body->getArgument(i + kinds.size())));
  make<YieldOp>(results);
  rewriter.setInsertionPointAfter(op);

  Sizes shape(shapeOf(inputs[0]));
  for (int64_t dimension : dimensions)
    shape[dimension] = 1;
  return llvm::map_to_vector(op.getResults(),
                             [&](Value x) { return reshape(x, shape); });
}

Value BandBuilder::reduce(Value x, Combine kind, ArrayRef<int64_t> dimensions) {
  return reduceEach(x, kind, dimensions)[0];
}

Value BandBuilder::reduceAll(Value x, Combine kind) {
  return reshape(reduce(x, kind, llvm::to_vector(llvm::seq(rankOf(x)))), {});
}

Value BandBuilder::reduceLike(ReduceOp op, Value x,
                              ArrayRef<int64_t> dimensions) {
  auto copy = make<ReduceOp>(x, op.getInits(), dimensions);
  Region &combiner = copy.getCombiner();
  rewriter.cloneRegionBefore(op.getCombiner(), combiner, combiner.end());
  return copy.getResult(0);
}

Value BandBuilder::either(Value lhs, Value rhs) {
  return rhs ? combine(Combine::Max, lhs, rhs) : lhs;
}

Value BandBuilder::isFinite(Value x) {
  if (!isa<ComplexType>(elementOf(x)))
    return make<IsFiniteOp>(x);
  Value real = isFinite(make<RealOp>(x));
  return make<AndOp>(real, isFinite(make<ImagOp>(x)));
}

Value BandBuilder::spoil(Value x, Value flags) {
  if (!flags)
    return x;
  Value nan = splat(x, makeInexact(elementOf(x), NAN));
  return make<SelectOp>(stretch(flags, shapeOf(x)), nan, x);
}

Value BandBuilder::materialize(const Limit &limit) {
  if (limit == Limit{limit.isUpper, limit.scalar} &&
      elementOf(limit.scalar).isSignlessInteger(32) &&
      getRange(limit.scalar).isWithin({-kFar, kFar}))
    return limit.scalar;
  Value scalar = convert(limit.scalar, rewriter.getI64Type());
  auto number = [&](int64_t value) { return splat(scalar, value); };
  Value isValid = compare(Comparison::GE, scalar, limit.leastScalar);
  isValid = make<AndOp>(isValid, compare(Comparison::LE, scalar, kFar));
  if (limit.flag)
    isValid = make<AndOp>(isValid,
                          limit.setting ? limit.flag : make<NotOp>(limit.flag));
  Value edge = make<MulOp>(scalar, number(limit.sign));
  edge = make<AddOp>(edge, number(limit.shift));
  edge = make<MaxOp>(edge, number(-kFar));
  edge = make<MinOp>(edge, number(kFar));
  edge = make<SelectOp>(isValid, edge, number(limit.isUpper ? kFar : -kFar));
  return convert(edge, rewriter.getI32Type());
}

Value BandBuilder::getEdge(const Band &band, bool above) {
  int64_t fixed = above ? band.high : band.low;
  Value edge =
      std::abs(fixed) == kFar && (fixed > 0) == above && band.isLimited(above)
          ? Value()
          : index({}, fixed);
  for (const Limit &limit : band.limits)
    if (limit.isUpper == above)
      edge = combine(above ? Combine::Min : Combine::Max, edge,
                     materialize(limit));
  return edge;
}

Value BandBuilder::getMask(const Band &band, ArrayRef<int64_t> shape) {
  Value columns = iota(shape, band.column);
  Value offsets = make<SubOp>(columns, iota(shape, band.row));
  Value mask;
  auto limit = [&](bool above, Value edge) {
    mask = combine(
        Combine::Min, mask,
        compare(above ? Comparison::LE : Comparison::GE, offsets, edge));
  };
  if (band.low > -kFar)
    limit(false, index(shape, band.low));
  if (band.high < kFar)
    limit(true, index(shape, band.high));
  for (const Limit &late : band.limits)
    limit(late.isUpper, broadcast(materialize(late), shape));
  return mask ? mask
              : constant(shape, rewriter.getI1Type(),
                         rewriter.getBoolAttr(true));
}

Value BandBuilder::keepBand(Value x, const Band &band, Attribute outside) {
  Value mask = getMask(band, shapeOf(x));
  return make<SelectOp>(mask, x, constant(shapeOf(x), elementOf(x), outside));
}

Value BandBuilder::shear(Value x, const Band &axes, int64_t columns,
                         int64_t slope, int64_t shift, Attribute padding) {
  return make<ShearOp>(
      typeOf(x).clone(withSize(shapeOf(x), axes.column, columns)), x, axes.row,
      axes.column, slope, shift, padding ? padding : zeroOf(x));
}

Value BandBuilder::pack(Value x, const Band &band, Attribute padding) {
  auto offsets = band.getOffsets(shapeOf(x));
  return shear(x, band, std::ssize(offsets), 1, *offsets.begin(), padding);
}

Value BandBuilder::unpack(Value packed, const Band &band,
                          ArrayRef<int64_t> shape) {
  return shear(packed, band, shape[band.column], -1,
               -*band.getOffsets(shape).begin());
}

Value BandBuilder::getDiagonal(Value x, const Band &axes, int64_t offset,
                               Attribute padding) {
  Run run = Run::of(axes, shapeOf(x), offset);
  return padAlong(getRun(x, run), axes.row, run.firstRow, shapeOf(x)[axes.row],
                  padding);
}

} // namespace mlir::topt::structure
