//===- Accumulators.cpp - The results of topt_kernel.lanes ----------------===//

#include "Target/CPU/Vectorize/Accumulators.h"

#include "Math/Real.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt::vectorize {

using scalar::toBits;
using Kind = arith::AtomicRMWKind;
using Combiner = function_ref<Scalar(Scalar, Scalar)>;

static Scalar combineAll(Scalars values, Combiner combine) {
  for (size_t gap = 1; gap < values.size(); gap *= 2)
    for (size_t i = 0; i + gap < values.size(); i += 2 * gap)
      values[i] = combine(values[i], values[i + gap]);
  return values.front();
}

static Scalar combineLanes(VectorEmitter &e, Scalar vector, Combiner combine) {
  for (int64_t half = getLaneCount(vector) / 2; half > 1; half /= 2)
    vector = combine(e.slice(vector, 0, half), e.slice(vector, half, half));
  return combine(e.extract(vector, 0), e.extract(vector, 1));
}

Type Accumulators::getElementType(unsigned result) {
  Type type = lanes.getResult(result).getType();
  return type.isIndex() ? e.getI64Type() : type;
}

bool Accumulators::tracksSign(unsigned result) {
  Kind kind = lanes.getKind(result);
  return e.target.isX86 && (kind == Kind::maximumf || kind == Kind::minimumf);
}

Scalar Accumulators::getIdentity(unsigned result) {
  Type type = getElementType(result);
  Kind kind = lanes.getKind(result);
  // Upstream's is +0, which would turn a sum of -0 into +0.
  Value identity = kind == Kind::addf
                       ? e.constant(type, -0.0)
                       : arith::getIdentityValue(kind, type, e, e.getLoc());
  return e.splat(identity, layout.partLanes);
}

Scalars Accumulators::start() {
  Scalars state;
  for (unsigned result : llvm::seq(lanes.getNumResults())) {
    Scalar identity = getIdentity(result);
    if (tracksSign(result))
      state.append({identity, toBits(identity)});
    else
      state.append(layout.parts, identity);
  }
  return state;
}

/// The instructions of x86 drop one operand's NaN and cannot order zeros. So a
/// NaN sets every bit of `best`, which then stays. And the sign of a maximum is
/// the `and` of all signs, as that of a minimum is their `or`.
void Accumulators::updateExtremum(bool isMaximum, Parts values, Scalar &best,
                                  Scalar &sign) {
  auto better = [&](Scalar next, Scalar kept) {
    return select(isMaximum ? next > kept : next < kept, next, kept);
  };
  Scalar bits = toBits(better(combineAll(values, better), best));
  for (size_t i = 0; i < values.size(); i += 2) {
    Scalar hasNaN =
        e.emit<arith::CmpFOp>(arith::CmpFPredicate::UNO, values[i],
                              values[std::min(i + 1, values.size() - 1)]);
    bits = bits | e.resize(hasNaN, getElementTypeOrSelf(bits));
  }
  best = e.emit<arith::BitcastOp>(best.getType(), bits);
  for (Scalar value : values)
    sign = isMaximum ? sign & toBits(value) : sign | toBits(value);
}

Scalars Accumulators::update(Scalars state, Step &step) {
  Scalar *own = state.begin();
  for (OpOperand &yielded : lanes.getBody()->getTerminator()->getOpOperands()) {
    unsigned result = yielded.getOperandNumber();
    Kind kind = lanes.getKind(result);
    Parts values = step.getVectors(yielded.get(), getElementType(result));
    for (auto [part, value] : llvm::enumerate(values)) {
      value = step.selectActive(part, value, getIdentity(result));
      // The flag tells only together with that of a product.
      if (kind == Kind::addf)
        own[part] = e.emit<arith::AddFOp>(own[part], value,
                                          arith::FastMathFlags::contract);
      else if (!tracksSign(result))
        own[part] = e.wrap(
            arith::getReductionOp(kind, e, e.getLoc(), own[part], value));
    }
    if (tracksSign(result))
      updateExtremum(kind == Kind::maximumf, values, own[0], own[1]);
    own += getStateSize(result);
  }
  return state;
}

SmallVector<Value> Accumulators::finish(ArrayRef<Scalar> state) {
  SmallVector<Value> results;
  for (auto [result, init] : llvm::enumerate(lanes.getInits())) {
    Kind kind = lanes.getKind(result);
    auto combine = [&](Scalar lhs, Scalar rhs) {
      return e.wrap(arith::getReductionOp(kind, e, e.getLoc(), lhs, rhs));
    };
    Scalars own(state.take_front(getStateSize(result)));
    state = state.drop_front(own.size());
    if (tracksSign(result))
      own = {e.emit<math::CopySignOp>(
          own[0], e.emit<arith::BitcastOp>(own[0].getType(), own[1]))};
    Scalar total = combineLanes(e, combineAll(own, combine), combine);
    results.push_back(combine(e.wrap(init), e.resize(total, init.getType())));
  }
  return results;
}

} // namespace mlir::topt::vectorize
