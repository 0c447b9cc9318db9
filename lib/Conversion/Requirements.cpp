//===- Requirements.cpp - What each op needs of open sizes ----------------===//
//
// A lowering that reads by index relies on these to stay inside its tensors.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Sizes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
namespace {

class Requirements {
public:
  explicit Requirements(Lowering &l) : l(l) {}

  void require(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<BitcastOp, CholeskyOp, ConcatenateOp, ConvolutionOp, DiagPartOp,
              DynamicPadOp, DynamicUpdateSliceOp, FftOp, RngBitGeneratorOp,
              ScatterOp, SelectAndScatterOp, SliceOp, TopKOp, TriangularSolveOp,
              TridiagonalSolveOp>([&](auto typed) { of(typed); })
        .Case<ReduceOp, ReduceWindowOp, ScanOp, SortOp>(
            [&](auto typed) { sameShape(typed.getInputs(), "inputs"); })
        .Case([&](DynamicSliceOp slice) {
          boxFits(slice.getSliceSizes(), slice.getOperand());
        })
        .Case([&](SizedSliceOp slice) {
          boxFits(l.resultSizes(slice), slice.getOperand(), slice.getStrides());
        })
        .Case<DynamicGatherOp, GatherOp>(
            [&](auto gather) { ofGather(gather); });
    if (getGivenSizes(op) || isa<DynamicPadOp, PadOp>(op))
      for (Value result : op->getResults())
        for (MixedSize size : l.resultSizes(result))
          if (size.isKnown() || !size.getOpen().getDefiningOp<tensor::DimOp>())
            l.requireAtMost(0, size, "would have the negative size {1}");
  }

private:
  void same(const MixedShape &lhs, const MixedShape &rhs, const Twine &what) {
    for (auto [left, right] : llvm::zip(lhs, rhs))
      l.requireEqual(left, right,
                     "needs " + what +
                         " to agree, but has the sizes {0} and {1}");
  }
  void sameShape(ValueRange tensors, const Twine &what) {
    for (Value tensor : tensors.drop_front())
      same(l.sizes(tensors[0]), l.sizes(tensor), "its " + what);
  }
  void square(Value matrices) {
    MixedShape shape = l.sizes(matrices);
    l.requireEqual(shape.end()[-2], shape.back(),
                   "needs square matrices, but has {0} rows and {1} columns");
  }
  void boxFits(const MixedShape &box, Value operand,
               ArrayRef<int64_t> strides = {}) {
    for (auto [d, size] : llvm::enumerate(box))
      if (size != 0)
        l.requireAtMost(
            size,
            divideUp(l.size(operand, d), strides.empty() ? 1 : strides[d]),
            "needs {0} elements along dimension " + Twine(d) +
                ", but there are {1}");
  }
  /// Of a gather or a scatter. `windows` is its result or its updates.
  void indicesFit(Value operand, Value indices, const MixedShape &windows,
                  ArrayRef<int64_t> windowDimensions, int64_t vectorDimension,
                  size_t vectorSize, ArrayRef<int64_t> operandBatching,
                  ArrayRef<int64_t> indicesBatching) {
    MixedShape shape = l.sizes(indices);
    same(pick(l.sizes(operand), operandBatching), pick(shape, indicesBatching),
         "its batching dimensions");
    if (vectorDimension < std::ssize(shape)) {
      l.requireEqual(shape[vectorDimension], vectorSize,
                     "needs index vectors of length {1}, but has {0}");
      shape.erase(shape.begin() + vectorDimension);
    }
    same(shape,
         pick(windows, otherDimensions(std::ssize(windows), windowDimensions)),
         "its indices and its windows");
  }

  template <typename Gather>
  void ofGather(Gather op) {
    Value operand = op.getOperand();
    MixedShape shape = l.resultSizes(op), box(Sizes(rankOf(operand), 0));
    indicesFit(operand, op.getStartIndices(), shape, op.getOffsetDims(),
               op.getIndexVectorDim(), op.getStartIndexMap().size(),
               op.getOperandBatchingDims(), op.getStartIndicesBatchingDims());
    for (auto [d, offset] : llvm::zip_equal(
             otherDimensions(rankOf(operand), op.getCollapsedSliceDims(),
                             op.getOperandBatchingDims()),
             op.getOffsetDims()))
      box[d] = shape[offset];
    boxFits(box, operand);
    for (int64_t d : op.getCollapsedSliceDims())
      l.require((l.index(l.size(operand, d)) > 0) |
                    eq(l.index(countElements(shape)), 0),
                "reads along dimension " + Twine(d) + ", which is empty", {});
  }

