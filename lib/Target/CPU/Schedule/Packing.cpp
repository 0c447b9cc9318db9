//===- Packing.cpp - Brings the operands of a product to its registers ----===//

#include "Target/CPU/Schedule/Packing.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::cpu;

Packer::Packer(TileEmitter &t, const StageInfo &stage, const ProductPlan &plan,
               const Box &block)
    : t(t), stage(stage), plan(plan), block(block) {
  Type element = plan.row.value.getType();
  if (plan.column.isPacked)
    packedColumns = t.scratch(plan.columnBlock * plan.countTerms(), element);
  if (plan.row.isPacked)
    packedRows = t.scratch(plan.rowBlock * plan.countTerms(), element);
}

IndexExpr Packer::getTermPosition() const {
  Point inBlock;
  for (size_t loop : llvm::seq(stage.getShape().size(), block.size()))
    inBlock.push_back(t.point[loop] - block[loop].begin);
  return linearize(inBlock, plan.termSizes);
}

Scalar Packer::evaluateBelow(const Operand &operand, const IndexExpr &index,
                             const IndexExpr &size) {
  if (t.algebra.decide(arith::CmpIPredicate::slt, index, size).value_or(false))
    return evaluate(operand);
  return t.choose(
      t.materialize(index) < t.materialize(size),
      [&] { return evaluate(operand); },
      [&] { return t.constant(operand.value.getType(), 0); });
}

void Packer::forLanes(const Axis &axis, const Span &range, int64_t width,
                      function_ref<void(const IndexExpr &)> body) {
  Axis lanes{axis.getLastLoop(), {range.maxSize}, 0, range};
  t.forLanes(lanes, plan.limitLanes(width),
             [&] { body(IndexExpr(t.point[lanes.firstLoop])); });
}

//===----------------------------------------------------------------------===//
// Columns
//===----------------------------------------------------------------------===//

/// The one read of `operand`, if its terms are so far apart that the hardware,
/// which starts afresh on each page, would not follow them.
static const Access *getDistantRead(const StageInfo &stage,
                                    const Operand &operand, const Axis &lanes) {
  constexpr int64_t kDistantBytes = 512;
  // A masked operand is one read and a select.
  if (operand.accesses.size() != 1)
    return nullptr;
  const Access &read = operand.accesses.front();
  return !read.isConditional && lanes.getStride(read) == 1 &&
                 read.strides.back() * getElementBytes(stage) >= kDistantBytes
             ? &read
             : nullptr;
}

void Packer::prefetchTerms(const Access *read, const Axis &lanes,
                           const IndexExpr &lane) {
  constexpr int64_t kTermsAhead = 8;
  if (!read)
    return;
  t.moveTo(lanes, lane);
  t.prefetch(stage, cast<kernel::ReadOp>(read->op),
             read->exactStrides.back() * kTermsAhead);
}

void Packer::fillPanel(const Span &panel, const IndexExpr &count,
                       ArrayRef<Axis> terms, const Axis &columns,
                       function_ref<Scalar(const IndexExpr &)> element) {
  int64_t width = plan.tile.columns;
  // Steps of one register need no second copy for the last lanes.
  int64_t step = llvm::isPowerOf2_64(width) && count == width
                     ? width
                     : std::min(width, plan.tile.lanes);
  forLanes(columns, {0, count, width}, step, [&](const IndexExpr &lane) {
    t.moveTo(columns, panel.begin + lane);
    t.forAxes(terms, [&] {
      Scalar value = element(lane);
      t.write(packedColumns,
              t.materialize(panel.begin * plan.countTerms() +
                            getTermPosition() * width + lane),
              value);
    });
  });
}

