//===- Product.cpp - The schedule of products and convolutions ------------===//
//
//   for each block of columns, for each block of terms:
//     pack the column operand into panels, each as wide as a register tile
//     for each strip of rows:
//       pack the row operand
//       for each panel: sum a register tile, and add it to the result
//
// Packing evaluates whatever was fused into an operand, be it a transpose, a
// conversion or a convolution's padding. It is skipped where memory already has
// a layout that will do.
//
//===----------------------------------------------------------------------===//

#include "Support/Remarks.h"
#include "Target/CPU/Schedule/RegisterTile.h"
#include "Target/CPU/Schedule/Schedules.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::cpu;

namespace {

struct Operand {
  Value value;
  SmallVector<Access> accesses;
  /// Null while it is read where it lies.
  Value packed;

  /// The read that it is, if it is nothing more.
  const Access *getPlainRead() const {
    const auto *found = llvm::find_if(accesses, [&](const Access &access) {
      return access.op == value.getDefiningOp();
    });
    return found == accesses.end() ? nullptr : found;
  }
};

class ProductEmitter {
public:
  ProductEmitter(TileEmitter &t, const StageInfo &stage, const Box &box,
                 Scalar init)
      : t(t), stage(stage), box(box), init(init) {}

  LogicalResult plan();
  void emit();

private:
  void planPacking();
  void forTermBlocks(size_t loop, TileEmitter::Body body);
  void emitBlock(const Axis &columns);
  void packColumns(const Axis &columns);
  void packRows(const Axis &strip);
  Scalars sumTile(const Axis &strip, const Axis &panel, const Span &inBlock);
  void storeTile(const Axis &strip, const Axis &panel, Scalars sums,
                 const Scalars &masks);

  Scalar isFirstTermBlock();
  /// None for a panel that is known to be whole.
  Scalars getMasks(const Span &panel);
  Axes getTermAxes(ArrayRef<Access> accesses, LoopSet exposed) const {
    return formAxes(stage, termBox, ~getParallelLoops(stage), accesses,
                    exposed);
  }
  /// The terms of the current block that a register tile needs.
  Box getNeededTerms(const Axis &strip, const Axis &panel);
  /// Where the term at the current point lies in its block.
  IndexExpr getTermPosition() const;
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
  Scalar evaluate(const Operand &operand) {
    return t.evaluateOnly(operand.value, stage.getBody(), t.point)[0];
  }
  bool hasOneTermBlock() const {
    return llvm::equal(termSizes,
                       getMaxSizes(ArrayRef(box).take_back(termSizes.size())));
  }

  TileEmitter &t;
  const StageInfo &stage;
  const Box &box;
  Scalar init;

  Operand row, column;
  Axis rowAxis, columnAxis;
  /// The loops around everything, and the rows that share a packed block.
  Axes outerAxes, outerRowAxes;
  RegisterTile tile{};
  /// The width of the panels in which the column operand already lies, or 0.
  int64_t prepackedColumns = 0;
  bool packsRows = false, packsColumns = false;
  /// Whether a packed strip has the rows of a term together, as its source has.
  bool interleavesRows = false;
  SmallVector<int64_t> termSizes;
  int64_t termCount = 0, columnBlock = 0;
  /// `box` with the current block of terms.
  Box termBox;
};

} // namespace