  void of(BitcastOp op) {
    if (int64_t rank = rankOf(op); rank < rankOf(op.getOperand()))
      l.requireEqual(l.size(op.getOperand(), rank),
                     widthOf(elementOf(op)) /
                         widthOf(elementOf(op.getOperand())),
                     "needs a last size of {1}, but has {0}");
  }
  void of(CholeskyOp op) { square(op.getA()); }
  void of(ConcatenateOp op) {
    Sizes others = otherDimensions(rankOf(op), op.getDimension());
    for (Value input : op.getInputs().drop_front())
      same(pick(l.sizes(op.getOperand(0)), others),
           pick(l.sizes(input), others), "the other dimensions of its inputs");
  }
  void of(ConvolutionOp op) {
    MixedShape input = pick(l.sizes(op.getLhs()), op.getInputDimensions());
    MixedShape kernel = pick(l.sizes(op.getRhs()), op.getKernelDimensions());
    l.requireEqual(input[1], kernel[1] * op.getFeatureGroupCount(),
                   "has {0} input features, but a kernel for {1}");
    auto divides = [&](MixedSize size, int64_t groups, StringRef what) {
      l.require(eq(l.index(size) % groups, 0),
                "cannot divide {0} " + what + " into {1} groups",
                {size, groups});
    };
    divides(input[0], op.getBatchGroupCount(), "batch entries");
    divides(kernel[0], op.getBatchGroupCount() * op.getFeatureGroupCount(),
            "output features");
  }
  void of(DiagPartOp op) {
    MixedShape shape = l.sizes(op.getInput());
    same(ArrayRef<MixedSize>(shape).drop_front(op.getBatchDims()),
         ArrayRef<MixedSize>(shape).drop_front(rankOf(op)),
         "the halves of its input");
  }
  void of(DynamicPadOp op) {
    for (Value interior : op.getInterior())
      l.requireAtMost(0, l.sizeFrom(interior),
                      "has the negative interior padding {1}");
  }
  void of(DynamicUpdateSliceOp op) {
    boxFits(l.sizes(op.getUpdate()), op.getOperand());
  }
  void of(FftOp op) {
    Sizes lengths(op.getLengths());
    if (op.getKind() == FftKind::IRFFT && lengths.back() > 0)
      lengths.back() = lengths.back() / 2 + 1;
    MixedShape shape = l.sizes(op.getOperand());
    same(ArrayRef<MixedSize>(shape).take_back(lengths.size()), lengths,
         "its operand and its lengths");
  }
  void of(RngBitGeneratorOp op) {
    MixedSize length = l.size(op.getState(), 0);
    l.require(eq(l.index(length), 2) | eq(l.index(length), 3),
              "needs a state of 2 or 3 elements, but has {0}", length);
  }
  void of(ScatterOp op) {
    sameShape(op.getInputs(), "inputs");
    sameShape(op.getUpdates(), "updates");
    Value input = op.getInputs()[0];
    MixedShape updates = l.sizes(op.getUpdates()[0]),
               box(Sizes(rankOf(input), 0));
    indicesFit(input, op.getScatterIndices(), updates, op.getUpdateWindowDims(),
               op.getIndexVectorDim(), op.getScatterDimsToOperandDims().size(),
               op.getInputBatchingDims(), op.getScatterIndicesBatchingDims());
    for (auto [d, from] : llvm::zip_equal(
             otherDimensions(rankOf(input), op.getInsertedWindowDims(),
                             op.getInputBatchingDims()),
             op.getUpdateWindowDims()))
      box[d] = updates[from];
    boxFits(box, input);
  }
  void of(SelectAndScatterOp op) {
    for (auto [d, window, stride, low, high] :
         llvm::enumerate(op.getWindowDimensions(), op.getWindowStrides(),
                         op.getPaddingLow(), op.getPaddingHigh())) {
      MixedSize room = l.size(op.getOperand(), d) + (low + high - window + 1);
      if (low + high - window + 1 < 0)
        room = MixedSize(maximum(l.index(room), 0));
      l.requireEqual(l.size(op.getSource(), d), divideUp(room, stride),
                     "needs a source of size {1} along dimension " + Twine(d) +
                         ", but has {0}");
    }
  }
  void of(SliceOp op) { boxFits(op.getLimit(), op.getOperand()); }
  void of(TopKOp op) {
    MixedSize length = l.sizes(op.getOperand()).back();
    l.requireAtMost(op.getK(), length, "cannot take {0} of {1} elements");
    l.requireAtMost(length, INT32_MAX, "cannot index {0} elements with an i32");
  }
  void of(TriangularSolveOp op) {
    square(op.getA());
    MixedShape b = l.sizes(op.getB());
    b.erase(b.end() - (op.getLeftSide() ? 1 : 2));
    same(l.sizes(op.getA()), b, "a and b");
  }
  void of(TridiagonalSolveOp op) {
    sameShape(op->getOperands(), "diagonals and right-hand sides");
  }

  Lowering &l;
};

} // namespace

void requireFittingSizes(Lowering &l, Operation *op) {
  Requirements(l).require(op);
}

} // namespace mlir::topt
