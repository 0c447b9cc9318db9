//===- Product.cpp - The schedule of products and convolutions ------------===//
//
//   for each block of columns, for each block of terms:
//     pack the column operand into panels, each as wide as a register tile
//     for each block of rows:
//       pack the row operand into strips, each as high as a register tile
//       for each strip and panel: sum a register tile, and add it to the result
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Schedule/ColumnPrefetcher.h"
#include "Target/CPU/Schedule/Dots.h"
#include "Target/CPU/Schedule/MatrixUnit.h"
#include "Target/CPU/Schedule/Packing.h"
#include "Target/CPU/Schedule/Schedules.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::cpu;

namespace {

class ProductEmitter {
public:
  ProductEmitter(TileEmitter &t, const StageInfo &stage, const Box &box,
                 const ProductPlan &plan, Scalar init)
      : t(t), stage(stage), box(box), plan(plan), tile(plan.tile), init(init),
        block(box), packer(t, stage, plan, block), prefetcher(t, stage, plan),
        unit(t, *stage.getProduct(), tile) {}

  void emit();

private:
  void forTermBlocks(size_t loop, TileEmitter::Body body);
  void emitRowBlocks(const Axis &columns);
  /// `inRows` and `inColumns` say where the strip and the panel lie in their
  /// blocks.
  void emitTile(const Axis &strip, const Span &inRows, const Axis &panel,
                const Span &inColumns);
  Scalars sumTile(const Axis &strip, const Span &inRows, const Axis &panel,
                  const Span &inColumns);
  Scalar addTerms(Scalar sums, Scalar row, Scalar columns);
  void storeWholeTile(const Axis &strip, const Axis &panel, Scalars sums);
  void storePartOfTile(const Axis &strip, const Axis &panel,
                       const Scalars &sums);
  /// Gives `body` the position in a whole tile of each result that there is.
  void forPartOfTile(const Axis &strip, const Axis &panel,
                     function_ref<void(Scalar)> body);
  void emitMatrixTile(const Axis &strip, const Span &inRows, const Axis &panel,
                      const Span &inColumns);
  WordRows locateSums(const Axis &strip, const Axis &panel);

  Scalar isFirstTermBlock();
  bool hasOneTermBlock() const {
    return llvm::equal(plan.terms, plan.termSizes,
                       std::mem_fn(&Size::isAtMost));
  }
  /// Whether the columns past the last can be read too.
  bool isPadded() const {
    return plan.column.isPacked ||
           (plan.isPrepacked && plan.column.accesses.size() == 1);
  }
  /// One for each vector of a row. They are null if `panel` needs none.
  SmallVector<Value> getMasks(const Span &panel);
  /// The terms of the current block that a register tile needs.
  Box getNeededTerms(const Axis &strip, const Axis &panel);
  /// A row past the end of a strip repeats the last one, so that the last strip
  /// needs no code of its own.
  IndexExpr getRow(const Axis &strip, int64_t row) {
    return t.getMinimum(row, strip.range.size - 1);
  }
  VectorType getVectorType(int64_t column) const {
    return VectorType::get(std::min(tile.lanes, tile.columns - column),
                           init.getType());
  }
  SmallVector<int64_t> getVectorColumns() const {
    SmallVector<int64_t> columns;
    for (int64_t column = 0; column < tile.columns; column += tile.lanes)
      columns.push_back(column);
    return columns;
  }

  TileEmitter &t;
  const StageInfo &stage;
  const Box &box;
  const ProductPlan &plan;
  const RegisterTile &tile;
  Scalar init;
  /// `box` with the current block of terms.
  Box block;
  Packer packer;
  ColumnPrefetcher prefetcher;
  MatrixUnit unit;
};

} // namespace

Scalar ProductEmitter::isFirstTermBlock() {
  IndexExpr termsBefore;
  for (size_t loop : llvm::seq(stage.getShape().size(), box.size()))
    termsBefore += block[loop].begin - box[loop].begin;
  return eq(t.materialize(termsBefore), 0);
}