LogicalResult ProductEmitter::plan() {
  const Product &product = *stage.getProduct();
  row = {product.rowOperand, stage.getAccessesOf(product.rowOperand)};
  column = {product.columnOperand, stage.getAccessesOf(product.columnOperand)};
  // Rows are addressed one by one, so any neighbouring loops can be one axis.
  outerRowAxes = formAxes(stage, box, product.rows, {}, 0);
  Axes columnAxes = formAxes(stage, box, product.columns, column.accesses,
                             stage.getExposedLoops());
  if (outerRowAxes.empty() || columnAxes.empty() ||
      columnAxes.back().getLastLoop() + 1 != stage.getShape().size())
    return failure();

  auto *longest =
      llvm::max_element(outerRowAxes, [](const Axis &lhs, const Axis &rhs) {
        return lhs.range.maxSize < rhs.range.maxSize;
      });
  rowAxis = *longest;
  outerRowAxes.erase(longest);
  columnAxis = columnAxes.pop_back_val();
  outerAxes = formAxes(
      stage, box, getParallelLoops(stage) & ~(product.rows | product.columns),
      stage.getAccesses(), stage.getExposedLoops());
  outerAxes.append(columnAxes);
  prepackedColumns = getPanelWidth(stage);
  tile = RegisterTile::choose(stage, rowAxis.range.maxSize,
                              columnAxis.range.maxSize, t.target);
  planPacking();
  return success();
}

void ProductEmitter::planPacking() {
  // Up to this stride, the lines that one panel skips serve the next ones.
  constexpr int64_t kCompactBytes = 512, kCachedBytes = int64_t{64} * 1024;
  constexpr int64_t kNearBytes = int64_t{24} * 1024;
  // So many rows of a wide operand are followed well by a prefetcher.
  constexpr int64_t kStreamedTerms = 16;
  SmallVector<int64_t> terms =
      getMaxSizes(ArrayRef(box).drop_front(stage.getShape().size()));
  auto isCompact = [&](const Access &read) {
    int64_t stride = std::abs(read.strides.back()) * getElementBytes(stage);
    return !(read.irregular & ~getParallelLoops(stage)) &&
           (stride <= kCompactBytes ||
            stride * ShapedType::getNumElements(terms) <= kCachedBytes);
  };

  const Access *read = column.getPlainRead();
  bool isRagged = columnAxis.range.size != columnAxis.range.maxSize ||
                  columnAxis.range.maxSize % tile.columns != 0;
  int64_t strips = llvm::divideCeilSigned(rowAxis.range.maxSize, tile.rows);
  for (const Axis &axis : outerRowAxes)
    strips *= axis.range.maxSize;
  // Beyond the first cache, vectors that straddle lines halve the bandwidth.
  bool isNear = ShapedType::getNumElements(terms) * columnAxis.range.maxSize *
                    getElementBytes(stage) <=
                kNearBytes;
  bool isUsedLittle = strips <= 2 || (read && isCompact(*read) && !isRagged &&
                                      (isNear || strips <= 6));
  packsColumns = !prepackedColumns &&
                 (!read || columnAxis.getStride(*read) != 1 || !isUsedLittle ||
                  (isRagged && !t.target.hasMaskedAccess));
  bool streams = !packsColumns && !prepackedColumns && !isCompact(*read);
  termSizes = fitTile(terms, streams && ShapedType::getNumElements(terms) >
                                            3 * kStreamedTerms
                                 ? kStreamedTerms
                                 : getTermBlock(stage));
  termCount = ShapedType::getNumElements(termSizes);
  int64_t panels =
      llvm::divideCeilSigned(columnAxis.range.maxSize, tile.columns);
  columnBlock =
      tile.columns *
      fitTile(panels, llvm::divideCeilSigned(getColumnBlock(stage, termCount),
                                             tile.columns))[0];

  read = row.getPlainRead();
  packsRows = !read || (!isCompact(*read) && panels > 2);
  interleavesRows = llvm::any_of(row.accesses, [&](const Access &access) {
    return rowAxis.getStride(access) == 1 && access.strides.back() != 1;
  });
}

IndexExpr ProductEmitter::getTermPosition() const {
  Point inBlock;
  for (size_t loop : llvm::seq(stage.getShape().size(), box.size()))
    inBlock.push_back(t.point[loop] - termBox[loop].begin);
  return linearize(inBlock, termSizes);
}

