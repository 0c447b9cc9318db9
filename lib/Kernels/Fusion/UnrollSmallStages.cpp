//===- UnrollSmallStages.cpp - Short reductions and tiny tensors ----------===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Contraction.h"
#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_UNROLLSMALLSTAGES
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::ProcedureOp;
using kernel::StageOp;

/// Up to this many elements are faster as scalars than as a vector in memory.
constexpr int64_t kTinyElements = 4;
/// So are this many sums, or elements that come from scalars or are put
/// together from parts: a vector cannot be loaded straight after such stores.
constexpr int64_t kAssembledElements = 8;
/// And this many of the latter, if each takes only a few operations.
constexpr int64_t kCheapElements = 16;
constexpr double kCheapCost = 5;
/// Unrolling may make a body this long.
constexpr double kMostUnrolledOps = 256;

static void forEachPoint(ArrayRef<int64_t> shape,
                         function_ref<void(const Point &)> visit) {
  SmallVector<int64_t> strides = computeSuffixProduct(shape);
  for (int64_t position : llvm::seq(ShapedType::getNumElements(shape)))
    visit(llvm::to_vector_of<IndexExpr, 4>(delinearize(position, strides)));
}

/// The elements of the results of `stage` at `point`, with no loop.
static Scalars unrollAt(Rebuilder &r, StageOp stage, const Point &point) {
  Scalars elements = r.wrapAll(stage.getInits());
  forEachPoint(getUsual(stage.getReduced()), [&](const Point &term) {
    Point whole = point;
    whole.append(term);
    elements = r.evaluate(*stage.getBody(), whole, elements);
  });
  return elements;
}

static bool isTiny(const StageInfo &info) {
  int64_t elements = ShapedType::getNumElements(info.getShape());
  bool isAssembled = llvm::any_of(info.getAccesses(), [](const Access &access) {
    auto scalars =
        stripReshapes(access.source).getDefiningOp<tensor::FromElementsOp>();
    return access.isConditional || (scalars && scalars.getNumOperands() > 1);
  });
  int64_t most = kTinyElements;
  if (isAssembled && info.getArithmeticCost() <= kCheapCost)
    most = kCheapElements;
  else if (isAssembled || !info.getReduced().empty())
    most = kAssembledElements;
  return !info.isOpen() && elements > 0 && elements <= most &&
         info.countPoints() <= 4 * kAssembledElements &&
         (info.countPoints() == 1 ||
          info.countPoints() * static_cast<double>(info.getOpCount()) <=
              kMostUnrolledOps);
}

static bool isShortReduction(const StageInfo &info) {
  // A window of three by three; a product of that depth has better code.
  int64_t most = info.getProduct() ? 4 : 9;
  int64_t terms = ShapedType::getNumElements(info.getReduced());
  return info.getOp()->getNumResults() == 1 && info.getBounds().empty() &&
         !isOpen(info.getReducedExtents()) && terms <= most &&
         static_cast<double>(terms * info.getOpCount()) <= kMostUnrolledOps;
}

static SmallVector<Value> toScalars(StageOp stage) {
  Rebuilder r(stage);
  SmallVector<SmallVector<Value>> elements(stage.getNumResults());
  forEachPoint(getUsual(stage.getShape()), [&](const Point &point) {
    for (auto [all, element] : llvm::zip(elements, unrollAt(r, stage, point)))
      all.push_back(element);
  });
  SmallVector<Value> results;
  for (auto [type, all] : llvm::zip(stage.getResultTypes(), elements))
    results.push_back(
        tensor::FromElementsOp::create(r, stage.getLoc(), type, all));
  return results;
}

static SmallVector<Value> toMap(StageOp stage) {
  Rebuilder r(stage);
  auto map = StageOp::create(r, stage.getResultTypes(), stage.getShape());
  r.setInsertionPointToStart(map.getBody());
  Point point = r.declareLoops(map.getIndices(), map.getShape());
  kernel::YieldOp::create(r, toValues(unrollAt(r, stage, point)));
  return map.getResults();
}

static SmallVector<Value> toOneInstance(ProcedureOp procedure) {
  Rebuilder r(procedure);
  auto single =
      ProcedureOp::create(r, ArrayRef<int64_t>(), procedure.getInits());
  r.setInsertionPointToStart(single.getBody());
  forEachPoint(procedure.getDomain(), [&](const Point &point) {
    r.evaluate(*procedure.getBody(), point, r.wrapAll(single.getOutputs()));
  });
  return single.getResults();
}

