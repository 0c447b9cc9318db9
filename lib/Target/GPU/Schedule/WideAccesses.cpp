//===- WideAccesses.cpp - Joins neighbouring loads and stores -------------===//

#include "Target/GPU/Schedule/WideAccesses.h"

#include "Support/Emitter.h"
#include "Support/Types.h"
#include "Target/GPU/Model.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt::simt {

/// Zero for an index, whose width is not yet known.
static int64_t getLaneBytes(Value buffer) {
  Type element = getElementTypeOrSelf(buffer);
  return element.isIndex() ? 0 : getElementBytes(element);
}

void WideAccesses::add(Operation *op, Value buffer, const IndexExpr &position) {
  if (std::exchange(isStoring, isa<memref::StoreOp>(op)) != isStoring)
    fence();
  int64_t bytes = getLaneBytes(buffer);
  int64_t width = bytes == 0 ? 1 : kWidestAccess / bytes;
  for (const IndexExpr::Term &term : position.getTerms())
    width = std::gcd(width, term.factor.getContent());
  const Size &offset = position.getOffset();
  width = std::gcd(width, (offset - offset.getOffset()).getContent());
  int64_t lane = llvm::mod(offset.getOffset(), width);
  std::pair<const void *, IndexExpr> key(buffer.getAsOpaquePointer(),
                                         position - lane);

  // Two stores to one buffer may be to one place, so they keep their order.
  if (isStoring)
    std::erase_if(open, [&](const auto &entry) {
      return entry.first.first == key.first && entry.first != key;
    });
  if (width == 1)
    return;
  auto [entry, isNew] = open.try_emplace(key);
  if (isNew ||
      groups[entry->second].members[0].first->getBlock() != op->getBlock()) {
    entry->second = groups.size();
    groups.push_back({width});
  }
  groups[entry->second].members.emplace_back(op, lane);
}

/// Joins the members in `width` lanes from `first`, or else in each half.
void WideAccesses::join(const Group &group, int64_t first, int64_t width) {
  if (width == 1)
    return;
  SmallVector<std::pair<Operation *, int64_t>> members;
  llvm::SmallBitVector isTaken(width);
  for (auto [op, lane] : group.members) {
    if (lane >= first && lane < first + width) {
      members.emplace_back(op, lane - first);
      isTaken.set(lane - first);
    }
  }
  if (!isTaken.all()) {
    join(group, first, width / 2);
    return join(group, first + width / 2, width / 2);
  }

  // Loads move up to the first of them, and stores down to the last.
  bool isLoad = isa<memref::LoadOp>(members[0].first);
  auto [anchor, anchorLane] = isLoad ? members.front() : members.back();
  Emitter e(anchor->getLoc(), anchor);
  Value buffer = anchor->getOperand(isLoad ? 0 : 1);
  Value start = e.wrap(anchor->getOperands().back()) - anchorLane;
  auto type = VectorType::get(width, getElementTypeOrSelf(buffer));
  llvm::Align alignment(width * getLaneBytes(buffer));
  if (isLoad) {
    Value vector = vector::LoadOp::create(e, type, buffer, start,
                                          /*nontemporal=*/false, alignment);
    for (auto [load, lane] : members)
      load->replaceAllUsesWith(vector::ExtractOp::create(e, vector, lane));
  } else {
    SmallVector<Value> elements(width);
    for (auto [store, lane] : members)
      elements[lane] = store->getOperand(0);
    vector::StoreOp::create(e,
                            vector::FromElementsOp::create(e, type, elements),
                            buffer, start, /*nontemporal=*/false, alignment);
  }
  for (auto [op, lane] : members)
    op->erase();
}

void WideAccesses::join() {
  for (const Group &group : groups)
    join(group, 0, group.width);
  groups.clear();
  open.clear();
}

} // namespace mlir::topt::simt