Box ProductEmitter::getNeededTerms(const Axis &strip, const Axis &panel) {
  size_t last = box.size() - 1;
  if (termSizes.size() != 1 || !(stage.getBoundedLoops() & loopBit(last)))
    return termBox;
  Box needed = termBox;
  for (const Axis *axis : {&strip, &panel})
    if (axis->shape.size() == 1)
      needed[axis->firstLoop] = {axis->origin + axis->range.begin,
                                 axis->range.size, axis->range.maxSize};
  Point current = t.point;
  needed[last] = narrow(t, stage, needed, last, 1);
  t.point = current;
  t.point[last] = needed[last].begin;
  return needed;
}

void ProductEmitter::forTermBlocks(size_t loop, TileEmitter::Body body) {
  if (loop == box.size())
    return body();
  int64_t size = termSizes[loop - stage.getShape().size()];
  t.forBlocks(box[loop], size, [&](const Span &block) {
    termBox[loop] = {box[loop].begin + block.begin, block.size, block.maxSize};
    t.point[loop] = termBox[loop].begin;
    forTermBlocks(loop + 1, body);
  });
}

void ProductEmitter::packColumns(const Axis &columns) {
  Axes terms = getTermAxes(column.accesses, stage.getExposedLoops());
  // The hardware does not prefetch from one page to the next.
  constexpr int64_t kPrefetchedTerms = 8, kDistantBytes = 2048;
  // A masked operand is one read and a select.
  const Access *distant =
      column.accesses.size() == 1 ? column.accesses.data() : nullptr;
  if (distant &&
      (distant->isConditional || columns.getStride(*distant) != 1 ||
       distant->strides.back() * getElementBytes(stage) < kDistantBytes))
    distant = nullptr;
  auto forPanels = [&](function_ref<void(TileEmitter::Body)> inLanes) {
    t.forBlocks(columns.range, tile.columns, [&](const Span &panel) {
      if (distant) {
        t.moveTo(columns, panel.begin);
        t.prefetch(stage, cast<kernel::ReadOp>(distant->op),
                   kPrefetchedTerms * distant->strides.back());
      }
      // An axis of its own gives the lane, which may be past the last column.
      Axis lanes{
          columns.getLastLoop(), {tile.columns}, 0, Span::whole(tile.columns)};
      t.forLanes(lanes,
                 llvm::isPowerOf2_64(tile.columns)
                     ? tile.columns
                     : std::min(tile.columns, tile.lanes),
                 [&] {
                   IndexExpr lane = t.point[lanes.firstLoop];
                   t.moveTo(columns, panel.begin + lane);
                   inLanes([&] {
                     Scalar isColumn =
                         panel.size == tile.columns
                             ? t.constant(t.getI1Type(), true)
                             : t.materialize(lane) < t.materialize(panel.size);
                     Scalar element = t.choose(
                         isColumn, [&] { return evaluate(column); },
                         [&] { return t.constant(init.getType(), 0); });
                     t.write(column.packed,
                             t.materialize(panel.begin * termCount +
                                           getTermPosition() * tile.columns +
                                           lane),
                             element);
                   });
                 });
    });
  };
  // The source is read in the order in which it lies.
  if (llvm::any_of(column.accesses, [&](const Access &access) {
        return std::abs(columns.getStride(access).value_or(0)) > 1 &&
               access.strides.back() == 1;
      }))
    return forPanels([&](TileEmitter::Body copy) { t.forAxes(terms, copy); });
  t.forAxes(terms, [&] { forPanels([](TileEmitter::Body copy) { copy(); }); });
}