SmallVector<Value> ProductEmitter::getMasks(const Span &panel) {
  bool isWhole = isPadded() || panel.size == tile.columns;
  return llvm::map_to_vector(getVectorColumns(), [&](int64_t offset) -> Value {
    if (isWhole)
      return {};
    return t.emit<vector::CreateMaskOp>(
        getVectorType(offset).clone(t.getI1Type()),
        Value(t.materialize(panel.size - offset)));
  });
}

Box ProductEmitter::getNeededTerms(const Axis &strip, const Axis &panel) {
  size_t last = box.size() - 1;
  if (plan.termSizes.size() != 1 || !(stage.getBoundedLoops() & loopBit(last)))
    return block;
  Box needed = block;
  for (const Axis *axis : {&strip, &panel})
    if (axis->shape.size() == 1)
      needed[axis->firstLoop] = {axis->origin + axis->range.begin,
                                 axis->range.size, axis->range.maxSize};
  needed[last] = narrow(t, stage, needed, last, 1);
  t.point[last] = needed[last].begin;
  return needed;
}

Scalar ProductEmitter::addTerms(Scalar sums, Scalar row, Scalar columns) {
  Product product = *stage.getProduct();
  Scalar rows = t.emit<vector::BroadcastOp>(columns.getType(), row);
  if (!product.dot)
    return product.contracts ? t.emit<vector::FMAOp>(rows, columns, sums)
                             : rows * columns + sums;
  if (product.dot.getLhs() != product.rowOperand)
    std::swap(rows, columns);
  return addDots(t.target, product.dot, sums, rows, columns);
}

Scalars ProductEmitter::sumTile(const Axis &strip, const Span &inRows,
                                const Axis &panel, const Span &inColumns) {
  SmallVector<int64_t> columns = getVectorColumns();
  SmallVector<Value> masks = getMasks(inColumns);
  Scalar start = select(isFirstTermBlock(), init, 0);
  Point rows;
  Scalars sums;
  for (int64_t number : llvm::seq(tile.rows)) {
    // Rows past the end are in a packed strip, whatever they hold.
    rows.push_back(plan.row.isPacked && plan.interleavesRows
                       ? number
                       : getRow(strip, number));
    for (int64_t offset : columns)
      sums.push_back(t.emit<vector::BroadcastOp>(getVectorType(offset), start));
  }
  SmallVector<Access> direct;
  for (const Operand *operand : {&plan.row, &plan.column})
    if (!operand->isPacked)
      direct.append(operand->accesses);

  prefetcher.fetchScales(block, panel);

  // The place in the panel is carried along: no addressing mode scales by so
  // much.
  Box needed = getNeededTerms(strip, panel);
  Axes terms = formAxes(stage, needed, ~stage.getParallelLoops(), direct, 0);
  IndexExpr panelStart = inColumns.begin * plan.countTerms();
  IndexExpr skipped = needed.back().begin - block.back().begin;
  sums.push_back(t.materialize(panelStart + skipped * tile.columns));
  sums = prefetcher.foldTerms(terms, sums, [&](Scalars next) {
    IndexExpr inPanel =
        terms.size() == 1
            ? t.algebra.of(next.back())
            : panelStart + packer.getTermPosition() * tile.columns;
    next.back() = next.back() + tile.columns;
    Scalars vectors;
    for (auto [offset, mask] : llvm::zip_equal(columns, masks)) {
      t.moveTo(panel, offset);
      vectors.push_back(packer.readColumns(
          inPanel + offset,
          getVectorType(offset).clone(plan.column.value.getType()), mask));
    }
    prefetcher.fetchPanels(strip, panel, packer.getTermPosition(), 1);
    if (plan.prefetchesRows) {
      t.moveTo(strip, 0);
      packer.prefetchNextStrip(
          t.algebra.floorDiv(inColumns.begin, tile.columns));
    }
    Scalar *sum = next.begin();
    for (const IndexExpr &row : rows) {
      t.moveTo(strip, row);
      Scalar scalar = packer.readRow(inRows, row);
      for (Scalar vector : vectors) {
        *sum = addTerms(*sum, scalar, vector);
        ++sum;
      }
    }
    return next;
  });
  sums.pop_back();
  return sums;
}

