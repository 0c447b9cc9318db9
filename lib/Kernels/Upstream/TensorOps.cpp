//===- TensorOps.cpp - Upstream's tensor ops as linalg and slices ---------===//

#include "Kernels/Upstream/Upstream.h"
#include "Support/Emitter.h"
#include "Support/Types.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

/// Null, after an error, if the elements cannot be had.
static DenseElementsAttr toDense(arith::ConstantOp op, ElementsAttr elements) {
  ShapedType type = elements.getShapedType();
  if (auto sparse = dyn_cast<SparseElementsAttr>(elements))
    return DenseElementsAttr::get(
        type, llvm::to_vector(sparse.getValues<Attribute>()));
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!resource) {
    op.emitOpError("must be dense, sparse or a dense_resource");
    return {};
  }
  ArrayRef<char> bytes = resource.getData();
  int64_t needed = type.getNumElements() * getElementBytes(type);
  if (std::ssize(bytes) != needed) {
    op.emitOpError("needs ")
        << needed << " bytes, but the resource '"
        << resource.getRawHandle().getKey() << "' has " << bytes.size();
    return {};
  }
  return type.getElementType().isInteger(1)
             ? DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)))
             : DenseElementsAttr::getFromRawBuffer(type, bytes);
}

static LogicalResult normalizeConstant(arith::ConstantOp op) {
  auto elements = dyn_cast<ElementsAttr>(op.getValue());
  if (!elements)
    return success();
  while (auto user = op->getParentOfType<linalg::LinalgOp>())
    op->moveBefore(user);
  if (isa<DenseElementsAttr>(elements))
    return success();
  DenseElementsAttr dense = toDense(op, elements);
  if (dense)
    op.setValueAttr(dense);
  return success(bool(dense));
}

/// A tensor of what `body`, which it takes, yields for the indices of each
/// element.
static Value tabulate(Emitter &e, RankedTensorType type, Block &body) {
  Value empty = tensor::EmptyOp::create(e, type, ValueRange());
  auto fill = [&](OpBuilder &b, Location loc, ValueRange) {
    SmallVector<Value> indices;
    for (int64_t loop : llvm::seq(type.getRank()))
      indices.push_back(linalg::IndexOp::create(b, loc, loop));
    Operation *yield = body.getTerminator();
    IRRewriter(b).inlineBlockBefore(&body, b.getBlock(), b.getBlock()->end(),
                                    indices);
    linalg::YieldOp::create(b, loc, yield->getOperands());
    yield->erase();
  };
  SmallVector loops(type.getRank(), utils::IteratorType::parallel);
  return linalg::GenericOp::create(e, type, ValueRange(), empty,
                                   e.getMultiDimIdentityMap(type.getRank()),
                                   loops, fill)
      .getResult(0);
}

static Value insertAt(Emitter &e, Value part, Value whole,
                      ArrayRef<OpFoldResult> offsets) {
  SmallVector<OpFoldResult> strides(offsets.size(), e.getIndexAttr(1));
  return tensor::InsertSliceOp::create(
      e, part, whole, offsets, tensor::getMixedSizes(e, e.getLoc(), part),
      strides);
}

/// Gives whether it has replaced `op`.
static bool decompose(Operation *op) {
  Emitter e(op->getLoc(), op);
  IRRewriter rewriter(e);
  auto replaceWith = [&](ValueRange values) {
    rewriter.replaceOp(op, values);
    return true;
  };
  auto replaceWithParts = [&](auto whole) {
    FailureOr<SmallVector<Value>> results = whole.decomposeOperation(e);
    return succeeded(results) && replaceWith(*results);
  };
  // Upstream's decompositions need known tiles, and a zero of arith's.
  auto isPlain = [](auto pack) {
    return pack.getInnerTiles().empty() &&
           !isa<ComplexType>(getElementTypeOrSelf(pack.getSource()));
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](linalg::SoftmaxOp softmax) {
        return isa<FloatType>(getElementTypeOrSelf(softmax.getInput())) &&
               replaceWithParts(softmax);
      })
      .Case<tensor::ConcatOp>(replaceWithParts)
      .Case([&](linalg::PackOp pack) {
        return isPlain(pack) &&
               succeeded(linalg::lowerPack(
                   rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false));
      })
      .Case([&](linalg::UnPackOp unpack) {
        return isPlain(unpack) &&
               succeeded(linalg::lowerUnPack(
                   rewriter, unpack, /*lowerUnpadLikeWithExtractSlice=*/false));
      })
      .Case([&](tensor::GenerateOp generate) {
        return replaceWith(
            tabulate(e, generate.getType(), generate.getBody().front()));
      })
      .Case([&](tensor::PadOp pad) {
        auto crops = [](int64_t edge) {
          return ShapedType::isStatic(edge) && edge < 0;
        };
        if (llvm::any_of(pad.getStaticLow(), crops) ||
            llvm::any_of(pad.getStaticHigh(), crops))
          return false;
        Value padding = tabulate(e, pad.getType(), pad.getRegion().front());
        return replaceWith(
            insertAt(e, pad.getSource(), padding, pad.getMixedLowPad()));
      })
      // The others may leave empty slices, whose offsets are out of range.
      .Case([&](tensor::InsertSliceOp slice) {
        return slice.getSourceType().getNumElements() == 0 &&
               replaceWith(slice.getDest());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        return slice.getType().getNumElements() == 0 &&
               replaceWith(
                   tensor::EmptyOp::create(e, slice.getType(), ValueRange())
                       .getResult());
      })
      .Case([&](tensor::InsertOp insert) {
        SmallVector<int64_t> ones(insert.getIndices().size(), 1);
        Value element = tensor::FromElementsOp::create(
            e, insert.getType().clone(ones), insert.getScalar());
        return replaceWith(insertAt(e, element, insert.getDest(),
                                    getAsOpFoldResult(insert.getIndices())));
      })
      .Case([&](tensor::SplatOp splat) {
        Value empty = tensor::EmptyOp::create(e, splat.getType(), ValueRange());
        return replaceWith(
            linalg::FillOp::create(e, splat.getInput(), empty).getResults());
      })
      .Case<tensor::CastOp, tensor::DimOp, tensor::RankOp>([&](Operation *) {
        SmallVector<Value> folded;
        return succeeded(e.tryFold(op, folded)) && !folded.empty() &&
               replaceWith(folded);
      })
      .Case([&](scf::ExecuteRegionOp scope) {
        if (!scope.getRegion().hasOneBlock())
          return false;
        Operation *yield = scope.getRegion().front().getTerminator();
        rewriter.inlineBlockBefore(yield->getBlock(), op);
        replaceWith(yield->getOperands());
        yield->erase();
        return true;
      })
      .Default(false);
}

LogicalResult upstream::decomposeTensorOps(Operation *function) {
  // A pack leaves a pad, for the next round.
  for (bool changed = true; std::exchange(changed, false);) {
    SmallVector<Operation *> ops = findOps(function);
    // From the inside out, since an op takes those that it holds with it.
    for (Operation *op : llvm::reverse(ops))
      changed |= decompose(op);
  }

  for (Operation *op : findOps(function))
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && failed(normalizeConstant(constant)))
      return failure();

  RewritePatternSet patterns(function->getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
  return success();
}
