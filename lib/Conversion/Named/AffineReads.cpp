//===- AffineReads.cpp - From tensor.extract to indexing maps -------------===//

#include "Conversion/Named/Named.h"
#include "Dialect/Kernel/IndexExpr.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::named {
namespace {

class AffineReads {
public:
  explicit AffineReads(linalg::GenericOp generic)
      : generic(generic), b(generic.getLoc(), generic),
        extents(generic.getStaticLoopRanges()) {}

  void run() {
    if (llvm::is_contained(extents, 0))
      return;
    generic.getBody()->walk([&](Operation *op) {
      if (auto loop = dyn_cast<linalg::IndexOp>(op)) {
        int64_t extent = extents[loop.getDim()];
        algebra.declare(loop, ShapedType::isStatic(extent)
                                  ? Interval::below(extent)
                                  : Interval{.low = 0});
      } else if (auto read = dyn_cast<tensor::ExtractOp>(op)) {
        tryToReplace(read);
      } else {
        algebra.follow(op);
      }
    });
    eraseDeadCode(*generic.getBody());
  }

private:
  /// Null unless it is a sum of multiples of loops.
  AffineExpr toAffine(const IndexExpr &index) {
    AffineExpr sum = b.getAffineConstantExpr(index.getOffset().getKnown());
    for (const auto &[atom, factor] : index.getTerms()) {
      Value value = algebra.getAtom(atom).value;
      auto loop = value ? value.getDefiningOp<linalg::IndexOp>() : nullptr;
      if (!loop)
        return {};
      sum = sum + b.getAffineDimExpr(loop.getDim()) * factor.getKnown();
    }
    return sum;
  }

  /// Looks through inits, so that equal sizes are more often one value.
  OpFoldResult getSize(Value tensor, int64_t d) {
    while (auto maker = tensor.getDefiningOp<DestinationStyleOpInterface>())
      tensor = maker.getTiedOpOperand(cast<OpResult>(tensor))->get();
    if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
      return empty.getMixedSizes()[d];
    return tensor::getMixedSize(b, b.getLoc(), tensor, d);
  }

  OpFoldResult getExtent(unsigned loop) {
    SmallVector<std::pair<Value, unsigned>> spanned;
    generic.mapIterationSpaceDimToAllOperandDims(loop, spanned);
    return getSize(spanned.back().first, spanned.back().second);
  }

  bool isSizeOf(OpFoldResult extent, Value tensor, int64_t d) {
    if (std::optional<int64_t> known = getConstantIntValue(extent))
      return known == shapeOf(tensor)[d];
    auto size = cast<Value>(extent).getDefiningOp<tensor::DimOp>();
    return (size && size.getSource() == tensor &&
            size.getConstantIndex() == d) ||
           extent == getSize(tensor, d);
  }

  void tryToReplace(tensor::ExtractOp read) {
    Value tensor = read.getTensor();
    if (generic.getRegion().isAncestor(tensor.getParentRegion()))
      return;
    // An input is read at every point, even if the branch is not taken.
    bool isAlwaysRead = read->getParentOp() == generic;
    SmallVector<AffineExpr> indices;
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(b, b.getLoc(), tensor);
    bool isPart = false;
    for (auto [d, size] : llvm::enumerate(shapeOf(tensor))) {
      IndexExpr index = algebra.of(read.getIndices()[d]);
      if (!indices.emplace_back(toAffine(index)))
        return;
      // Linalg wants a dimension that a loop indexes to be as long as the loop.
      if (auto loop = dyn_cast<AffineDimExpr>(indices.back())) {
        OpFoldResult extent = getExtent(loop.getPosition());
        if (isSizeOf(extent, tensor, int64_t(d)))
          continue;
        sizes[d] = extent;
        isPart = true;
      }
      Interval range = algebra.getRange(index);
      if (ShapedType::isStatic(size) && range.isBounded()
              ? !range.isWithin(Interval::below(size))
              : !isAlwaysRead)
        return;
    }
    if (isPart)
      tensor = tensor::ExtractSliceOp::create(
          b, tensor, SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(0)),
          sizes, SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
    read.replaceAllUsesWith(addInput(
        tensor, AffineMap::get(extents.size(), 0, indices, b.getContext())));
  }

  Value addInput(Value tensor, AffineMap map) {
    int64_t position = generic.getNumDpsInputs();
    generic.setIndexingMapsAttr(b.getAffineMapArrayAttr(
        insertAt(generic.getIndexingMapsArray(), position, map)));
    generic.getInputsMutable().append(tensor);
    return generic.getBody()->insertArgument(position, elementOf(tensor),
                                             b.getLoc());
  }

  linalg::GenericOp generic;
  ImplicitLocOpBuilder b;
  SmallVector<int64_t> extents;
  IndexAlgebra algebra;
};

} // namespace

void readThroughMaps(linalg::GenericOp generic) { AffineReads(generic).run(); }

} // namespace mlir::topt::named
