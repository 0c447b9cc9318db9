//===- OpenShapes.cpp - The shape dialect on open sizes -------------------===//
//
// Upstream's lowering of these is for any rank, and leaves loops over lists.
// With known ranks each size is a scalar, which kernel formation can follow.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Support/Emitter.h"
#include "Upstream/Steps.h"

#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

/// The sizes in `shape`, if it is a list of known length.
static std::optional<Scalars> getSizes(Emitter &e, Value shape) {
  while (auto cast = shape.getDefiningOp<tensor::CastOp>())
    shape = cast.getSource();
  if (!isa<TensorType>(shape.getType()))
    return std::nullopt;
  if (auto list = shape.getDefiningOp<tensor::FromElementsOp>())
    return e.wrapAll(list.getElements());
  DenseIntElementsAttr constant;
  if (!matchPattern(shape, m_Constant(&constant)))
    return std::nullopt;
  return llvm::map_to_vector<4>(constant.getValues<int64_t>(),
                                [&](int64_t size) { return e.index(size); });
}

static bool replaceByList(Emitter &e, Operation *op, const Scalars &sizes) {
  Type type = op->getResult(0).getType();
  if (!isa<TensorType>(type))
    return false;
  auto listType = RankedTensorType::get(std::ssize(sizes), e.getIndexType());
  Value list = tensor::FromElementsOp::create(e, listType, toValues(sizes));
  op->getResult(0).replaceAllUsesWith(
      e.createOrFold<tensor::CastOp>(type, list));
  return true;
}

static bool isChecked(Value witness) {
  auto constant = witness.getDefiningOp<shape::ConstWitnessOp>();
  return constant && constant.getPassing();
}

static bool replaceByWitness(Emitter &e, Operation *op) {
  op->getResult(0).replaceAllUsesWith(shape::ConstWitnessOp::create(e, true));
  return true;
}

static bool replaceByCheck(Emitter &e, Operation *op, Value holds,
                           StringRef message) {
  kernel::RequireOp::create(e, holds, message, ValueRange());
  return replaceByWitness(e, op);
}

/// For `shape.broadcast` and `shape.cstr_broadcastable`.
static bool lowerBroadcast(Emitter &e, Operation *op) {
  Scalars joined;
  Scalar fits = e.constant(e.getI1Type(), true);
  for (Value shape : op->getOperands()) {
    std::optional<Scalars> sizes = getSizes(e, shape);
    if (!sizes)
      return false;
    if (sizes->size() > joined.size())
      std::swap(*sizes, joined);
    for (auto [x, y] :
         llvm::zip(llvm::reverse(joined), llvm::reverse(*sizes))) {
      fits = fits & (eq(x, y) | eq(x, 1) | eq(y, 1));
      // A 1 gives way to a 0 too.
      if (isOneInteger(Value(x)))
        x = y;
      else if (Value(x) != y && !isOneInteger(Value(y)))
        x = maximum(x, y) * minimum(minimum(x, y), 1);
    }
  }
  return isa<shape::BroadcastOp>(op)
             ? replaceByList(e, op, joined)
             : replaceByCheck(e, op, fits, "these shapes do not broadcast");
}

static bool lowerEquality(Emitter &e, shape::CstrEqOp op) {
  Scalar holds = e.constant(e.getI1Type(), true);
  for (auto [lhs, rhs] :
       llvm::zip(op.getShapes(), op.getShapes().drop_front())) {
    std::optional<Scalars> left = getSizes(e, lhs), right = getSizes(e, rhs);
    if (!left || !right || left->size() != right->size())
      return false;
    for (auto [x, y] : llvm::zip(*left, *right))
      holds = holds & eq(x, y);
  }
  return replaceByCheck(e, op, holds, "these shapes must be equal");
}

/// Gives whether nothing uses `op` any more.
static bool lower(Operation *op) {
  Emitter e(op->getLoc(), op);
  auto replaceByIndex = [&](Value index) {
    bool isIndex = op->getResult(0).getType().isIndex();
    if (isIndex)
      op->getResult(0).replaceAllUsesWith(index);
    return isIndex;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](shape::ShapeOfOp of) {
        auto type = dyn_cast<RankedTensorType>(of.getArg().getType());
        auto measure = [&](int64_t d) {
          return e.emit<tensor::DimOp>(of.getArg(), d);
        };
        return type && replaceByList(e, op,
                                     llvm::map_to_vector<4>(
                                         llvm::seq(type.getRank()), measure));
      })
      .Case([&](shape::ConstShapeOp constant) {
        std::optional<Scalars> sizes = getSizes(e, constant);
        return sizes && replaceByList(e, op, *sizes);
      })
      .Case<shape::BroadcastOp, shape::CstrBroadcastableOp>(
          [&](Operation *) { return lowerBroadcast(e, op); })
      .Case([&](shape::CstrEqOp equal) { return lowerEquality(e, equal); })
      .Case([&](shape::CstrRequireOp need) {
        return replaceByCheck(e, op, need.getPred(), need.getMsg());
      })
      .Case([&](shape::GetExtentOp get) {
        std::optional<Scalars> sizes = getSizes(e, get.getShape());
        std::optional<int64_t> d = getConstantIntValue(get.getDim());
        return sizes && d && uint64_t(*d) < sizes->size() &&
               replaceByIndex((*sizes)[*d]);
      })
      .Case([&](shape::NumElementsOp count) {
        std::optional<Scalars> sizes = getSizes(e, count.getShape());
        Scalar product = e.index(1);
        for (Scalar size : sizes.value_or(Scalars()))
          product = product * size;
        return sizes && replaceByIndex(product);
      })
      .Case([&](shape::AssumingOp scope) {
        if (!isChecked(scope.getWitness()))
          return false;
        Operation *yield = scope.getBody()->getTerminator();
        op->replaceAllUsesWith(yield->getOperands());
        IRRewriter(e).inlineBlockBefore(scope.getBody(), op);
        yield->erase();
        return true;
      })
      .Case([&](shape::AssumingAllOp all) {
        return llvm::all_of(all.getInputs(), isChecked) &&
               replaceByWitness(e, op);
      })
      .Default(false);
}

void upstream::lowerOpenShapes(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (isa_and_present<shape::ShapeDialect>(op->getDialect()) && lower(op))
      op->erase();
  });
}
