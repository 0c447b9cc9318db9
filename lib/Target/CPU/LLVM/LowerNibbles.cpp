//===- LowerNibbles.cpp - Loads of nibbles become loads of bytes ----------===//

#include "Kernels/Buffers/Storage.h"
#include "Math/Integer.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPULOWERNIBBLES
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// `assumed` has the values that loops carry, while their steps are looked at.
static bool isEven(Value index, SmallVector<Value> assumed = {}) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant % 2 == 0;
  auto isSo = [&](Value other) { return isEven(other, assumed); };
  if (Operation *op = index.getDefiningOp()) {
    if (isa<arith::MulIOp>(op))
      return isSo(op->getOperand(1)) || isSo(op->getOperand(0));
    return isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MinUIOp,
               arith::MaxSIOp>(op) &&
           llvm::all_of(op->getOperands(), isSo);
  }
  auto loop = dyn_cast<scf::ForOp>(index.getParentBlock()->getParentOp());
  if (!loop)
    return false;
  if (index == loop.getInductionVar())
    return isSo(loop.getLowerBound()) && isSo(loop.getStep());
  if (llvm::is_contained(assumed, index))
    return true;
  assumed.push_back(index);
  auto carried = cast<BlockArgument>(index);
  return isSo(loop.getTiedLoopInit(carried)->get()) &&
         isSo(loop.getTiedLoopYieldedValue(carried)->get());
}

/// Halves an even index term by term, so that addresses stay linear in the
/// loops.
static Scalar halve(Emitter &e, Value index) {
  if (auto sum = index.getDefiningOp<arith::AddIOp>()) {
    Scalar left = halve(e, sum.getLhs());
    return left + halve(e, sum.getRhs());
  }
  if (auto product = index.getDefiningOp<arith::MulIOp>();
      product && isEven(product.getRhs()))
    return e.wrap(product.getLhs()) * halve(e, product.getRhs());
  return e.emit<arith::ShRSIOp>(index, e.index(1));
}

/// Each lane takes the word that has its nibble, and shifts the others out.
static Scalar loadNibbles(Emitter &e, Value bytes, Value position,
                          int64_t lanes) {
  Type i32 = e.getI32Type();
  int64_t count = llvm::divideCeilSigned(lanes, 8);
  auto load = [&](Scalar first) {
    Value loaded = vector::LoadOp::create(
        e, VectorType::get(4 * count, e.getI8Type()), bytes, Value(first));
    return e.emit<vector::BitCastOp>(VectorType::get(count, i32), loaded);
  };
  Scalar words;
  if (isEven(position)) {
    words = load(halve(e, position));
  } else {
    Scalar first = e.wrap(position) >> 1, next = first + 1;
    Scalar odd = e.emit<arith::IndexCastOp>(i32, e.wrap(position) & 1);
    words = load(first);
    words = select(ne(odd, 0), words >> 4 | load(next) << 4, words);
  }
  Scalar spread = e.emit<vector::ShuffleOp>(
      words, words, llvm::map_to_vector(llvm::seq(lanes), [](int64_t lane) {
        return lane / 8;
      }));
  auto shifts =
      llvm::map_to_vector(llvm::seq<int32_t>(lanes),
                          [](int32_t lane) { return 28 - lane % 8 * 4; });
  spread = spread << e.wrap(
               arith::ConstantOp::create(e, e.getI32VectorAttr(shifts)));
  return e.emit<arith::ShRSIOp>(spread, e.constant(spread.getType(), 28));
}

static LogicalResult lower(Operation *op, Value bytes) {
  if (!isa<memref::PrefetchOp, memref::LoadOp, vector::LoadOp,
           vector::MaskedLoadOp>(op))
    return op->emitOpError("is no load that nibbles allow");
  Emitter e(op->getLoc(), op);
  Value position = op->getOperand(1);
  if (isa<memref::PrefetchOp>(op)) {
    op->setOperands(
        {bytes, isEven(position) ? halve(e, position) : e.wrap(position) >> 1});
    return success();
  }
  Type type = op->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(type);
  auto masked = dyn_cast<vector::MaskedLoadOp>(op);
  // With any lane in use, the padding has the others.
  if (masked)
    position = e.emit<arith::MinUIOp>(
        position, e.index(2 * (getByteSize(bytes.getType()) - kNibblePadding)));
  Scalar wide =
      loadNibbles(e, bytes, position, vector ? vector.getNumElements() : 1);
  if (!vector)
    wide = e.emit<vector::ExtractOp>(wide, 0);
  Scalar nibbles = e.wrap(arith::TruncIOp::create(e, type, wide));
  if (masked)
    nibbles =
        select(e.wrap(masked.getMask()), nibbles, e.wrap(masked.getPassThru()));
  op->getResult(0).replaceAllUsesWith(nibbles);
  op->erase();
  return success();
}

namespace {
struct LowerNibbles : topt::impl::CpuLowerNibblesBase<LowerNibbles> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      for (auto view : llvm::to_vector(
               function.getFunctionBody().getOps<memref::ViewOp>())) {
        if (!view.getType().getElementType().isInteger(4))
          continue;
        for (Operation *user : llvm::to_vector(view->getUsers()))
          if (failed(lower(user, view.getSource())))
            return signalPassFailure();
        view.erase();
      }
  }
};
} // namespace
