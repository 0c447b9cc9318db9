//===- TensorFlow.cpp - TensorFlow's names --------------------------------===//

#include "Import/Handlers/Builtins.h"

using namespace mlir;
using namespace mlir::topt;

/// Replaces the op with an `Op` of the inferred type: TensorFlow often declares
/// an unranked one.
template <typename Op>
static LogicalResult becomeInferred(ForeignOp &op) {
  typename Op::Properties defaults;
  op.types.clear();
  OperationName name(Op::getOperationName(), op.b.getContext());
  name.initOpProperties(&defaults, nullptr);
  if (failed(Op::inferReturnTypes(op.b.getContext(), op.loc, op.operands,
                                  op.b.getDictionaryAttr({}), &defaults, {},
                                  op.types)))
    return failure();
  return op.become<Op>();
}

template <typename Op, size_t NumOperands>
static LogicalResult importRenamed(ForeignOp &op) {
  return op.hasArity(NumOperands, 1) ? becomeInferred<Op>(op) : failure();
}

/// The diagonals are one `[..., 3, n]` tensor: upper, main, lower.
static LogicalResult importTridiagonalSolve(ForeignOp &op) {
  if (!op.hasArity(2, 1))
    return failure();
  Value diagonals = op.operands[0], rhs = op.operands[1];
  int64_t rows = rankOf(diagonals) - 2;
  if (!op.require(rows >= 0 && shapeOf(diagonals)[rows] == 3,
                  "needs diagonals of shape [..., 3, n]") ||
      !op.require(!op.flag("perturb_singular"),
                  "is not supported with 'perturb_singular'"))
    return failure();
  op.operands = {op.take(diagonals, rows, 2), op.take(diagonals, rows, 1),
                 op.take(diagonals, rows, 0), rhs};
  op.types = {rhs.getType(),
              RankedTensorType::get(shapeOf(diagonals).drop_back(2),
                                    op.b.getI32Type())};
  op.setFlag("no_pivoting", !op.flag("partial_pivoting", true));
  return op.replace(
      op.create(TridiagonalSolveOp::getOperationName())->getResult(0));
}

/// A size of -1 reaches to the end of its dimension.
static LogicalResult importSlice(ForeignOp &op) {
  if (!op.hasArity(3, 1))
    return failure();
  Value input = op.operands[0], begin = op.operands[1];
  int64_t rank = rankOf(input);
  auto declared = cast<TensorType>(op.types[0]);
  std::optional<Integers> start = getConstantIntegers(begin);
  Integers sizes = declared.hasStaticShape() &&
                           (!start || !getConstantIntegers(op.operands[2]))
                       ? Integers(declared.getShape())
                       : op.popConstant("size");
  if (!op.require(shapeOf(begin) == ArrayRef(rank) && std::ssize(sizes) == rank,
                  "needs a begin and a size for each dimension"))
    return failure();

  Integers limit;
  for (auto [i, size, whole] : llvm::enumerate(sizes, shapeOf(input))) {
    int64_t first = start ? (*start)[i] : 0;
    if (size == -1 && start && first >= 0)
      size = whole - first;
    if (!op.require(first >= 0 && size >= 0 && size <= whole - first,
                    "cannot take " + Twine(size) + " elements from " +
                        Twine(first) + " on, of the " + Twine(whole) +
                        " in dimension " + Twine(i)))
      return failure();
    limit.push_back(first + size);
  }
  if (!start)
    return op.replace(op.dynamicSlice(input, begin, sizes));
  return op.replace(SliceOp::create(op.b, op.loc, typeOf(input).clone(sizes),
                                    input, *start, limit, Integers(rank, 1))
                        .getResult());
}

void Builtins::addTensorFlow() {
  ops["tf.Ceil"] = takingOpenSizes(importRenamed<CeilOp, 1>);
  ops["tf.Diag"] = takingOpenSizes(importRenamed<DiagOp, 1>);
  ops["tf.DiagPart"] = takingOpenSizes(importRenamed<DiagPartOp, 1>);
  ops["tf.Floor"] = takingOpenSizes(importRenamed<FloorOp, 1>);
  ops["tf.Identity"] = takingOpenSizes(importIdentity);
  ops["tf.MatrixBandPart"] = takingOpenSizes(importRenamed<BandPartOp, 3>);
  ops["tf.Slice"] = {Needs::Constants, importSlice};
  ops["tf.TridiagonalSolve"] = takingOpenSizes(importTridiagonalSolve);
}
