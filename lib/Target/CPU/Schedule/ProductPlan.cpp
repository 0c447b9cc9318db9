//===- ProductPlan.cpp - The loops of a product, and its schedule ---------===//

#include "Target/CPU/Schedule/ProductPlan.h"

#include "Target/CPU/Schedule/Tiling.h"

namespace mlir::topt::cpu {

const Access *Operand::getPlainRead() const {
  const auto *found = llvm::find_if(accesses, [&](const Access &access) {
    return access.op == value.getDefiningOp();
  });
  return found == accesses.end() ? nullptr : found;
}

const Access *ProductPlan::findColumnsInOrder(const StageInfo &stage) const {
  constexpr size_t kMostOps = 64;
  const Access *largest = nullptr;
  llvm::SetVector<Value> values;
  values.insert(column.value);
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    Operation *op = value.getDefiningOp();
    if (!(stage.getLoopsOf(value) & getLaneLoops()))
      continue;
    if (!op || !value.getType().isIntOrFloat() || values.size() > kMostOps)
      return nullptr;
    const auto *read = llvm::find_if(
        column.accesses, [&](const Access &access) { return access.op == op; });
    if (read != column.accesses.end()) {
      if ((columnAxis.getStride(*read) != 1 && read != findPanels(stage)) ||
          value.getType().isInteger(1))
        return nullptr;
      if (!largest || largest->strides.back() == 0)
        largest = read;
    } else if ((isa<arith::ArithDialect>(op->getDialect()) ||
                isa<kernel::WidenBytesOp>(op)) &&
               estimateCost(op) <= 1) {
      values.insert_range(op->getOperands());
    } else {
      return nullptr;
    }
  }
  return largest;
}

const Access *ProductPlan::findPanels(const StageInfo &stage) const {
  const auto *found = llvm::find_if(column.accesses, [&](const Access &read) {
    return read.strides.back() == getPanelWidth(stage);
  });
  return isPrepacked && found != column.accesses.end() ? found : nullptr;
}

SmallVector<const Access *>
ProductPlan::findStreams(const StageInfo &stage) const {
  SmallVector<const Access *> streams;
  if (isPrepacked || isOpen(stage.getReducedExtents()))
    return streams;
  Axis allTerms{static_cast<unsigned>(stage.getShape().size()),
                SmallVector<Size, 2>(stage.getReducedExtents())};
  for (const Access &read : column.accesses) {
    int64_t across = columnAxis.getStride(read).value_or(0);
    int64_t down = allTerms.getStride(read).value_or(0);
    int64_t line = CpuModel::kLineBytes / getElementBytes(read);
    auto sharesLines = [&](const Access *other) {
      std::optional<int64_t> apart =
          (read.position - other->position).getConstant();
      return other->source == read.source && apart && std::abs(*apart) < line;
    };
    if (!read.isConditional && !isOpen(read.exactStrides) && across > 0 &&
        down > 0 && std::min(across, down) < line &&
        llvm::none_of(streams, sharesLines))
      streams.push_back(&read);
  }
  return streams;
}

bool ProductPlan::hasFastMasks(const CpuModel &target) const {
  return target.hasMaskRegisters ||
         (target.hasMaskedAccess &&
          llvm::all_of(column.accesses, [](const Access &read) {
            return getElementBytes(read) >= 4;
          }));
}

int64_t ProductPlan::countStrips() const {
  int64_t strips = llvm::divideCeilSigned(rowAxis.range.usualSize, tile.rows);
  for (const Axis &axis : outerRowAxes)
    strips *= axis.range.usualSize;
  return strips;
}

std::optional<ProductPlan> ProductPlan::make(const StageInfo &stage,
                                             const Box &box) {
  if (!stage.getProduct())
    return std::nullopt;
  const Product &product = *stage.getProduct();
  ProductPlan plan{
      {product.rowOperand, stage.getAccessesOf(product.rowOperand)},
      {product.columnOperand, stage.getAccessesOf(product.columnOperand)}};
  // Rows are addressed one by one, so any neighbouring loops can be one axis.
  plan.outerRowAxes = formAxes(stage, box, product.rows, {}, 0);
  Axes columnAxes =
      gathersColumns(stage)
          ? formAxes(stage, box, product.columns, {}, 0)
          : formAxes(stage, box, product.columns, plan.column.accesses,
                     joinsColumns(stage) ? 0 : stage.getExposedLoops());
  if (plan.outerRowAxes.empty() || columnAxes.empty() ||
      columnAxes.back().getLastLoop() + 1 != stage.getShape().size())
    return std::nullopt;

  auto *longest = llvm::max_element(
      plan.outerRowAxes, [](const Axis &lhs, const Axis &rhs) {
        return lhs.range.usualSize < rhs.range.usualSize;
      });
  plan.rowAxis = *longest;
  plan.outerRowAxes.erase(longest);
  plan.columnAxis = columnAxes.pop_back_val();
  plan.outerAxes = formAxes(
      stage, box, stage.getParallelLoops() & ~(product.rows | product.columns),
      stage.getAccesses(), stage.getExposedLoops());
  plan.outerAxes.append(columnAxes);
  plan.isPrepacked = getPanelWidth(stage) != 0;
  plan.interleavesRows =
      !product.isOnMatrixUnit() &&
      llvm::any_of(plan.row.accesses, [&](const Access &access) {
        // A mean or a scale of each row is the same for all terms.
        return plan.rowAxis.getStride(access) == 1 &&
               access.strides.back() != 1 &&
               (stage.getLoopsOf(access.op->getResult(0)) &
                ~stage.getParallelLoops());
      });
  for (const Span &span : ArrayRef(box).drop_front(stage.getShape().size()))
    plan.terms.push_back(span.maxSize);
  return plan;
}

SmallVector<int64_t> ProductPlan::fitTerms(int64_t most) const {
  auto getLength = [&](const Size &size) {
    return size.getConstant().value_or(std::min(size.getRange().high, most));
  };
  return fitTile(llvm::map_to_vector(terms, getLength), most);
}

SmallVector<int64_t> ProductPlan::getOrderedDepth() const {
  SmallVector<int64_t> sizes = fitTerms(kSumBlock);
  sizes.back() = std::min(terms.back().getRange().high, kSumBlock);
  return sizes;
}

void ProductPlan::follow(kernel::ProductScheduleAttr schedule, int64_t lanes) {
  tile = {schedule.getRegisters()[0], schedule.getRegisters()[1], lanes};
  auto fit = [](int64_t block, const Axis &axis, int64_t granule) {
    return std::min<int64_t>(
        block, llvm::alignTo(axis.range.getBound(block), granule));
  };
  rowBlock = fit(schedule.getBlock()[0], rowAxis, tile.rows);
  columnBlock = fit(schedule.getBlock()[1], columnAxis, tile.columns);
  for (auto [size, all] : llvm::zip(schedule.getDepth().asArrayRef(), terms))
    termSizes.push_back(std::min(size, all.getRange().high));
  row.isPacked = schedule.getPacksRows();
  column.isPacked = schedule.getPacksColumns();
  prefetchesRows = schedule.getPrefetchesRows();
  prefetchesColumns = schedule.getPrefetchesColumns();
  copyLanes = schedule.getCopyLanes();
}

} // namespace mlir::topt::cpu