/// Lanes in a branch cannot be transposed in registers, so the last panel is
/// first cleared, and then has only as many lanes as columns.
void Packer::transposeColumns(const Axis &columns) {
  int64_t width = plan.tile.columns;
  Axes terms = getTermAxes(plan.column);
  t.forBlocks(columns.range, width, [&](const Span &panel) {
    t.when(t.materialize(panel.size) < width, [&] {
      fillPanel(panel, width, terms, columns, [&](const IndexExpr &) {
        return t.constant(plan.column.value.getType(), 0);
      });
    });
    fillPanel(panel, panel.size, terms, columns,
              [&](const IndexExpr &) { return evaluate(plan.column); });
  });
}

void Packer::widenPanels(const Axis &columns) {
  int64_t width = getPanelWidth(stage), tile = plan.tile.columns;
  t.forBlocks(columns.range, width, [&](const Span &panel) {
    t.moveTo(columns, panel.begin);
    // The algebra cannot tell that a block starts at a panel.
    IndexExpr first =
        t.algebra.floorDiv(t.point[columns.getLastLoop()], width) * width;
    IndexExpr place =
        t.algebra.floorDiv(panel.begin, tile) * tile * plan.countTerms() +
        t.algebra.mod(panel.begin, tile);
    int64_t step = llvm::isPowerOf2_64(width) ? width : plan.tile.lanes;
    forLanes(columns, Span::whole(width), step, [&](const IndexExpr &lane) {
      t.point[columns.getLastLoop()] = first + lane;
      t.forAxes(getTermAxes(plan.column), [&] {
        Scalar wide = evaluate(plan.column);
        t.write(packedColumns,
                t.materialize(place + getTermPosition() * tile + lane), wide);
      });
    });
  });
}

void Packer::packColumns(const Axis &columns) {
  if (int64_t width = getPanelWidth(stage);
      plan.isPrepacked && plan.column.accesses.size() == 1 &&
      plan.findPanels(stage) && plan.tile.columns % width == 0 &&
      plan.columnAxis.shape.size() == 1 &&
      t.algebra.mod(plan.columnAxis.origin, width) == 0)
    return widenPanels(columns);
  const Operand &column = plan.column;
  auto isExposed = [&](const Axis &axis) {
    return (stage.getExposedLoops() & loopBit(axis.getLastLoop())) != 0;
  };
  Axes terms = getTermAxes(column), outer, inner;
  bool isPadded = isExposed(columns) && llvm::any_of(terms, isExposed) &&
                  !llvm::all_of(terms, isExposed);
  // The source is read in the order in which it lies, except that the terms
  // which share the masks of a convolution's padding go together.
  if (!isPadded && llvm::any_of(column.accesses, [&](const Access &access) {
        return std::abs(columns.getStride(access).value_or(0)) > 1 &&
               access.strides.back() == 1;
      }))
    return transposeColumns(columns);
  for (const Axis &axis : terms)
    (isPadded && !isExposed(axis) ? inner : outer).push_back(axis);

  const Access *distant = getDistantRead(stage, column, columns);
  t.forAxes(outer, [&] {
    t.forBlocks(columns.range, plan.tile.columns, [&](const Span &panel) {
      prefetchTerms(distant, columns, panel.begin);
      fillPanel(panel, plan.tile.columns, inner, columns,
                [&](const IndexExpr &lane) {
                  return evaluateBelow(column, lane, panel.size);
                });
    });
  });
}

Scalar Packer::readColumns(const IndexExpr &position, VectorType type,
                           Value mask) {
  if (packedColumns)
    return t.loadVector(packedColumns, t.materialize(position), type, {});
  DenseMap<Value, Scalar> vectors;
  return evaluateVector(plan.column.value, type, mask, vectors);
}

std::pair<Value, Scalar> Packer::locateColumns(const IndexExpr &position) {
  if (packedColumns)
    return {packedColumns, t.materialize(position)};
  return t.locateRead(stage, cast<kernel::ReadOp>(plan.findPanels(stage)->op));
}