/// What replaces the results of `op`, or nothing.
static SmallVector<Value> unroll(Operation *op, bool hasFma) {
  auto stage = dyn_cast<StageOp>(op);
  auto procedure = dyn_cast<ProcedureOp>(op);
  if (!stage && !procedure)
    return {};
  int64_t elements =
      multiplyAll(stage ? stage.getShape() : procedure.getLoops()).getUsual();
  bool isReduction = stage && stage.isReduction();
  if (elements > kCheapElements && !isReduction)
    return {};
  StageInfo info(op);
  bool isScalarized = isTiny(info);
  if (procedure)
    return isScalarized && elements > 1 &&
                   procedure.getOps<scf::ForOp>().empty()
               ? toOneInstance(procedure)
               : SmallVector<Value>();
  if (!isScalarized && !(isReduction && isShortReduction(info)))
    return {};
  // Unlike the reduction, what it becomes may be copied.
  stage.walk([&](Operation *sum) { settleContraction(sum, hasFma); });
  return isScalarized ? toScalars(stage) : toMap(stage);
}

namespace {
/// Replaces some of the tensors that a loop carries by their elements.
class CarryExpander {
public:
  CarryExpander(Operation *loop, llvm::BitVector expanded)
      : e(loop->getLoc(), loop), loop(loop), expanded(std::move(expanded)) {}

  void run() {
    SmallVector<Value> operands = expand(loop);
    unsigned carries = expanded.size();
    OperationState state(loop->getLoc(), loop->getName());
    state.addOperands(operands);
    state.addTypes(ValueRange(operands)
                       .drop_front(loop->getNumOperands() - carries)
                       .getTypes());
    state.addAttributes(loop->getAttrs());
    for (Region &region : loop->getRegions()) {
      Block &block = region.front();
      block.getTerminator()->setOperands(expand(block.getTerminator()));
      unsigned count = block.getNumArguments();
      for (Type type : state.types)
        block.addArgument(type, loop->getLoc());
      e.setInsertionPointToStart(&block);
      assemble(block.getArguments().slice(count - carries, carries),
               block.getArguments().drop_front(count));
      block.eraseArguments(count - carries, carries);
      state.addRegion()->takeBody(region);
    }
    e.setInsertionPoint(loop);
    assemble(loop->getResults(), e.OpBuilder::create(state)->getResults());
    loop->erase();
  }

private:
  /// The operands of `op`, whose last ones are the carries.
  SmallVector<Value> expand(Operation *op) {
    e.setInsertionPoint(op);
    SmallVector<Value> values(op->getOperands().drop_back(expanded.size()));
    for (auto [i, carry] :
         llvm::enumerate(op->getOperands().take_back(expanded.size()))) {
      if (!expanded[i]) {
        values.push_back(carry);
        continue;
      }
      Value tensor = carry;
      forEachPoint(cast<ShapedType>(carry.getType()).getShape(),
                   [&](const Point &point) {
                     Scalars indices;
                     for (const IndexExpr &index : point)
                       indices.push_back(e.index(index.getOffset().getKnown()));
                     values.push_back(e.read(tensor, indices));
                   });
    }
    return values;
  }

  void assemble(ValueRange carries, ValueRange values) {
    for (auto [i, carry] : llvm::enumerate(carries)) {
      int64_t count =
          expanded[i] ? cast<ShapedType>(carry.getType()).getNumElements() : 1;
      Value(carry).replaceAllUsesWith(
          expanded[i] ? tensor::FromElementsOp::create(e, carry.getType(),
                                                       values.take_front(count))
                      : values.front());
      values = values.drop_front(count);
    }
  }

  Emitter e;
  Operation *loop;
  llvm::BitVector expanded;
};
} // namespace

static void carryScalars(Operation *loop) {
  OperandRange next =
      loop->getRegions().back().front().getTerminator()->getOperands();
  if (!llvm::equal(next.getTypes(), loop->getResultTypes()))
    return;
  llvm::BitVector expanded;
  for (Value value : next)
    expanded.push_back(
        !hasOpenSize(value.getType()) &&
        stripReshapes(value).getDefiningOp<tensor::FromElementsOp>());
  if (expanded.any())
    CarryExpander(loop, std::move(expanded)).run();
}

namespace {
struct UnrollSmallStages
    : topt::impl::UnrollSmallStagesBase<UnrollSmallStages> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops, loops;
    walkOutsideStages(getOperation(), [&](Operation *op) {
      (isa<scf::ForOp, scf::WhileOp>(op) ? loops : ops).push_back(op);
    });
    for (Operation *op : ops) {
      if (SmallVector<Value> results = unroll(op, hasFma); !results.empty()) {
        op->replaceAllUsesWith(results);
        op->erase();
      }
    }
    llvm::for_each(llvm::reverse(loops), carryScalars);
  }
};
} // namespace
