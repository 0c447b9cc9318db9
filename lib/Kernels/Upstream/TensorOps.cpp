//===- TensorOps.cpp - Upstream's tensor ops as linalg and slices ---------===//

#include "Dialect/Kernel/Extents.h"
#include "Kernels/Upstream/Upstream.h"
#include "Support/Emitter.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::topt;

static LogicalResult hoistConstant(arith::ConstantOp op) {
  if (!isa<TensorType>(op.getType()))
    return success();
  if (!isa<DenseElementsAttr>(op.getValue()))
    return op.emitOpError("must be dense");
  while (auto user = op->getParentOfType<linalg::LinalgOp>())
    op->moveBefore(user);
  return success();
}

/// A tensor of what `element` emits for the indices of each element. `sizes`
/// has one for each `?`.
static Value tabulate(Emitter &e, RankedTensorType type, ValueRange sizes,
                      function_ref<Value(const Scalars &)> element) {
  Value empty = tensor::EmptyOp::create(e, type, sizes);
  auto fill = [&](OpBuilder &, Location, ValueRange) {
    Scalars indices;
    for (int64_t loop : llvm::seq(type.getRank()))
      indices.push_back(e.wrap(linalg::IndexOp::create(e, loop)));
    linalg::YieldOp::create(e, element(indices));
  };
  SmallVector loops(type.getRank(), utils::IteratorType::parallel);
  return linalg::GenericOp::create(e, type, ValueRange(), empty,
                                   e.getMultiDimIdentityMap(type.getRank()),
                                   loops, fill)
      .getResult(0);
}

/// The same for a `body`, which it takes.
static Value tabulate(Emitter &e, RankedTensorType type, ValueRange sizes,
                      Block &body) {
  return tabulate(e, type, sizes, [&](const Scalars &indices) {
    Operation *yield = body.getTerminator();
    IRRewriter(e).inlineBlockBefore(&body, e.getBlock(), e.getBlock()->end(),
                                    toValues(indices));
    Value element = yield->getOperand(0);
    yield->erase();
    return element;
  });
}

static SmallVector<Value> getPaddedSizes(Emitter &e, tensor::PadOp pad) {
  SmallVector<Value> sizes;
  for (auto [dimension, low, high] :
       llvm::enumerate(pad.getMixedLowPad(), pad.getMixedHighPad())) {
    if (!pad.getType().isDynamicDim(dimension))
      continue;
    Scalar size = e.emit<tensor::DimOp>(pad.getSource(), dimension);
    for (OpFoldResult edge : {low, high})
      size =
          size + e.wrap(getValueOrCreateConstantIndexOp(e, e.getLoc(), edge));
    sizes.push_back(size);
  }
  return sizes;
}

static bool isEmpty(ShapedType type) {
  return llvm::is_contained(type.getShape(), 0);
}

/// The two must have equally many elements. `sizes` has one for each `?`.
static Value reshapeTo(Emitter &e, Value tensor, RankedTensorType type,
                       ValueRange sizes = {}) {
  auto whole = [](int64_t rank) {
    return SmallVector<ReassociationIndices>(
        rank > 0, llvm::to_vector<2>(llvm::seq(rank)));
  };
  int64_t rank = cast<ShapedType>(tensor.getType()).getRank();
  RankedTensorType flat = type.clone(
      type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic);
  if (rank == 0)
    tensor = tensor::ExpandShapeOp::create(e, type.clone(1), tensor, whole(0));
  else if (rank > 1)
    tensor = tensor::CollapseShapeOp::create(e, tensor, whole(rank));
  if (tensor.getType() != flat)
    tensor = tensor::CastOp::create(e, flat, tensor);
  if (type.getRank() == 0)
    return tensor::CollapseShapeOp::create(e, type, tensor, whole(0));
  if (type.getRank() == 1)
    return tensor;
  return tensor::ExpandShapeOp::create(
      e, type, tensor, whole(type.getRank()),
      getMixedValues(type.getShape(), sizes, e));
}

static Scalar readIndex(Emitter &e, Value list, Scalars where,
                        size_t position) {
  where.push_back(e.index(position));
  Scalar index = e.read(list, where);
  return index.getType().isIndex()
             ? index
             : e.emit<arith::IndexCastOp>(e.getIndexType(), index);
}

static Value lowerGather(Emitter &e, tensor::GatherOp op) {
  size_t batchRank = op.getIndices().getType().getRank() - 1;
  int64_t rank = op.getSource().getType().getRank();
  bool keepsOnes = op.getType().getRank() == int64_t(batchRank) + rank;
  return tabulate(e, op.getType(), {}, [&](ArrayRef<Scalar> rest) {
    Scalars where(rest.take_front(batchRank)), from(rank);
    rest = rest.drop_front(batchRank);
    for (auto [position, dimension] : llvm::enumerate(op.getGatherDims()))
      from[dimension] = readIndex(e, op.getIndices(), where, position);
    for (Scalar &index : from)
      if (!index)
        index = rest.consume_front();
      else if (keepsOnes)
        rest = rest.drop_front();
    return e.read(op.getSource(), from);
  });
}

