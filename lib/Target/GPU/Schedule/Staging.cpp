//===- Staging.cpp - Operands on their way through shared memory ----------===//
//
// A factor that is only read goes straight from memory to its tile, by
// `cp.async`. Any other is computed in registers, with whatever was fused into
// it.
//
//===----------------------------------------------------------------------===//

#include "Target/GPU/Schedule/Staging.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::topt::simt {

Factor::Factor(const StageInfo &stage, const Box &box, Value operand,
               LoopSet lines)
    : stage(&stage), operand(operand), lines(box.select(lines)),
      terms(box.getTerms(stage)) {
  auto countContiguous = [&](const Box &along) {
    return llvm::count_if(
        stage.getAccessesOf(operand), [&](const Access &access) {
          return std::abs(access.strides[along.spans.back().loop]) == 1;
        });
  };
  runsAlongTerms = countContiguous(terms) >= countContiguous(this->lines);
}

Scalar narrowTo(Scalar value, Type element) {
  if (value.getType() == element)
    return value;
  Emitter &e = value.emitter();
  Operation *widening = value.getDefiningOp();
  if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
          widening) &&
      widening->getOperand(0).getType() == element)
    return e.wrap(widening->getOperand(0));
  return isa<FloatType>(element) ? e.emit<arith::TruncFOp>(element, value)
                                 : e.emit<arith::TruncIOp>(element, value);
}

Stager::Stager(BlockEmitter &b, Factor given, TileLayout layout,
               IndexExpr firstLine, bool stepsAlongTerms)
    : layout(layout), b(b), factor(std::move(given)), origin(b.point),
      firstLine(std::move(firstLine)), stepsAlongTerms(stepsAlongTerms),
      width(chooseWidth(factor.stage->getAccessesOf(factor.operand))),
      copyWidth(chooseCopyWidth()) {}

int64_t Stager::chooseWidth(ArrayRef<Access> accesses) const {
  const Box &along = factor.getNeighbours();
  int64_t most = std::min(layout.lines * layout.terms / b.threads,
                          kWidestAccess / getElementBytes(layout.element));
  return std::gcd(along.getWidth(accesses, most), along.getGrain());
}

static bool isPaddedRead(const StageInfo &stage, Value value, Operation *read,
                         unsigned loop) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return isPaddedRead(stage, op->getOperand(0), read, loop);
  auto branch = dyn_cast_if_present<scf::IfOp>(op);
  if (!branch)
    return op == read;
  if (branch.getNumResults() != 1)
    return false;
  Value padding = branch.elseYield().getOperand(0);
  return !(stage.getLoopsOf(branch.getCondition()) & loopBit(loop)) &&
         (matchPattern(padding, m_PosZeroFloat()) ||
          matchPattern(padding, m_Zero())) &&
         isPaddedRead(stage, branch.thenYield().getOperand(0), read, loop);
}

bool Factor::isPaddedRead() const {
  SmallVector<Access> accesses = stage->getAccessesOf(operand);
  return accesses.size() == 1 &&
         simt::isPaddedRead(*stage, operand, accesses[0].op,
                            getNeighbours().spans.back().loop);
}

int64_t Stager::chooseCopyWidth() const {
  SmallVector<Access> accesses = factor.stage->getAccessesOf(factor.operand);
  const Span &span = factor.getNeighbours().spans.back();
  if (!factor.isPaddedRead() || factor.runsAlongTerms != layout.hasTermsLast)
    return 0;
  Access &access = accesses[0];
  if (!isa<BlockArgument>(access.source) ||
      !isa<BlockArgument>(b.getPlacement(access.source).buffer) ||
      getElementTypeOrSelf(access.source) != layout.element ||
      access.strides[span.loop] != 1)
    return 0;
  bool isPadded = std::exchange(access.isConditional, false);
  int64_t length = chooseWidth(accesses);
  if (isPadded)
    length = std::gcd(length, span.size.getContent());
  constexpr int64_t kLeastCopy = 4;
  return length * getElementBytes(layout.element) < kLeastCopy ? 0 : length;
}

SmallVector<Stager::Run> Stager::listRuns(int64_t length) {
  int64_t slow = layout.lines, fast = layout.terms;
  if (!factor.runsAlongTerms)
    std::swap(slow, fast);
  int64_t across = fast / length, down = b.threads / across;
  Point seat = b.split(b.thread, {down, across});
  return llvm::map_to_vector(llvm::seq(slow / down), [&](int64_t run) {
    IndexExpr outer = seat[0] + run * down, inner = seat[1] * length;
    return factor.runsAlongTerms ? Run{outer, inner} : Run{inner, outer};
  });
}

Stager::Run Stager::advance(const Run &run, int64_t count) const {
  return factor.runsAlongTerms ? Run{run.line, run.term + count}
                               : Run{run.line + count, run.term};
}

Stager::Run Stager::place(const Run &run, const IndexExpr &step) const {
  return stepsAlongTerms
             ? Run{run.line + firstLine, run.term + step * layout.terms}
             : Run{run.line + firstLine + step * layout.lines, run.term};
}