void ProductEmitter::packRows(const Axis &strip) {
  Axes terms = getTermAxes(row.accesses, stage.getExposedLoops());
  auto copy = [&] {
    ArrayRef<IndexExpr> indices =
        ArrayRef(t.point).slice(strip.firstLoop, strip.shape.size());
    IndexExpr inStrip = linearize(indices, strip.shape) - strip.range.begin -
                        strip.origin * ShapedType::getNumElements(
                                           ArrayRef(strip.shape).drop_front());
    t.write(row.packed,
            t.materialize(interleavesRows
                              ? getTermPosition() * tile.rows + inStrip
                              : inStrip * termCount + getTermPosition()),
            evaluate(row));
  };
  if (interleavesRows || terms.empty())
    return t.forAxes(terms, [&] {
      t.forLanes(strip, std::min(tile.rows, tile.lanes), copy);
    });
  NestBody body{row.accesses, 0, stage.getWidestBits()};
  int64_t width = planLanes(terms.back(), body, t.target).width;
  t.forAxes(strip, [&] { t.forNest(terms, {terms.size() - 1, width}, copy); });
}

Scalars ProductEmitter::sumTile(const Axis &strip, const Axis &panel,
                                const Span &inBlock) {
  SmallVector<int64_t> columns = getVectorColumns();
  Scalars masks =
      column.packed || prepackedColumns ? Scalars() : getMasks(inBlock);
  Scalar start = select(isFirstTermBlock(), init, 0);
  Point rows;
  Scalars sums;
  for (int64_t number : llvm::seq(tile.rows)) {
    rows.push_back(getRow(strip, number));
    for (int64_t offset : columns)
      sums.push_back(t.emit<vector::BroadcastOp>(getVectorType(offset), start));
  }
  SmallVector<Access> direct;
  for (const Operand *operand : {&row, &column})
    if (!operand->packed)
      direct.append(operand->accesses);

  // The place in the panel is carried along: no addressing mode scales by so
  // much.
  Box needed = getNeededTerms(strip, panel);
  Axes terms = formAxes(stage, needed, ~getParallelLoops(stage), direct, 0);
  IndexExpr skipped = needed.back().begin - termBox.back().begin;
  sums.push_back(
      t.materialize(inBlock.begin * termCount + skipped * tile.columns));
  sums = t.foldAxes(terms, sums, [&](Scalars next) {
    IndexExpr term = getTermPosition();
    IndexExpr inPanel = terms.size() == 1
                            ? t.algebra.of(next.back())
                            : inBlock.begin * termCount + term * tile.columns;
    next.back() = next.back() + tile.columns;
    Scalars vectors;
    for (auto [number, offset] : llvm::enumerate(columns)) {
      t.moveTo(panel, offset);
      vectors.push_back(
          column.packed
              ? t.loadVector(column.packed, t.materialize(inPanel + offset),
                             getVectorType(offset), {})
              : t.readVector(stage,
                             column.value.getDefiningOp<kernel::ReadOp>(),
                             getVectorType(offset),
                             masks.empty() ? Value() : Value(masks[number])));
    }
    Scalar *sum = next.begin();
    for (const IndexExpr &index : rows) {
      t.moveTo(strip, index);
      Scalar scalar =
          row.packed ? t.read(row.packed,
                              t.materialize(interleavesRows
                                                ? term * tile.rows + index
                                                : index * termCount + term))
                     : evaluate(row);
      for (Scalar vector : vectors) {
        Scalar repeated = t.emit<vector::BroadcastOp>(vector.getType(), scalar);
        *sum = isa<FloatType>(scalar.getType())
                   ? t.emit<vector::FMAOp>(repeated, vector, *sum)
                   : repeated * vector + *sum;
        ++sum;
      }
    }
    return next;
  });
  sums.pop_back();
  return sums;
}