void ProductEmitter::storeWholeTile(const Axis &strip, const Axis &panel,
                                    Scalars sums) {
  auto forEachSum = [&](function_ref<void(Scalar &, Value, Scalar)> visit) {
    Scalar *sum = sums.begin();
    for (int64_t number : llvm::seq(tile.rows)) {
      t.moveTo(strip, getRow(strip, number));
      for (int64_t offset : getVectorColumns()) {
        t.moveTo(panel, offset);
        auto [buffer, position] = t.locateResult(stage);
        visit(*sum++, buffer, position);
      }
    }
  };
  // All loads come before any store, since rows may repeat. What the first
  // block loads is cleared bit by bit: a branch would make LLVM spill the sums.
  if (!hasOneTermBlock()) {
    Type bits = t.getIntegerType(init.getType().getIntOrFloatBitWidth());
    Scalar kept = t.emit<arith::ExtSIOp>(bits, ~isFirstTermBlock());
    forEachSum([&](Scalar &sum, Value buffer, Scalar position) {
      auto type = cast<VectorType>(sum.getType());
      Scalar earlier = t.emit<arith::BitcastOp>(
          type.clone(bits), t.loadVector(buffer, position, type, {}));
      earlier = earlier & t.emit<vector::BroadcastOp>(type.clone(bits), kept);
      sum = sum + t.emit<arith::BitcastOp>(type, earlier);
    });
  }
  // Backwards, so that a row comes after those that stand in for it.
  SmallVector<std::tuple<Value, Value, Value>> stores;
  forEachSum([&](Scalar &sum, Value buffer, Scalar position) {
    stores.emplace_back(sum, buffer, position);
  });
  for (auto [sum, buffer, position] : llvm::reverse(stores))
    vector::StoreOp::create(t, sum, buffer, position);
}

/// Goes through memory, so that a loop can do it in little code.
void ProductEmitter::storePartOfTile(const Axis &strip, const Axis &panel,
                                     const Scalars &sums) {
  Value spilled = t.scratch(tile.rows * tile.columns, init.getType());
  const Scalar *sum = sums.begin();
  for (int64_t row : llvm::seq(tile.rows))
    for (int64_t offset : getVectorColumns())
      vector::StoreOp::create(t, *sum++, spilled,
                              Value(t.index(row * tile.columns + offset)));

  Scalar isFirst = isFirstTermBlock();
  forPartOfTile(strip, panel, [&](Scalar position) {
    Scalar total = t.read(spilled, position);
    if (!hasOneTermBlock())
      total = total + select(isFirst, 0, t.loadResults(stage)[0]);
    t.storeResults(stage, total);
  });
}

void ProductEmitter::forPartOfTile(const Axis &strip, const Axis &panel,
                                   function_ref<void(Scalar)> body) {
  Axis columns{panel.getLastLoop(), {tile.columns}, 0, panel.range};
  columns.range.begin = 0;
  // On the matrix unit, it may be only the rows that are too few.
  if (std::optional<int64_t> all = plan.columnAxis.range.size.getConstant();
      all && !isOnMatrixUnit(stage))
    columns.range = Span::whole(*all % tile.columns);
  t.forBlocks(strip.range, 1, [&](const Span &row) {
    t.moveTo(strip, row.begin);
    t.forLanes(columns, plan.limitLanes(tile.lanes), [&] {
      IndexExpr column = t.point[columns.firstLoop];
      t.moveTo(panel, column);
      body(t.materialize(row.begin * tile.columns + column));
    });
  });
}

WordRows ProductEmitter::locateSums(const Axis &strip, const Axis &panel) {
  t.moveTo(panel, 0);
  t.moveTo(strip, 1);
  IndexExpr second = t.algebra.of(t.locateResult(stage).second);
  t.moveTo(strip, 0);
  std::pair<Value, Scalar> first = t.locateResult(stage);
  return WordRows::at(first, second - t.algebra.of(first.second), t);
}

