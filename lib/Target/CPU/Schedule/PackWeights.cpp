//===- PackWeights.cpp - Packs a product's unchanging operand once --------===//

#include "Kernels/Rebuilder.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Schedule/RegisterTile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUPACKWEIGHTS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::cpu;
using kernel::ReadOp;
using kernel::StageOp;

namespace {
/// A matrix of terms by columns, as a product reads it from `source`.
struct Weights {
  Value source;
  int64_t offset, termStride, columnStride;
  int64_t terms, columns, panelWidth;

  /// Panels, terms, and the columns of a panel. The last panel repeats the last
  /// column.
  RankedTensorType getPackedType() const {
    return RankedTensorType::get(
        {llvm::divideCeilSigned(columns, panelWidth), terms, panelWidth},
        getElementTypeOrSelf(source));
  }
};
} // namespace

static std::optional<Weights> findWeights(const StageInfo &info,
                                          const CpuModel &target) {
  // A smaller operand is used from the first cache as it lies.
  constexpr int64_t kLeastBytes = 4096;
  std::optional<Product> product = info.findProduct();
  if (!product || !info.getBounds().empty() ||
      !product->columnOperand.getDefiningOp<ReadOp>())
    return std::nullopt;
  SmallVector<Access> reads = info.getAccessesOf(product->columnOperand);
  const Access &read = reads.back();
  size_t column = info.getShape().size() - 1;
  if (isOpen(info.getExtents().drop_front(column)) ||
      isOpen(read.exactStrides) || read.position.getOffset().isOpen())
    return std::nullopt;
  Weights weights{read.source,         read.position.getOffset().getKnown(),
                  read.strides.back(), read.strides[column],
                  /*terms=*/1,         info.getShape().back()};
  for (size_t loop :
       llvm::reverse(llvm::seq(column + 1, read.strides.size()))) {
    if (read.strides[loop] != weights.termStride * weights.terms)
      return std::nullopt;
    weights.terms *= info.getLoops()[loop];
  }
  bool readsNothingElse =
      llvm::count(ArrayRef(read.strides).take_front(column), 0) ==
          int64_t(column) &&
      llvm::count(read.strides, 0) + read.position.getTerms().size() ==
          read.strides.size();
  RegisterTile tile = RegisterTile::choose(
      info, static_cast<int64_t>(info.countPoints(product->rows)),
      weights.columns, target);
  weights.panelWidth = tile.columns;
  if (!readsNothingElse || tile.columns % tile.lanes != 0 ||
      weights.terms * weights.columns * getElementBytes(info) < kLeastBytes)
    return std::nullopt;
  return weights;
}

static Value packConstant(const Weights &weights, DenseElementsAttr elements) {
  RankedTensorType type = weights.getPackedType();
  int64_t bytes = type.getElementTypeBitWidth() / 8;
  std::vector<char> packed(type.getNumElements() * bytes);
  char *next = packed.data();
  for (int64_t first = 0; first < weights.columns;
       first += weights.panelWidth) {
    for (int64_t term : llvm::seq(weights.terms)) {
      for (int64_t column : llvm::seq(first, first + weights.panelWidth)) {
        int64_t position =
            weights.offset + term * weights.termStride +
            std::min(column, weights.columns - 1) * weights.columnStride;
        next =
            std::copy_n(&elements.getRawData()[position * bytes], bytes, next);
      }
    }
  }
  OpBuilder builder(weights.source.getDefiningOp());
  // Flat, as a buffer is: giving it another shape later would copy it.
  type = type.clone(type.getNumElements());
  return arith::ConstantOp::create(
      builder, weights.source.getLoc(),
      DenseElementsAttr::getFromRawBuffer(type, packed));
}

static Value packBefore(const Weights &weights, Operation *loop) {
  Rebuilder r(loop);
  RankedTensorType type = weights.getPackedType();
  auto pack = StageOp::create(r, type, getExtents(type));
  r.setInsertionPointToStart(pack.getBody());
  Point point = r.declareLoops(pack.getIndices(), getExtents(type));
  IndexExpr column = r.getMinimum(point[0] * weights.panelWidth + point[2],
                                  weights.columns - 1);
  Scalar position =
      r.materialize(column * weights.columnStride +
                    point[1] * weights.termStride + weights.offset);
  kernel::YieldOp::create(r, Value(ReadOp::create(r, type.getElementType(),
                                                  weights.source, position)));
  return pack.getResult(0);
}

/// The outermost loop around `stage` in which `value` stays the same, or null.
static Operation *findInvariantLoop(Operation *stage, Value value) {
  Operation *outermost = nullptr;
  for (Operation *op = stage->getParentOp();
       isa<LoopLikeOpInterface>(op) &&
       !op->isAncestor(value.getParentBlock()->getParentOp());
       op = op->getParentOp())
    outermost = op;
  return outermost;
}

static void readPacked(StageOp stage, ReadOp read, const Weights &weights,
                       Value packed) {
  Rebuilder r(read);
  size_t rank = stage.getShape().size();
  IndexExpr column =
      r.declareLoops(stage.getIndices()[rank - 1], Size(weights.columns))[0];
  IndexExpr term = linearize(
      r.declareLoops(stage.getIndices().drop_front(rank), stage.getReduced()),
      stage.getReduced());
  read->setOperands(
      {packed, r.materialize(
                   linearize({r.algebra.floorDiv(column, weights.panelWidth),
                              term, r.algebra.mod(column, weights.panelWidth)},
                             weights.getPackedType().getShape()))});
  stage.setPanelWidth(weights.panelWidth);
}

namespace {
struct PackWeights : topt::impl::CpuPackWeightsBase<PackWeights> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    bool changed = false;
    getOperation().walk([&](StageOp stage) {
      if (!stage.isReduction())
        return;
      StageInfo info(stage);
      std::optional<Weights> weights = findWeights(info, target);
      if (!weights)
        return;
      Value packed;
      if (DenseElementsAttr elements;
          matchPattern(weights->source, m_Constant(&elements)))
        packed = packConstant(*weights, elements);
      else if (Operation *loop = findInvariantLoop(stage, weights->source))
        packed = packBefore(*weights, loop);
      else
        return;
      readPacked(stage,
                 info.findProduct()->columnOperand.getDefiningOp<ReadOp>(),
                 *weights, packed);
      changed = true;
    });
    if (changed)
      eraseDeadCode(getOperation().front());
  }
};
} // namespace