void ProductEmitter::storeTile(const Axis &strip, const Axis &panel,
                               Scalars sums, const Scalars &masks) {
  auto forEachSum =
      [&](function_ref<void(Scalar &, Value, Scalar, Value)> visit) {
        Scalar *sum = sums.begin();
        for (int64_t number : llvm::seq(tile.rows)) {
          t.moveTo(strip, getRow(strip, number));
          for (auto [vector, offset] : llvm::enumerate(getVectorColumns())) {
            t.moveTo(panel, offset);
            auto [buffer, position] = t.locateResult(stage);
            visit(*sum++, buffer, position,
                  masks.empty() ? Value() : Value(masks[vector]));
          }
        }
      };
  // All loads come before any store, since rows may repeat. What the first
  // block loads is cleared bit by bit: a branch would make LLVM spill the sums.
  if (!hasOneTermBlock()) {
    Type bits = t.getIntegerType(init.getType().getIntOrFloatBitWidth());
    Scalar kept = t.emit<arith::ExtSIOp>(bits, ~isFirstTermBlock());
    forEachSum([&](Scalar &sum, Value buffer, Scalar position, Value mask) {
      auto type = cast<VectorType>(sum.getType());
      Scalar earlier = t.emit<arith::BitcastOp>(
          type.clone(bits), t.loadVector(buffer, position, type, mask));
      earlier = earlier & t.emit<vector::BroadcastOp>(type.clone(bits), kept);
      sum = sum + t.emit<arith::BitcastOp>(type, earlier);
    });
  }
  forEachSum([&](Scalar &sum, Value buffer, Scalar position, Value mask) {
    if (mask)
      vector::MaskedStoreOp::create(t, buffer, Value(position), mask, sum);
    else
      vector::StoreOp::create(t, sum, buffer, Value(position));
  });
}

Scalar ProductEmitter::isFirstTermBlock() {
  IndexExpr termsBefore;
  for (size_t loop : llvm::seq(stage.getShape().size(), box.size()))
    termsBefore += termBox[loop].begin - box[loop].begin;
  return eq(t.materialize(termsBefore), 0);
}

Scalars ProductEmitter::getMasks(const Span &panel) {
  Scalars masks;
  if (panel.size != tile.columns)
    for (int64_t offset : getVectorColumns())
      masks.push_back(t.emit<vector::CreateMaskOp>(
          getVectorType(offset).clone(t.getI1Type()),
          Value(t.materialize(panel.size - offset))));
  return masks;
}

void ProductEmitter::emitBlock(const Axis &columns) {
  if (packsColumns)
    packColumns(columns);
  t.forAxes(outerRowAxes, [&] {
    t.forBlocks(rowAxis.range, tile.rows, [&](const Span &rows) {
      Axis strip = rowAxis.slice(rows);
      if (packsRows)
        packRows(strip);
      t.forBlocks(columns.range, tile.columns, [&](const Span &inBlock) {
        Axis panel = columns.slice(inBlock);
        Scalars sums = sumTile(strip, panel, inBlock);
        auto store = [&](const Scalars &masks) {
          storeTile(strip, panel, sums, masks);
          return Scalars();
        };
        t.chooseAll(
            t.materialize(inBlock.size) < tile.columns,
            [&] { return store(getMasks(inBlock)); },
            [&] { return store({}); });
      });
    });
  });
}

void ProductEmitter::emit() {
  explainKernel(stage.getOp()->getParentOp(),
                "product: {0}x{1} in registers, {2} terms at a time; rows {3}, "
                "columns {4}",
                tile.rows, tile.columns, termCount,
                packsRows ? "packed" : "in place",
                packsColumns       ? "packed"
                : prepackedColumns ? "packed once"
                                   : "in place");
  if (packsColumns)
    column.packed = t.scratch(columnBlock * termCount, init.getType());
  if (packsRows)
    row.packed = t.scratch(tile.rows * termCount, init.getType());
  termBox = box;
  t.forAxes(outerAxes, [&] {
    t.forBlocks(columnAxis.range, columnBlock, [&](const Span &columns) {
      forTermBlocks(stage.getShape().size(),
                    [&] { emitBlock(columnAxis.slice(columns)); });
    });
  });
}

LogicalResult cpu::emitProduct(TileEmitter &t, const StageInfo &stage,
                               const Box &box, Scalar init) {
  ProductEmitter emitter(t, stage, box, init);
  if (failed(emitter.plan()))
    return failure();
  emitter.emit();
  return success();
}