Scalar Stager::exists(const Run &run) {
  Scalar hasLine = b.exists(factor.lines, run.line);
  return hasLine & b.exists(factor.terms, run.term);
}

Scalar Stager::evaluate(const Run &run) {
  b.point = origin;
  b.moveTo(factor.lines, run.line);
  b.moveTo(factor.terms, run.term);
  return narrowTo(
      b.evaluateOnly(factor.operand, factor.stage->getBody(), b.point)[0],
      layout.element);
}

void Stager::copy(const IndexExpr &step, const Placement &tile) {
  for (const Run &run : listRuns(copyWidth)) {
    IndexExpr position = layout.getPosition(run.line, run.term);
    Run first = place(run, step);
    Scalar zero = b.constant(layout.element, 0);
    auto start = [&] {
      return b.copyInstead(tile, position, copyWidth,
                           [&] { return evaluate(first); });
    };
    b.when(eq(b.choose(exists(first), start, [&] { return zero; }), zero), [&] {
      for (int64_t offset : llvm::seq(copyWidth))
        b.store(tile, position + offset, zero);
    });
  }
}

Scalars Stager::fetch(const IndexExpr &step) {
  Scalars elements;
  for (const Run &run : listRuns(width)) {
    Run first = place(run, step);
    auto evaluateRun = [&] {
      return llvm::map_to_vector<4>(llvm::seq(width), [&](int64_t offset) {
        return evaluate(advance(first, offset));
      });
    };
    elements.append(b.chooseAll(exists(first), evaluateRun, [&] {
      return Scalars(width, b.constant(layout.element, 0));
    }));
  }
  return elements;
}

void Stager::put(ArrayRef<Scalar> &elements, const Placement &tile) {
  for (const Run &run : listRuns(width))
    for (int64_t offset : llvm::seq(width)) {
      auto [line, term] = advance(run, offset);
      b.store(tile, layout.getPosition(line, term), elements.consume_front());
    }
}

Scalars foldTiles(BlockEmitter &b, MutableArrayRef<Stager> stagers,
                  const Steps &steps, int64_t room, const Scalars &sums,
                  MultiplyFn multiply) {
  // With two tiles in turn, no thread waits for the others to finish with one.
  int64_t bytes = 0;
  for (const Stager &stager : stagers)
    bytes += stager.layout.size() * getElementBytes(stager.layout.element);
  bool hasNext = !steps.count.isAtMost(1);
  int64_t copies = hasNext && 2 * bytes <= room ? 2 : 1;
  SmallVector<Placement, 2> memory;
  SmallVector<bool> isCopied;
  for (const Stager &stager : stagers) {
    memory.push_back(
        b.borrow(copies * stager.layout.size(), stager.layout.element));
    isCopied.push_back(stager.canCopy() && (copies == 2 || !hasNext) &&
                       isSharedMemory(memory.back().buffer) &&
                       getElementBytes(stager.layout.element) < 4);
  }
  auto getTiles = [&](const IndexExpr &step) {
    SmallVector<Placement, 2> tiles = memory;
    for (auto [tile, stager] : llvm::zip_equal(tiles, stagers))
      tile.offset += b.algebra.mod(step, copies) * stager.layout.size();
    return tiles;
  };
  // Gives what has been fetched into registers.
  auto start = [&](const IndexExpr &step) {
    Scalars fetched;
    for (auto [stager, tile, direct] :
         llvm::zip(stagers, getTiles(step), isCopied))
      if (direct)
        b.when(b.isBelow(step - steps.end, 0),
               [&] { stager.copy(step, tile); });
      else
        fetched.append(stager.fetch(step));
    return fetched;
  };

  auto takeStep = [&](const IndexExpr &step, const Scalars &sofar) {
    Scalars fetched(ArrayRef(sofar).drop_front(sums.size()));
    SmallVector<Placement, 2> tiles = getTiles(step);
    ArrayRef<Scalar> rest = fetched;
    for (auto [stager, tile, direct] : llvm::zip(stagers, tiles, isCopied))
      if (!direct)
        stager.put(rest, tile);
    if (llvm::is_contained(isCopied, true))
      b.waitForCopies();
    b.barrier();
    if (hasNext)
      fetched = b.chooseAll(
          b.isBelow(step + 1 - steps.end, 0),
          [&] { return start(b.pin(step + 1, steps.count)); },
          [&] { return fetched; });
    Scalars next =
        multiply(step, tiles, Scalars(ArrayRef(sofar).take_front(sums.size())));
    if (copies == 1)
      b.barrier();
    next.append(fetched);
    return next;
  };
  Point point = b.point;
  Scalars carried = sums;
  carried.append(start(steps.begin));
  carried = b.foldIndex(steps.begin, steps.end, steps.count, carried, takeStep);
  carried.truncate(sums.size());
  b.point = point;
  return carried;
}

} // namespace mlir::topt::simt