/// A tile at an edge is summed in scratch memory.
void ProductEmitter::emitMatrixTile(const Axis &strip, const Span &inRows,
                                    const Axis &panel, const Span &inColumns) {
  auto isShort = [&](const Axis &axis, const Span &part, int64_t side) {
    return axis.range.isMultipleOf(side) ? t.constant(t.getI1Type(), 0)
                                         : t.materialize(part.size) < side;
  };
  Scalar isPart = isShort(plan.rowAxis, inRows, tile.rows) |
                  isShort(plan.columnAxis, inColumns, tile.columns);
  Scalar isFirst = isFirstTermBlock();
  Value spilled = t.scratch(tile.rows * tile.columns, init.getType());
  WordRows aside = WordRows::at({spilled, t.index(0)}, tile.columns, t);
  WordRows sums = locateSums(strip, panel);
  sums = {select(isPart, aside.address, sums.address),
          select(isPart, aside.stride, sums.stride)};
  t.when(isPart & ~isFirst, [&] {
    forPartOfTile(strip, panel, [&](Scalar position) {
      t.write(spilled, position, t.loadResults(stage)[0]);
    });
  });

  int64_t granule = CpuModel::kMatrixTerms;
  int64_t width = plan.column.isPacked ? tile.columns : getPanelWidth(stage);
  Axes terms = formAxes(stage, getNeededTerms(strip, panel),
                        ~stage.getParallelLoops(), {}, ~LoopSet{0});
  auto add = [&](const Scalars &held) {
    IndexExpr term = packer.getTermPosition();
    SmallVector<WordRows> columns;
    for (int64_t offset : getVectorColumns()) {
      t.moveTo(panel, offset);
      columns.push_back(WordRows::at(
          packer.locateColumns(inColumns.begin * plan.countTerms() +
                               term * width + offset),
          width, t));
    }
    prefetcher.fetchPanels(strip, panel, term, granule);
    return unit.add(
        held,
        WordRows::at(packer.locatePackedRow(inRows, 0), plan.countTerms(), t),
        columns);
  };
  unit.finish(prefetcher.foldTerms(terms, unit.start(), add, granule), sums,
              isFirst);

  t.when(isPart, [&] {
    forPartOfTile(strip, panel, [&](Scalar position) {
      t.storeResults(stage, t.read(spilled, position));
    });
  });
}

void ProductEmitter::emitTile(const Axis &strip, const Span &inRows,
                              const Axis &panel, const Span &inColumns) {
  if (isOnMatrixUnit(stage))
    return emitMatrixTile(strip, inRows, panel, inColumns);
  Span whole{inColumns.begin, tile.columns, tile.columns};
  if (plan.columnAxis.range.isMultipleOf(tile.columns))
    return storeWholeTile(strip, panel, sumTile(strip, inRows, panel, whole));
  // Whole panels get a loop of their own, unless masks cost them nothing.
  Scalars sums;
  if (isPadded() || plan.hasFastMasks(t.target))
    sums = sumTile(strip, inRows, panel, inColumns);
  auto getSums = [&](const Span &columns) {
    return sums.empty() ? sumTile(strip, inRows, panel, columns) : sums;
  };
  t.chooseAll(
      t.materialize(inColumns.size) < tile.columns,
      [&] {
        storePartOfTile(strip, panel, getSums(inColumns));
        return Scalars();
      },
      [&] {
        storeWholeTile(strip, panel, getSums(whole));
        return Scalars();
      });
}

void ProductEmitter::emitRowBlocks(const Axis &columns) {
  auto work =
      static_cast<double>(plan.countTerms() * plan.rowBlock * plan.columnBlock);
  t.forBlocks(plan.rowAxis.range, plan.rowBlock, [&](const Span &part) {
    Axis rows = plan.rowAxis.slice(part);
    if (plan.row.isPacked)
      t.apart(work, [&] { packer.packRows(rows); });
    t.forBlocks(rows.range, tile.rows, [&](const Span &inRows) {
      t.forBlocks(columns.range, tile.columns, [&](const Span &inColumns) {
        emitTile(rows.slice(inRows), inRows, columns.slice(inColumns),
                 inColumns);
      });
    });
  });
}

