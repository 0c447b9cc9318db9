//===- IndexingOps.cpp - Ops at indices known at run time -----------------===//

#include "Dialect/Topt/Checker.h"
#include "Dialect/Topt/Syntax.h"
#include "Dialect/Topt/Version.h"
#include "TensorOpt/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::topt;

static bool checkSliceSizes(const Checker &check, Value operand,
                            ArrayRef<int64_t> sizes) {
  return check.that(llvm::equal(sizes, shapeOf(operand), fitsIn),
                    "slice of sizes ", List{sizes}, " does not fit in shape ",
                    List{shapeOf(operand)});
}

LogicalResult DynamicSliceOp::infer(const Checker &check, Adaptor op,
                                    SmallVectorImpl<Type> &results) {
  if (!check.startIndices(op.getOperand(), op.getStartIndices()) ||
      !checkSliceSizes(check, op.getOperand(), op.getSliceSizes()))
    return failure();
  results.push_back(typeOf(op.getOperand()).clone(op.getSliceSizes()));
  return success();
}

LogicalResult DynamicUpdateSliceOp::infer(const Checker &check, Adaptor op,
                                          SmallVectorImpl<Type> &results) {
  Value operand = op.getOperand(), update = op.getUpdate();
  results.push_back(operand.getType());
  return success(
      check.startIndices(operand, op.getStartIndices()) &&
      check.sameElement("operand and update", {operand, update}) &&
      check.that(llvm::equal(shapeOf(update), shapeOf(operand), mayFitIn),
                 "update of shape ", List{shapeOf(update)},
                 " does not fit in shape ", List{shapeOf(operand)}));
}

namespace {
/// How gather and scatter relate an operand, its indices and the tensor of all
/// windows: gather's result, or scatter's updates.
struct Windows {
  struct NamedList {
    StringRef name;
    ArrayRef<int64_t> list;
  };

  Value operand, indices;
  NamedList window, collapsed, indexMap;
  ArrayRef<int64_t> operandBatching, indicesBatching;
  int64_t indexVectorDim;

  /// The dimensions of the operand along which a window extends.
  Sizes getKeptDims() const {
    return otherDimensions(rankOf(operand), collapsed.list, operandBatching);
  }
  /// The dimensions of the indices along which there are different windows.
  Sizes getPositionDims() const {
    return otherDimensions(rankOf(indices), indexVectorDim);
  }
  int64_t getRank() const {
    return window.list.size() + getPositionDims().size();
  }

  /// The shape of all windows, with the size of one left unknown.
  Sizes getShape() const {
    Sizes shape(getRank(), ShapedType::kDynamic);
    for (auto [d, from] : llvm::zip_equal(
             otherDimensions(shape.size(), window.list), getPositionDims()))
      shape[d] = shapeOf(indices)[from];
    return shape;
  }

  bool verify(const Checker &check) const {
    int64_t rank = rankOf(operand), indicesRank = rankOf(indices);
    if (!check.that(fitsIn(indexVectorDim, indicesRank),
                    "index_vector_dim must be from 0 to the rank of indices ",
                    List{shapeOf(indices)}, ", but is ", indexVectorDim))
      return false;
    int64_t vectorSize =
        indexVectorDim == indicesRank ? 1 : shapeOf(indices)[indexVectorDim];
    return check.dimensions("batching_dims", operandBatching, rank) &&
           check.increasing("batching_dims", operandBatching) &&
           check.dimensions("batching_dims", indicesBatching, indicesRank) &&
           check.that(!llvm::is_contained(indicesBatching, indexVectorDim),
                      "index_vector_dim must not be a batching dimension") &&
           check.paired("batching", operand, operandBatching, indices,
                        indicesBatching) &&
           check.dimensions(collapsed.name, collapsed.list, rank,
                            operandBatching) &&
           check.increasing(collapsed.name, collapsed.list) &&
           check.dimensions(indexMap.name, indexMap.list, rank,
                            operandBatching) &&
           (ShapedType::isDynamic(vectorSize) ||
            check.count(indexMap.name, indexMap.list.size(), vectorSize)) &&
           check.count(window.name, window.list.size(), getKeptDims().size()) &&
           check.dimensions(window.name, window.list, getRank()) &&
           check.increasing(window.name, window.list);
  }
};
} // namespace

template <typename Gather>
static Windows getGatheredWindows(Gather op) {
  return {op.getOperand(),
          op.getStartIndices(),
          {"offset_dims", op.getOffsetDims()},
          {"collapsed_slice_dims", op.getCollapsedSliceDims()},
          {"start_index_map", op.getStartIndexMap()},
          op.getOperandBatchingDims(),
          op.getStartIndicesBatchingDims(),
          op.getIndexVectorDim()};
}

