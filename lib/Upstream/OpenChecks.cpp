//===- OpenChecks.cpp - What upstream's ops assume of open sizes ----------===//
//
// Their verifiers check this for static sizes, and their lowerings take it for
// granted. General code needs it as conditions of the call.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Import/Importer.h"
#include "Support/Emitter.h"
#include "Upstream/Steps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

namespace {
/// Emits the conditions of one op, in front of it.
class Checks {
public:
  explicit Checks(Operation *op) : e(op->getLoc(), op), op(op) {}
  void emit();

private:
  void checkJoin(int64_t along);
  void check(tensor::PadOp pad);
  void check(tensor::ReshapeOp reshape);
  template <typename Op>
  void checkTiles(Op pack, Value plain, Value tiled, bool mayBeRagged);

  Scalar sizeOf(Value tensor, int64_t dimension) {
    return e.emit<tensor::DimOp>(tensor, dimension);
  }
  Scalar toIndex(OpFoldResult size) {
    return e.wrap(getValueOrCreateConstantIndexOp(e, e.getLoc(), size));
  }
  void require(Scalar holds, const Twine &message, const Scalars &values) {
    if (!matchPattern(holds, m_One()))
      kernel::RequireOp::create(e, holds, message.str(), toValues(values));
  }
  void requireEqual(Scalar lhs, Scalar rhs, const Twine &what) {
    require(eq(lhs, rhs), what + " must agree, but {0} is not {1}", {lhs, rhs});
  }
  void requireDeclared(int64_t dimension, Scalar size) {
    if (int64_t declared = shapeOf(op->getResult(0))[dimension];
        ShapedType::isStatic(declared))
      requireEqual(size, e.index(declared), "a size and the one in its type");
  }

  Emitter e;
  Operation *op;
};
} // namespace

void Checks::checkJoin(int64_t along) {
  Value first = op->getOperand(0);
  for (int64_t d : llvm::seq(rankOf(first))) {
    Scalar size = sizeOf(first, d);
    for (Value other : op->getOperands().drop_front())
      if (d == along)
        size = size + sizeOf(other, d);
      else
        requireEqual(size, sizeOf(other, d), "the sizes of what is joined");
    requireDeclared(d, size);
  }
}

void Checks::check(tensor::PadOp pad) {
  for (auto [d, low, high] :
       llvm::enumerate(pad.getMixedLowPad(), pad.getMixedHighPad())) {
    Scalar size = sizeOf(pad.getSource(), int64_t(d));
    for (Scalar padding : {toIndex(low), toIndex(high)}) {
      require(padding >= 0, "the padding {0} must not be negative", {padding});
      size = size + padding;
    }
    requireDeclared(int64_t(d), size);
  }
}

void Checks::check(tensor::ReshapeOp reshape) {
  Scalar before = e.index(1), after = before;
  for (int64_t d : llvm::seq(rankOf(reshape.getSource())))
    before = before * sizeOf(reshape.getSource(), d);
  for (int64_t d : llvm::seq(rankOf(reshape))) {
    Scalar size = e.read(reshape.getShape(), {e.index(d)});
    if (!size.getType().isIndex())
      size = e.emit<arith::IndexCastOp>(e.getIndexType(), size);
    requireDeclared(d, size);
    after = after * size;
  }
  requireEqual(before, after, "the sizes before and after a reshape");
}

template <typename Op>
void Checks::checkTiles(Op pack, Value plain, Value tiled, bool mayBeRagged) {
  DenseMap<int64_t, OpFoldResult> tiles = pack.getDimAndTileMapping();
  ArrayRef<int64_t> order = pack.getOuterDimsPerm();
  for (int64_t outer : llvm::seq(rankOf(plain))) {
    int64_t d = order.empty() ? outer : order[outer];
    Scalar size = sizeOf(plain, d), count = sizeOf(tiled, outer);
    Scalar tile = tiles.contains(d) ? toIndex(tiles[d]) : e.index(1);
    if (mayBeRagged && tiles.contains(d))
      requireEqual(count, e.emit<arith::CeilDivSIOp>(size, tile),
                   "the number of tiles and what a size needs");
    else
      requireEqual(size, count * tile, "a size and that of its tiles");
  }
}

void Checks::emit() {
  // The batch, then the indices or the channels.
  auto requireShared = [&](Value lhs, Value rhs, ArrayRef<int64_t> dimensions) {
    for (int64_t d : dimensions)
      requireEqual(sizeOf(lhs, d), sizeOf(rhs, d), "the sizes of the operands");
  };
  TypeSwitch<Operation *>(op)
      .Case([&](tensor::ConcatOp join) { checkJoin(int64_t(join.getDim())); })
      .Case([&](tosa::ConcatOp join) { checkJoin(join.getAxis()); })
      .Case<tensor::PadOp, tensor::ReshapeOp>(
          [&](auto typed) { this->check(typed); })
      .Case([&](linalg::PackOp pack) {
        checkTiles(pack, pack.getSource(), pack.getDest(),
                   bool(pack.getPaddingValue()));
      })
      .Case([&](linalg::UnPackOp unpack) {
        checkTiles(unpack, unpack.getDest(), unpack.getSource(), true);
      })
      .Case([&](tosa::GatherOp gather) {
        requireShared(gather.getValues(), gather.getIndices(), {0});
      })
      .Case([&](tosa::ScatterOp scatter) {
        requireShared(scatter.getIndices(), scatter.getInput(), {0, 1});
        requireShared(scatter.getValuesIn(), scatter.getInput(), {0, 2});
      });
}

void upstream::checkOpenSizes(func::FuncOp function) {
  if (llvm::none_of(function.getArgumentTypes(), hasUnknownSize))
    return;
  function.walk([](Operation *op) {
    SmallVector<Type> types(op->getOperandTypes());
    llvm::append_range(types, op->getResultTypes());
    if (llvm::any_of(types, hasUnknownSize) &&
        llvm::none_of(types, llvm::IsaPred<UnrankedTensorType, MemRefType>))
      Checks(op).emit();
  });
}
