//===- FormDots.cpp - Narrow products, a word of terms at a time ----------===//

#include "Kernels/Rebuilder.h"
#include "Math/Integer.h"
#include "Math/Real.h"
#include "Target/CPU/Model.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUFORMDOTS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

namespace mlir::topt::cpu {

using kernel::StageOp;

namespace {

/// An operand of a product, before it is widened to 32 bits.
struct NarrowOperand {
  static std::optional<NarrowOperand> of(Value wide);
  bool hasBits(unsigned bits) const {
    return value.getType().getIntOrFloatBitWidth() == bits;
  }

  Value value;
  bool isUnsigned;
};

struct DotPlan {
  static std::optional<DotPlan> make(const StageInfo &stage,
                                     const CpuModel &target);

  NarrowOperand row, column;
  int64_t bits = 16;
  /// The instruction takes columns of the other signedness, so each is moved by
  /// 128. That adds a multiple of each row's sum, which is taken away again.
  bool flipsColumns = false;
  bool isOnMatrixUnit = false;
  /// The words of the last loop, with any of zeros that fill it up.
  int64_t words = 0;
};

class DotFormer {
public:
  DotFormer(const StageInfo &info, const DotPlan &plan);

  Value form();

private:
  /// At a `point` of the new loops.
  Scalar emitWord(const NarrowOperand &operand, Point point);
  Scalar emitRowWord(const Point &point);
  Scalar emitDot(Scalar row, Scalar column, bool areColumnsUnsigned,
                 bool isOnMatrixUnit = false);
  /// A stage over the `kept` parallel loops. It sums over the terms if it has
  /// an `init`.
  Value makeStage(LoopSet kept, Value init, Type element,
                  function_ref<Scalar(const Point &)> body);
  Scalar read(Value tensor, LoopSet kept, const Point &point);

  const StageInfo &info;
  const DotPlan &plan;
  StageOp stage;
  Rebuilder r;
  int64_t group = 32 / plan.bits;
  /// Those of the stage, with words for the last.
  Extents loops;
  LoopSet rowLoops;
  /// Null unless they are stored.
  Value rowWords;
};

} // namespace

std::optional<NarrowOperand> NarrowOperand::of(Value wide) {
  Operation *op = wide.getDefiningOp();
  if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op) ||
      wide.getType().getIntOrFloatBitWidth() != 32)
    return std::nullopt;
  NarrowOperand operand{op->getOperand(0), isa<arith::ExtUIOp>(op)};
  Type type = operand.value.getType();
  if (type.isBF16() || type.isInteger(8) ||
      (type.isInteger(16) && !operand.isUnsigned))
    return operand;
  return std::nullopt;
}

/// Whether it has rows and columns enough to fill a register tile there.
static bool suitsMatrixUnit(const StageInfo &stage, const CpuModel &target) {
  constexpr double kLeastSide = 8;
  Value init = cast<StageOp>(stage.getOp()).getInits()[0];
  return target.hasMatrixUnit &&
         stage.countPoints(stage.getProduct()->rows) >= kLeastSide &&
         static_cast<double>(stage.getShape().back()) >= kLeastSide &&
         (matchPattern(init, m_Zero()) || matchPattern(init, m_PosZeroFloat()));
}

std::optional<DotPlan> DotPlan::make(const StageInfo &stage,
                                     const CpuModel &target) {
  constexpr int64_t kLeastTerms = 16, kLeastInLastLoop = 3;
  const std::optional<Product> &product = stage.getProduct();
  if (!product || stage.sumsInOrder() || stage.isCompared() ||
      stage.getExtents().back().isOpen() ||
      stage.getLoops().back() < kLeastInLastLoop ||
      ShapedType::getNumElements(stage.getReduced()) < kLeastTerms ||
      (stage.getBoundedLoops() & ~stage.getParallelLoops()))
    return std::nullopt;
  auto row = NarrowOperand::of(product->rowOperand);
  auto column = NarrowOperand::of(product->columnOperand);
  if (!row || !column)
    return std::nullopt;
  DotPlan plan{*row, *column};
  bool isFloat = row->value.getType().isBF16();
  if (isFloat &&
      !(target.hasBF16Dot && marks::mayFlush.get(stage.getCombiners()[0].op)))
    return std::nullopt;
  if (target.hasByteDot && row->hasBits(8) && column->hasBits(8) &&
      stage.getBounds().empty())
    plan.bits = 8;
  else if (!isFloat && !target.isX86)
    return std::nullopt;

  plan.words = llvm::divideCeilSigned(stage.getLoops().back(), 32 / plan.bits);
  plan.isOnMatrixUnit =
      (isFloat || plan.bits == 8) && suitsMatrixUnit(stage, target);
  if (plan.isOnMatrixUnit)
    plan.words = llvm::alignTo(plan.words, CpuModel::kMatrixTerms);
  plan.flipsColumns =
      plan.bits == 8 && (row->isUnsigned == column->isUnsigned) == target.isX86;
  return plan;
}

DotFormer::DotFormer(const StageInfo &info, const DotPlan &plan)
    : info(info), plan(plan), stage(cast<StageOp>(info.getOp())), r(stage),
      loops(info.getExtents()),
      rowLoops(info.getLoopsOf(plan.row.value) & info.getParallelLoops()) {
  loops.back() = plan.words;
}