LogicalResult GatherOp::infer(const Checker &check, Adaptor op,
                              SmallVectorImpl<Type> &results) {
  Windows windows = getGatheredWindows(op);
  ArrayRef<int64_t> sizes = op.getSliceSizes();
  if (!windows.verify(check) || !checkSliceSizes(check, op.getOperand(), sizes))
    return failure();

  Sizes shape = windows.getShape(), kept = windows.getKeptDims();
  for (auto [d, from] : llvm::zip_equal(op.getOffsetDims(), kept))
    shape[d] = sizes[from];
  bool mayBeEmpty = llvm::any_of(shape, [](int64_t n) { return n <= 0; });
  for (int64_t d : otherDimensions(sizes.size(), kept))
    if (sizes[d] > 1 || (sizes[d] == 0 && !mayBeEmpty))
      return check.fail("slice of sizes ", List{sizes},
                        " must have size 1 along dimension ", d,
                        ", which it loses");
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

LogicalResult DynamicGatherOp::verify() {
  Checker check(*this);
  Windows windows = getGatheredWindows(*this);
  if (!check.openResult(getResult(), getSizes()) ||
      !check.sameElement("operand and result", {getOperand(), getResult()}) ||
      !windows.verify(check))
    return failure();
  Sizes shape = windows.getShape();
  if (!mergeShape(shape, shapeOf(*this)))
    return check.fail("result must have shape ", List{shape},
                      ", but has shape ", List{shapeOf(*this)});
  Sizes box = entriesAt(shape, getOffsetDims());
  Sizes room = entriesAt(shapeOf(getOperand()), windows.getKeptDims());
  return success(check.that(llvm::equal(box, room, mayFitIn), "box of shape ",
                            List{box}, " does not fit in shape ", List{room}));
}

LogicalResult ScatterOp::infer(const Checker &check, Adaptor op,
                               SmallVectorImpl<Type> &results) {
  Sizes shape, updates;
  if (!check.that(op.getOperands().size() % 2 == 1,
                  "needs as many updates as inputs") ||
      !check.sameShape("inputs", op.getInputs(), shape) ||
      !check.sameShape("updates", op.getUpdates(), updates))
    return failure();
  Windows windows{
      op.getInputs()[0],
      op.getScatterIndices(),
      {"update_window_dims", op.getUpdateWindowDims()},
      {"inserted_window_dims", op.getInsertedWindowDims()},
      {"scatter_dims_to_operand_dims", op.getScatterDimsToOperandDims()},
      op.getInputBatchingDims(),
      op.getScatterIndicesBatchingDims(),
      op.getIndexVectorDim()};
  if (!windows.verify(check))
    return failure();

  Sizes expected = windows.getShape();
  if (!mergeShape(expected, updates))
    return check.fail("updates must have shape ", List{expected},
                      ", but have shape ", List{updates});
  for (auto [d, to] :
       llvm::zip_equal(op.getUpdateWindowDims(), windows.getKeptDims()))
    if (!mayFitIn(updates[d], shape[to]))
      return check.fail("dimension ", d, " of updates ", List{updates},
                        " does not fit in dimension ", to, " of inputs ",
                        List{shape});
  for (auto [input, update] : llvm::zip(op.getInputs(), op.getUpdates())) {
    if (!check.sameElement("an input and its update", {input, update}))
      return failure();
    results.push_back(typeOf(input).clone(shape));
  }
  return success();
}

LogicalResult ScatterOp::verifyRegions() {
  return success(
      Checker(*this).combiner("combiner", getCombiner(), getInputs()));
}

LogicalResult ScatterOp::readProperties(DialectBytecodeReader &reader,
                                        OperationState &state) {
  auto &p = state.getOrAddProperties<Properties>();
  return failure(
      failed(reader.readAttribute(p.index_vector_dim)) ||
      failed(reader.readOptionalAttribute(p.indices_are_sorted)) ||
      failed(reader.readOptionalAttribute(p.input_batching_dims)) ||
      failed(reader.readOptionalAttribute(p.inserted_window_dims)) ||
      failed(reader.readAttribute(p.scatter_dims_to_operand_dims)) ||
      failed(reader.readOptionalAttribute(p.scatter_indices_batching_dims)) ||
      failed(reader.readOptionalAttribute(p.unique_indices)) ||
      failed(reader.readOptionalAttribute(p.update_window_dims)) ||
      (getStoredVersion(reader) >= 2 &&
       failed(reader.readOptionalAttribute(p.whole_windows))));
}

void ScatterOp::writeProperties(DialectBytecodeWriter &writer) {
  const Properties &p = getProperties();
  writer.writeAttribute(p.index_vector_dim);
  writer.writeOptionalAttribute(p.indices_are_sorted);
  writer.writeOptionalAttribute(p.input_batching_dims);
  writer.writeOptionalAttribute(p.inserted_window_dims);
  writer.writeAttribute(p.scatter_dims_to_operand_dims);
  writer.writeOptionalAttribute(p.scatter_indices_batching_dims);
  writer.writeOptionalAttribute(p.unique_indices);
  writer.writeOptionalAttribute(p.update_window_dims);
  writer.writeOptionalAttribute(p.whole_windows);
}

#define GET_OP_CLASSES
#include "TensorOpt/Dialect/IndexingOps.cpp.inc"

void ToptDialect::registerIndexingOps() {
  addOperations<
#define GET_OP_LIST
#include "TensorOpt/Dialect/IndexingOps.cpp.inc"
      >();
}