void ProductEmitter::forTermBlocks(size_t loop, TileEmitter::Body body) {
  if (loop == box.size())
    return body();
  int64_t size = plan.termSizes[loop - stage.getShape().size()];
  t.forBlocks(box[loop], size, [&](const Span &terms) {
    block[loop] = {box[loop].begin + terms.begin, terms.size, terms.maxSize};
    t.point[loop] = block[loop].begin;
    forTermBlocks(loop + 1, body);
  });
}

void ProductEmitter::emit() {
  auto work = static_cast<double>(plan.countStrips() * tile.rows *
                                  plan.countTerms() * plan.columnBlock);
  t.forAxes(plan.outerAxes, [&] {
    t.forBlocks(plan.columnAxis.range, plan.columnBlock, [&](const Span &part) {
      Axis columns = plan.columnAxis.slice(part);
      forTermBlocks(stage.getShape().size(), [&] {
        if (plan.column.isPacked)
          t.apart(work, [&] { packer.packColumns(columns); });
        prefetcher.startBlock(box, block, columns);
        t.forAxes(plan.outerRowAxes, [&] { emitRowBlocks(columns); });
      });
    });
  });
}

/// Why `plan` would not compute `stage`, or null.
static const char *findFault(TileEmitter &t, const StageInfo &stage,
                             const ProductPlan &plan) {
  const RegisterTile &tile = plan.tile;
  if (isOnMatrixUnit(stage)) {
    if (!MatrixUnit::canHold(tile, t.target) ||
        plan.termSizes.back() % CpuModel::kMatrixTerms != 0)
      return "its registers and its depth must be whole blocks of the matrix "
             "unit";
    if (!plan.row.isPacked ||
        !(plan.column.isPacked ||
          (plan.isPrepacked && plan.column.getPlainRead())))
      return "the matrix unit needs both operands packed";
  } else if (tile.rows * llvm::divideCeilSigned(tile.columns, tile.lanes) >
             t.target.vectorRegisters)
    return "its register tile needs more registers than the machine has";
  if (kernel::DotOp dot = stage.getProduct()->dot) {
    if (!hasInstruction(t.target, dot))
      return "the machine has no instruction for its dot";
    if (tile.columns % tile.lanes != 0)
      return "its dot needs a register tile of whole vectors";
  }
  if (stage.sumsInOrder() && plan.termSizes != plan.getOrderedDepth())
    return "its copies must add in one order, which fixes its depth";
  const Access *rows = plan.row.getPlainRead();
  if (plan.prefetchesRows && !(rows && plan.rowAxis.getStride(*rows)))
    return "it can prefetch only rows that are read at a constant stride";
  if (plan.column.isPacked)
    return nullptr;
  if (!plan.findColumnsInOrder(stage))
    return "its columns do not lie side by side, so it must pack them";
  if (!plan.isPrepacked)
    return nullptr;
  int64_t width = getPanelWidth(stage);
  if (!plan.findPanels(stage))
    return "its columns do not lie in panels of its panel_width";
  if (width % tile.lanes != 0 || tile.columns % width != 0 ||
      t.algebra.mod(plan.columnAxis.origin, width) != 0)
    return "its register tiles must each be whole panels of its panel_width";
  return nullptr;
}

void cpu::emitProduct(TileEmitter &t, const StageInfo &stage, const Box &box,
                      kernel::ProductScheduleAttr schedule, Scalar init) {
  std::optional<ProductPlan> plan = ProductPlan::make(stage, box);
  if (!plan)
    return t.refuse(
        stage, "it is not a product with several rows and columns in a tile");
  plan->follow(schedule, t.target.getLanes(8 * getElementBytes(stage)));
  if (const char *fault = findFault(t, stage, *plan))
    return t.refuse(stage, fault);
  ProductEmitter(t, stage, box, *plan, init).emit();
}