Scalar DotFormer::emitWord(const NarrowOperand &operand, Point point) {
  using enum scalar::Signedness;
  int64_t terms = info.getLoops().back();
  IndexExpr first = point.back() * group;
  // So that bound weights can stay bytes.
  bool widensLast =
      plan.bits == 16 && operand.hasBits(8) && !operand.isUnsigned;
  int64_t partBits = widensLast ? 8 : plan.bits;
  Type type = r.getIntegerType(group * partBits);
  Scalar word;
  for (int64_t i : llvm::seq(group)) {
    point.back() = first + i;
    auto emitPart = [&] {
      Scalar bits = scalar::toBits(
          r.evaluateOnly(operand.value, info.getBody(), point)[0]);
      bits = scalar::resize(bits, partBits,
                            operand.isUnsigned ? Unsigned : Signed);
      return scalar::resize(bits, group * partBits, Unsigned) << i * partBits;
    };
    Scalar part = (plan.words - 1) * group + i < terms
                      ? emitPart()
                      : r.choose(
                            r.materialize(point.back()) < terms, emitPart,
                            [&] { return r.constant(type, 0); });
    word = word ? word | part : part;
  }
  return widensLast ? r.emit<kernel::WidenBytesOp>(r.getI32Type(), word) : word;
}

Scalar DotFormer::emitRowWord(const Point &point) {
  return rowWords ? read(rowWords, rowLoops | loopBit(loops.size() - 1), point)
                  : emitWord(plan.row, point);
}

Scalar DotFormer::emitDot(Scalar row, Scalar column, bool areColumnsUnsigned,
                          bool isOnMatrixUnit) {
  bool areBytes = plan.bits == 8;
  return r.emit<kernel::DotOp>(stage.getInits()[0].getType(), row, column,
                               plan.bits, areBytes && plan.row.isUnsigned,
                               areBytes && areColumnsUnsigned, isOnMatrixUnit);
}

template <typename Vector>
static Vector keepLoops(const Vector &all, LoopSet kept) {
  Vector some;
  for (auto [loop, entry] : llvm::enumerate(all))
    if (kept & loopBit(loop))
      some.push_back(entry);
  return some;
}

Scalar DotFormer::read(Value tensor, LoopSet kept, const Point &point) {
  return r.wrap(
      kernel::ReadOp::create(r, getElementTypeOrSelf(tensor), tensor,
                             r.materialize(linearize(keepLoops(point, kept),
                                                     keepLoops(loops, kept)))));
}

Value DotFormer::makeStage(LoopSet kept, Value init, Type element,
                           function_ref<Scalar(const Point &)> body) {
  LoopSet terms = init ? ~info.getParallelLoops() : 0;
  Extents shape = keepLoops(loops, kept);
  Type type = kept == info.getParallelLoops() ? stage.getResult(0).getType()
                                              : getTensorType(shape, element);
  OpBuilder::InsertionGuard guard(r);
  auto made = StageOp::create(r, type, shape, keepLoops(loops, terms),
                              init ? ValueRange(init) : ValueRange());
  r.setInsertionPointToStart(made.getBody());
  Point own = r.declareLoops(made.getIndices(), made.getLoops());
  Point point(loops.size());
  const IndexExpr *next = own.begin();
  for (auto [loop, index] : llvm::enumerate(point))
    if ((kept | terms) & loopBit(loop))
      index = *next++;
  Scalar value = body(point);
  if (init)
    value = r.wrap(made.getAccumulators()[0]) + value;
  kernel::YieldOp::create(r, Value(value));
  return made.getResult(0);
}

Value DotFormer::form() {
  Type element = stage.getInits()[0].getType(), i32 = r.getI32Type();
  // Each block of columns would make them again. Those of a convolution would
  // be many times its input, and those of a band are mostly not needed.
  if (info.getReduced().size() == 1 && info.getBounds().empty())
    rowWords =
        makeStage(rowLoops | loopBit(loops.size() - 1), {}, i32,
                  [&](const Point &at) { return emitWord(plan.row, at); });
  Value rowSums;
  if (plan.flipsColumns)
    rowSums =
        makeStage(rowLoops, r.constant(i32, 0), i32, [&](const Point &at) {
          Scalar row = emitRowWord(at);
          return emitDot(row, r.constant(i32, 0x01010101), false);
        });

  LoopSet all = info.getParallelLoops();
  Value sums =
      makeStage(all, stage.getInits()[0], element, [&](const Point &at) {
        r.copyBounds(info.getBody(), at);
        Scalar row = emitRowWord(at), column = emitWord(plan.column, at);
        if (plan.flipsColumns)
          column = column ^ static_cast<int32_t>(0x80808080);
        return emitDot(row, column, plan.column.isUnsigned != plan.flipsColumns,
                       plan.isOnMatrixUnit);
      });
  if (!plan.flipsColumns)
    return sums;
  return makeStage(all, {}, i32, [&](const Point &at) {
    Scalar sum = read(sums, all, at);
    return sum +
           read(rowSums, rowLoops, at) * (plan.column.isUnsigned ? 128 : -128);
  });
}

namespace {
struct FormDots : topt::impl::CpuFormDotsBase<FormDots> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    target.hasByteDot = hasByteDot;
    target.hasBF16Dot = hasBF16Dot;
    target.hasMatrixUnit = hasMatrixUnit;
    bool changed = false;
    getOperation().walk([&](StageOp stage) {
      if (!stage.isReduction())
        return;
      StageInfo info(stage);
      if (std::optional<DotPlan> plan = DotPlan::make(info, target)) {
        Value result = DotFormer(info, *plan).form();
        stage.getResult(0).replaceAllUsesWith(result);
        stage.erase();
        changed = true;
      }
    });
    if (changed)
      eraseDeadCode(getOperation().front());
  }
};
} // namespace

} // namespace mlir::topt::cpu
