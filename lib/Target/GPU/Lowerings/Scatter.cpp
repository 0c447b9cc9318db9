//===- Scatter.cpp - A thread for each update, with atomics ---------------===//

#include "Conversion/Scatter.h"
#include "Conversion/Combiner.h"
#include "Math/Integer.h"
#include "Math/Real.h"
#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt {

using UpdateFn =
    function_ref<void(ValueRange outputs, Scalar target, const Scalars &point)>;

/// `inits` and the results are flat.
static Values forEachUpdate(Lowering &l, ScatterOp op, ValueRange inits,
                            UpdateFn update) {
  auto body = [&](const Scalars &point, ValueRange outputs) {
    whereUpdateLands(l, op, point, [&](const Scalars &target) {
      update(outputs, l.linearize(target, shapeOf(op.getInputs()[0])), point);
    });
  };
  return l.procedure(shapeOf(op.getUpdates()[0]), inits, body);
}

static Value flatten(Lowering &l, Value tensor) {
  return l.reshape(tensor, countOf(tensor));
}

static bool onlyReplaces(ScatterOp op) {
  Block &combiner = op.getCombiner().front();
  return llvm::equal(combiner.getTerminator()->getOperands(),
                     combiner.getArguments().drop_front(op.getInputs().size()));
}

/// The last update of an element wins, as on a CPU. They vote first.
static Values replaceByLast(Lowering &l, ScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  Type type =
      l.getIntegerType(llvm::isInt<32>(countOf(op.getUpdates()[0])) ? 32 : 64);
  auto getNumber = [&](const Scalars &point) {
    return l.fromIndex(l.linearize(point, shape), type);
  };
  // Only the elements that are voted on are cleared, since those may be few.
  Values winners = forEachUpdate(
      l, op, l.empty(RankedTensorType::get(countOf(op.getInputs()[0]), type)),
      [&](ValueRange outputs, Scalar target, const Scalars &) {
        memref::AtomicRMWOp::create(l, arith::AtomicRMWKind::assign,
                                    l.constant(type, 0), outputs[0],
                                    Value(target));
      });
  winners = forEachUpdate(
      l, op, winners,
      [&](ValueRange outputs, Scalar target, const Scalars &point) {
        memref::AtomicRMWOp::create(l, arith::AtomicRMWKind::maxs,
                                    getNumber(point), outputs[0],
                                    Value(target));
      });
  Values inits = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return flatten(l, input); });
  return forEachUpdate(
      l, op, inits,
      [&](ValueRange outputs, Scalar target, const Scalars &point) {
        Scalar winner = l.at(winners[0], target);
        l.when(eq(winner, getNumber(point)), [&] {
          l.writeAll(outputs, target, l.atAll(op.getUpdates(), point));
        });
      });
}

/// The same bits in another scalar type, with zeros above them if it is wider.
static Scalar recast(Scalar value, Type type) {
  if (value.getType() == type)
    return value;
  Scalar bits =
      scalar::resize(scalar::toBits(value), type.getIntOrFloatBitWidth(),
                     scalar::Signedness::Unsigned);
  return scalar::fromBits(bits, type);
}

static void compareAndSwap(Lowering &l, ScatterOp op, Value output,
                           Scalar target, Scalar update) {
  auto atomic = memref::GenericAtomicRMWOp::create(l, output, Value(target));
  OpBuilder::InsertionGuard guard(l);
  l.setInsertionPointToStart(atomic.getBody());
  Scalar old = recast(l.wrap(atomic.getCurrentValue()), update.getType());
  memref::AtomicYieldOp::create(
      l, recast(l.call(op.getCombiner(), {old, update})[0], atomic.getType()));
}

/// Whether the updates of an element may be applied in any order.
static bool commutes(ScatterOp op) {
  Operation *plain = getPlainOp(op.getCombiner());
  if (op.getNumResults() != 1 || !plain)
    return false;
  if (isa<SubOp>(plain))
    return plain->getOperand(0) == op.getCombiner().getArgument(0);
  if (isa<ComplexType>(getElementTypeOrSelf(op.getInputs()[0])))
    return isa<AddOp>(plain);
  return isa<AddOp, MulOp, MaxOp, MinOp, AndOp, OrOp, XorOp>(plain);
}

static void addAtomically(Lowering &l, ScatterOp op, Value output,
                          Scalar target, Scalar update) {
  using enum arith::AtomicRMWKind;
  if (isa<SubOp>(getPlainOp(op.getCombiner())))
    update = -update;
  memref::AtomicRMWOp::create(l, isa<FloatType>(update.getType()) ? addf : addi,
                              update, output, Value(target));
}

/// Each part of a complex sum is a real one.
static Value addParts(Lowering &l, ScatterOp op) {
  Value input = flatten(l, op.getInputs()[0]);
  auto element = cast<ComplexType>(getElementTypeOrSelf(input));
  auto getParts = [&](Scalar value) {
    return Scalars{l.emit<complex::ReOp>(value), l.emit<complex::ImOp>(value)};
  };
  Values parts;
  for (size_t part : {0, 1})
    parts.push_back(l.mapElements(
        typeOf(input).clone(element.getElementType()), input,
        [&](const Scalars &elements) { return getParts(elements[0])[part]; }));
  parts = forEachUpdate(
      l, op, parts,
      [&](ValueRange outputs, Scalar target, const Scalars &point) {
        for (auto [output, update] : llvm::zip_equal(
                 outputs, getParts(l.at(op.getUpdates()[0], point))))
          addAtomically(l, op, output, target, update);
      });
  return l.mapElements(input.getType(), parts, [&](const Scalars &elements) {
    return l.emit<complex::CreateOp>(element, elements[0], elements[1]);
  });
}

static Value combineAll(Lowering &l, ScatterOp op) {
  Value result = flatten(l, op.getInputs()[0]);
  auto recastAll = [&](Type type) {
    if (getElementTypeOrSelf(result) != type)
      result = l.mapElements(
          typeOf(result).clone(type), result,
          [&](const Scalars &elements) { return recast(elements[0], type); });
  };
  Type element = getElementTypeOrSelf(result);
  unsigned bits = element.getIntOrFloatBitWidth();
  // All but a sum of whole words is a compare-and-swap of integer words.
  bool isInstruction =
      isa<AddOp, SubOp>(getPlainOp(op.getCombiner())) && bits >= 32;
  if (!isInstruction)
    recastAll(l.getIntegerType(std::max(bits, 32U)));
  auto combine = [&](ValueRange outputs, Scalar target, const Scalars &point) {
    Scalar update = l.at(op.getUpdates()[0], point);
    (isInstruction ? addAtomically : compareAndSwap)(l, op, outputs[0], target,
                                                     update);
  };
  result = forEachUpdate(l, op, result, combine)[0];
  recastAll(element);
  return result;
}

Values lowerForGpu(Lowering &l, ScatterOp op) {
  if (countOf(op.getUpdates()[0]) == 0 || countMeetingUpdates(op) < kWarpSize)
    return {};
  Values results;
  if (onlyReplaces(op))
    results = replaceByLast(l, op);
  else if (commutes(op))
    results = {isa<ComplexType>(getElementTypeOrSelf(op.getInputs()[0]))
                   ? addParts(l, op)
                   : combineAll(l, op)};
  for (Value &result : results)
    result = l.reshape(result, shapeOf(op.getInputs()[0]));
  return results;
}

} // namespace mlir::topt