Scalar Packer::evaluateVector(Value value, VectorType lanes, Value mask,
                              DenseMap<Value, Scalar> &vectors) {
  if (Scalar known = vectors.lookup(value))
    return known;
  VectorType type = lanes.clone(value.getType());
  Operation *op = value.getDefiningOp();
  Scalar vector;
  if (!(stage.getLoopsOf(value) & plan.getLaneLoops())) {
    vector = t.emit<vector::BroadcastOp>(
        type, t.evaluateOnly(value, stage.getBody(), t.point)[0]);
  } else if (auto read = dyn_cast<kernel::ReadOp>(op)) {
    // Panels are padded, though their scales are not.
    const Access *panels = plan.findPanels(stage);
    vector = t.readVector(stage, read, type,
                          panels && panels->op == op ? Value() : mask);
  } else {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(evaluateVector(operand, lanes, mask, vectors));
    Operation *copy = t.clone(*op);
    copy->setOperands(operands);
    vector = t.wrap(copy->getResult(cast<OpResult>(value).getResultNumber()));
    for (Value result : copy->getResults())
      result.setType(lanes.clone(result.getType()));
  }
  return vectors[value] = vector;
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

IndexExpr Packer::locateRow(const Span &strip, const IndexExpr &row) const {
  return strip.begin * plan.countTerms() +
         (plan.interleavesRows ? getTermPosition() * plan.tile.rows + row
                               : row * plan.countTerms() + getTermPosition());
}

void Packer::interleaveRows(const Axis &rows, ArrayRef<Axis> terms) {
  int64_t height = plan.tile.rows;
  const Access *distant = getDistantRead(stage, plan.row, rows);
  t.forAxes(terms, [&] {
    t.forBlocks(rows.range, height, [&](const Span &strip) {
      prefetchTerms(distant, rows, strip.begin);
      // All rows are stored, since a masked store costs as much as many others.
      auto copy = [&](const IndexExpr &count) {
        forLanes(rows, Span::whole(height), std::min(height, plan.tile.lanes),
                 [&](const IndexExpr &lane) {
                   t.moveTo(rows, strip.begin + lane);
                   Scalar element = evaluateBelow(plan.row, lane, count);
                   t.write(packedRows, t.materialize(locateRow(strip, lane)),
                           element);
                 });
        return Scalars();
      };
      // Each strip would need a mask of its own, so whole ones go without.
      if (plan.rowBlock == height || strip.size == height)
        copy(strip.size);
      else
        t.chooseAll(
            t.materialize(strip.size) < height,
            [&] { return copy(strip.size); }, [&] { return copy(height); });
    });
  });
}

void Packer::packRows(const Axis &rows) {
  const Operand &row = plan.row;
  Axes terms = getTermAxes(row);
  if (plan.interleavesRows || terms.empty())
    return interleaveRows(rows, terms);
  NestBody body{row.accesses, 0, stage.getWidestBits()};
  int64_t width = planLanes(terms.back(), body, t.target).width;
  t.forBlocks(rows.range, 1, [&](const Span &one) {
    t.moveTo(rows, one.begin);
    t.forNest(terms, {terms.size() - 1, plan.limitLanes(width)}, [&] {
      Scalar element = evaluate(row);
      t.write(packedRows,
              t.materialize(locateRow(Span::whole(plan.tile.rows), one.begin)),
              element);
    });
  });
}

void Packer::prefetchNextStrip(const IndexExpr &panel) {
  const Access &read = *plan.row.getPlainRead();
  IndexExpr row = plan.tile.rows + t.getMinimum(panel, plan.tile.rows - 1);
  t.prefetch(stage, cast<kernel::ReadOp>(read.op),
             row * read.exactStrides[plan.rowAxis.getLastLoop()]);
}

Scalar Packer::readRow(const Span &strip, const IndexExpr &row) {
  return packedRows ? t.read(packedRows, t.materialize(locateRow(strip, row)))
                    : evaluate(plan.row);
}