/// For a slice whose strides are not constants.
static Value readStrided(Emitter &e, tensor::ExtractSliceOp op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  auto valueOf = [&](OpFoldResult given) {
    return e.wrap(getValueOrCreateConstantIndexOp(e, e.getLoc(), given));
  };
  return tabulate(e, op.getType(), op.getSizes(), [&](ArrayRef<Scalar> kept) {
    Scalars from;
    for (auto [dimension, offset, stride] :
         llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
      from.push_back(valueOf(offset));
      if (!dropped[dimension])
        from.back() = from.back() + kept.consume_front() * valueOf(stride);
    }
    return e.read(op.getSource(), from);
  });
}

static Value insertAt(Emitter &e, Value part, Value whole,
                      ArrayRef<OpFoldResult> offsets) {
  SmallVector<OpFoldResult> strides(offsets.size(), e.getIndexAttr(1));
  return tensor::InsertSliceOp::create(
      e, part, whole, offsets, tensor::getMixedSizes(e, e.getLoc(), part),
      strides);
}

/// A loop that inserts one slice after another.
static Value lowerScatter(Emitter &e, tensor::ScatterOp op) {
  if (op.getSource().getType().getNumElements() == 0)
    return op.getDest();
  SmallVector<int64_t> part(op.getType().getShape());
  for (int64_t dimension : op.getScatterDims())
    part[dimension] = 1;
  ArrayRef<int64_t> lists = op.getIndices().getType().getShape();
  int64_t count = ShapedType::getNumElements(lists.drop_back());
  int64_t length = ShapedType::getNumElements(part);
  Value corners =
      reshapeTo(e, op.getIndices(),
                op.getIndices().getType().clone({count, lists.back()}));
  Value flat = reshapeTo(e, op.getSource(), op.getType().clone(count * length));
  return e.fold(0, count, e.wrap(op.getDest()), [&](Scalar i, Scalar sofar) {
    SmallVector<OpFoldResult> offsets(part.size(), e.getIndexAttr(0));
    for (auto [position, dimension] : llvm::enumerate(op.getScatterDims()))
      offsets[dimension] = Value(readIndex(e, corners, {i}, position));
    OpFoldResult start = Value(i * length), size = e.getIndexAttr(length),
                 stride = e.getIndexAttr(1);
    Value slice = tensor::ExtractSliceOp::create(
        e, flat, ArrayRef(start), ArrayRef(size), ArrayRef(stride));
    return e.wrap(insertAt(e, reshapeTo(e, slice, op.getType().clone(part)),
                           sofar, offsets));
  });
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
  bool isStatic = llvm::none_of(op->getOperandTypes(), hasOpenSize) &&
                  llvm::none_of(op->getResultTypes(), hasOpenSize);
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
        return replaceWith(tabulate(e, generate.getType(),
                                    generate.getDynamicExtents(),
                                    generate.getBody().front()));
      })
      .Case([&](tensor::PadOp pad) {
        auto crops = [](int64_t edge) {
          return ShapedType::isStatic(edge) && edge < 0;
        };
        if (llvm::any_of(pad.getStaticLow(), crops) ||
            llvm::any_of(pad.getStaticHigh(), crops))
          return false;
        Value padding = tabulate(e, pad.getType(), getPaddedSizes(e, pad),
                                 pad.getRegion().front());
        return replaceWith(
            insertAt(e, pad.getSource(), padding, pad.getMixedLowPad()));
      })
      // The others may leave empty slices, whose offsets are out of range.
      .Case([&](tensor::InsertSliceOp slice) {
        return isEmpty(slice.getSourceType()) && replaceWith(slice.getDest());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        if (!getConstantIntValues(slice.getMixedStrides()))
          return replaceWith(readStrided(e, slice));
        return isEmpty(slice.getType()) &&
               replaceWith(
                   tensor::EmptyOp::create(e, slice.getType(), slice.getSizes())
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
        Value empty = tensor::EmptyOp::create(e, splat.getType(),
                                              splat.getDynamicSizes());
        return replaceWith(
            linalg::FillOp::create(e, splat.getInput(), empty).getResults());
      })
      .Case([&](tensor::ReshapeOp reshape) {
        auto type = cast<RankedTensorType>(reshape.getType());
        SmallVector<Value> sizes;
        for (size_t dimension : llvm::seq(type.getRank()))
          if (type.isDynamicDim(dimension))
            sizes.push_back(readIndex(e, reshape.getShape(), {}, dimension));
        return replaceWith(
            isEmpty(type) ? tensor::EmptyOp::create(e, type, sizes).getResult()
                          : reshapeTo(e, reshape.getSource(), type, sizes));
      })
      .Case([&](tensor::GatherOp gather) {
        return isStatic && replaceWith(lowerGather(e, gather));
      })
      .Case([&](tensor::ScatterOp scatter) {
        return isStatic && replaceWith(lowerScatter(e, scatter));
      })
      .Case([&](tensor::BitcastOp bits) {
        return replaceWith(
            arith::BitcastOp::create(e, bits.getType(), bits.getSource())
                .getResult());
      })
      // Poison would spread to the clamp of an index.
      .Case([&](ub::PoisonOp poison) {
        Type type = poison.getType();
        Value zero = e.constant(getElementTypeOrSelf(type), 0);
        return replaceWith(
            isa<TensorType>(type)
                ? tensor::SplatOp::create(e, zero, type).getResult()
                : zero);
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
        constant && failed(hoistConstant(constant)))
      return failure();

  RewritePatternSet patterns(function->getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
  return success();
}
