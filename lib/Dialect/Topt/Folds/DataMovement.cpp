//===- DataMovement.cpp - Folds of ops that move data ---------------------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Shapes.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::topt;

/// `value`, if it can stand for `result` as far as types go.
static OpFoldResult forward(Value value, Value result) {
  return value.getType() == result.getType() ? value : OpFoldResult();
}

static bool areDense(ArrayRef<Attribute> constants) {
  return llvm::all_of(constants, llvm::IsaAndPresentPred<DenseElementsAttr>);
}

static Attribute elementAt(Attribute constant, ArrayRef<int64_t> index) {
  auto dense = cast<DenseElementsAttr>(constant);
  Sizes strides = computeStrides(dense.getType().getShape());
  return dense.getValues<Attribute>()[linearize(index, strides)];
}

static Attribute makeZeros(Value like) {
  return DenseElementsAttr::get(scalarOf(elementOf(like)), zeroOf(like));
}

/// The value of `result`, whose elements all come from the constants `sources`,
/// if it is a splat or small. `pick` gives the element at an index.
static Attribute rearrange(Value result, ArrayRef<Attribute> sources,
                           function_ref<Attribute(Sizes index)> pick) {
  RankedTensorType type = typeOf(result);
  if (!areDense(sources) || !type.hasStaticShape() || countOf(result) == 0)
    return nullptr;
  Attribute splat = getSplatElement(sources[0]);
  if (splat && llvm::all_of(sources, [&](Attribute source) {
        return getSplatElement(source) == splat;
      }))
    return DenseElementsAttr::get(type, splat);
  if (countOf(result) > MaxFoldedElements)
    return nullptr;
  Sizes strides = computeStrides(type.getShape());
  SmallVector<Attribute> elements;
  for (int64_t position : llvm::seq(countOf(result)))
    elements.push_back(pick(delinearize(position, strides)));
  return DenseElementsAttr::get(type, elements);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

// Any other iota stays: it says more than its elements would.
OpFoldResult IotaOp::fold(FoldAdaptor) {
  if (shapeOf(*this)[getDimension()] != 1)
    return {};
  return rearrange(*this, makeZeros(*this), nullptr);
}

OpFoldResult DimensionSizeOp::fold(FoldAdaptor) {
  int64_t size = shapeOf(getOperand())[getDimension()];
  if (ShapedType::isDynamic(size))
    return {};
  return DenseElementsAttr::get(getType(), size);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  if (getOperand().getType() == getType() && countsFromZero(getDimensions()))
    return getOperand();
  auto operand = dyn_cast_if_present<DenseElementsAttr>(adaptor.getOperand());
  if (!operand || (!operand.isSplat() && operand.size() != countOf(*this)))
    return {};
  return rearrange(*this, operand, [&](Sizes index) {
    return elementAt(operand, entriesAt(index, getDimensions()));
  });
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (getOperand().getType() == getType())
    return getOperand();
  auto operand = dyn_cast_if_present<DenseElementsAttr>(adaptor.getOperand());
  if (!operand || (!operand.isSplat() && operand.size() > MaxFoldedElements))
    return {};
  return operand.reshape(getType());
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  if (countsFromZero(getPermutation()))
    return forward(getOperand(), *this);
  return rearrange(*this, adaptor.getOperand(), [&](Sizes index) {
    return elementAt(
        adaptor.getOperand(),
        entriesAt(index, invertPermutationVector(getPermutation())));
  });
}

OpFoldResult ReverseOp::fold(FoldAdaptor adaptor) {
  if (isAll(entriesAt(shapeOf(*this), getDimensions()), 1))
    return forward(getOperand(), *this);
  auto inner = getOperand().getDefiningOp<ReverseOp>();
  if (inner && inner.getDimensions() == getDimensions())
    return forward(inner.getOperand(), *this);
  return rearrange(*this, adaptor.getOperand(), [&](Sizes index) {
    for (int64_t d : getDimensions())
      index[d] = shapeOf(*this)[d] - 1 - index[d];
    return elementAt(adaptor.getOperand(), index);
  });
}

OpFoldResult ConcatenateOp::fold(FoldAdaptor adaptor) {
  int64_t d = getDimension();
  auto filled = llvm::filter_to_vector(
      getInputs(), [&](Value input) { return shapeOf(input)[d] != 0; });
  if (filled.size() == 1)
    return forward(filled[0], *this);
  return rearrange(*this, adaptor.getInputs(), [&](Sizes index) {
    size_t input = 0;
    for (; index[d] >= shapeOf(getInputs()[input])[d]; ++input)
      index[d] -= shapeOf(getInputs()[input])[d];
    return elementAt(adaptor.getInputs()[input], index);
  });
}

OpFoldResult PadOp::fold(FoldAdaptor adaptor) {
  if (isAll(getLow(), 0) && isAll(getHigh(), 0) && isAll(getInterior(), 0))
    return forward(getOperand(), *this);
  return rearrange(*this, adaptor.getOperands(), [&](Sizes index) {
    for (auto [i, low, interior, size] :
         llvm::zip(index, getLow(), getInterior(), shapeOf(getOperand()))) {
      if (i < low || (i - low) % (interior + 1) ||
          (i - low) / (interior + 1) >= size)
        return elementAt(adaptor.getPaddingValue(), {});
      i = (i - low) / (interior + 1);
    }
    return elementAt(adaptor.getOperand(), index);
  });
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (getType().hasStaticShape() && getOperand().getType() == getType())
    return getOperand();
  return rearrange(*this, adaptor.getOperand(), [&](Sizes index) {
    for (auto [i, start, stride] : llvm::zip(index, getStart(), getStride()))
      i = start + i * stride;
    return elementAt(adaptor.getOperand(), index);
  });
}

//===----------------------------------------------------------------------===//
// Dynamic slices
//===----------------------------------------------------------------------===//

OpFoldResult DynamicSliceOp::fold(FoldAdaptor adaptor) {
  if (!getType().hasStaticShape())
    return {};
  if (getOperand().getType() == getType())
    return getOperand();
  // With equal sizes, both ops clamp the same indices alike.
  auto update = getOperand().getDefiningOp<DynamicUpdateSliceOp>();
  if (update && llvm::equal(update.getStartIndices(), getStartIndices()))
    return forward(update.getUpdate(), *this);
  if (Attribute splat = getSplatElement(adaptor.getOperand()))
    return DenseElementsAttr::get(getType(), splat);
  return {};
}

OpFoldResult DynamicUpdateSliceOp::fold(FoldAdaptor adaptor) {
  if (!getType().hasStaticShape())
    return {};
  if (getUpdate().getType() == getType())
    return getUpdate();
  auto slice = getUpdate().getDefiningOp<DynamicSliceOp>();
  if (llvm::is_contained(shapeOf(getUpdate()), 0) ||
      (slice && slice.getOperand() == getOperand() &&
       llvm::equal(slice.getStartIndices(), getStartIndices())))
    return forward(getOperand(), *this);

  if (!areDense(adaptor.getOperands()))
    return {};
  auto pick = [&](Sizes index) {
    Sizes inner(index);
    for (auto [i, start, size, whole] :
         llvm::zip(inner, adaptor.getStartIndices(), shapeOf(getUpdate()),
                   shapeOf(*this))) {
      i -= std::clamp<int64_t>(*toInteger(getSplatElement(start)), 0,
                               whole - size);
      if (i < 0 || i >= size)
        return elementAt(adaptor.getOperand(), index);
    }
    return elementAt(adaptor.getUpdate(), inner);
  };
  return rearrange(*this, adaptor.getOperands().take_front(2), pick);
}

//===----------------------------------------------------------------------===//
// Bands and diagonals
//===----------------------------------------------------------------------===//

OpFoldResult BandPartOp::fold(FoldAdaptor adaptor) {
  auto inner = getInput().getDefiningOp<BandPartOp>();
  if (inner && inner.getNumLower() == getNumLower() &&
      inner.getNumUpper() == getNumUpper())
    return forward(inner, *this);

  std::optional lower = toInteger(getSplatElement(adaptor.getNumLower()));
  std::optional upper = toInteger(getSplatElement(adaptor.getNumUpper()));
  if (!lower || !upper)
    return {};
  auto keeps = [](int64_t bound, int64_t distance) {
    return bound < 0 || distance <= bound;
  };
  auto keepsAll = [&](int64_t bound, int64_t size) {
    return keeps(bound, ShapedType::isDynamic(size) ? INT64_MAX : size - 1);
  };
  ArrayRef<int64_t> matrix = shapeOf(*this).take_back(2);
  if (keepsAll(*lower, matrix[0]) && keepsAll(*upper, matrix[1]))
    return forward(getInput(), *this);

  if (!adaptor.getInput())
    return {};
  Attribute zeros = makeZeros(*this);
  return rearrange(*this, {adaptor.getInput(), zeros}, [&](Sizes index) {
    int64_t below = index.end()[-2] - index.back();
    return keeps(*lower, below) && keeps(*upper, -below)
               ? elementAt(adaptor.getInput(), index)
               : elementAt(zeros, {});
  });
}

OpFoldResult DiagOp::fold(FoldAdaptor adaptor) {
  if (!adaptor.getInput())
    return {};
  Attribute zeros = makeZeros(*this);
  return rearrange(*this, {adaptor.getInput(), zeros}, [&](Sizes index) {
    Sizes row(ArrayRef(index).take_front(rankOf(getInput())));
    Sizes column(ArrayRef(index).drop_front(row.size()));
    row.back() -= std::max<int64_t>(-getOffset(), 0);
    column.back() -= std::max<int64_t>(getOffset(), 0);
    return ArrayRef(row).drop_front(getBatchDims()) == ArrayRef(column)
               ? elementAt(adaptor.getInput(), row)
               : elementAt(zeros, {});
  });
}

OpFoldResult DiagPartOp::fold(FoldAdaptor adaptor) {
  auto inner = getInput().getDefiningOp<DiagOp>();
  if (inner && inner.getBatchDims() == getBatchDims() &&
      inner.getOffset() == getOffset())
    return forward(inner.getInput(), *this);
  return rearrange(*this, adaptor.getInput(), [&](Sizes index) {
    Sizes column(ArrayRef(index).drop_front(getBatchDims()));
    index.back() += std::max<int64_t>(-getOffset(), 0);
    column.back() += std::max<int64_t>(getOffset(), 0);
    index.append(column);
    return elementAt(adaptor.getInput(), index);
  });
}

/// Systems without rows have nothing to solve, and no pivot to be zero.
LogicalResult TridiagonalSolveOp::fold(FoldAdaptor,
                                       SmallVectorImpl<OpFoldResult> &results) {
  RankedTensorType info = getInfo().getType();
  if (shapeOf(getMain()).back() != 0 || !info.hasStaticShape() ||
      getRhs().getType() != getX().getType())
    return failure();
  results.push_back(getRhs());
  results.push_back(DenseElementsAttr::get(info, int32_t(0)));
  return success();
}
