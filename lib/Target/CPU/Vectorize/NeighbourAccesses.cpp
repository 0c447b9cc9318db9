//===- NeighbourAccesses.cpp - Accesses to neighbours, done as one --------===//
//
// When each lane has a record, such as a complex number or a small matrix, each
// field alone would be a gather or a scatter. Together they are whole vectors.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Vectorize/Step.h"

#include <map>

namespace mlir::topt::vectorize {

/// How many ops are searched for the neighbours of an access.
static constexpr int64_t kMaxLookahead = 512;

int64_t Step::getChunkSize(Value buffer) {
  return std::min(e.target.shuffleBits / getBitWidth(buffer.getType()),
                  layout.partLanes);
}

/// `first` and the accesses like it that can move to it, or it to them, by
/// their distance from it in memory.
static std::map<int64_t, Access> findNeighbours(const Access &first) {
  LinearForm form = LinearForm::of(first.index);
  std::map<int64_t, Access> found{{0, first}};
  Operation *op = first.op->getNextNode();
  for (int64_t seen = 0; op && op->getNumRegions() == 0 && seen < kMaxLookahead;
       op = op->getNextNode(), ++seen) {
    std::optional<Access> access = Access::of(op);
    if (!access || !mayAlias(access->buffer, first.buffer))
      continue;
    std::optional<int64_t> offset;
    if (access->buffer == first.buffer && access->isStore() == first.isStore())
      offset = LinearForm::of(access->index).getOffsetFrom(form);
    bool isNeighbour = offset && found.try_emplace(*offset, *access).second;
    if (!isNeighbour && (access->isStore() || first.isStore()))
      break;
  }
  return found;
}

Scalars Step::getRowStarts(const Address &address, int64_t part,
                           int64_t offset) {
  Scalar first = address.first + offset;
  return llvm::map_to_vector<4>(llvm::seq(layout.partLanes), [&](int64_t lane) {
    return first + getStandIn(e.index(part * layout.partLanes + lane)) *
                       *address.stride;
  });
}

bool Step::emitLoadInGroup(const Access &load, const Address &address) {
  if (vectors.contains(load.op->getResult(0)))
    return true;
  if (std::abs(address.stride.value_or(0)) <= e.target.maxShuffledStride ||
      !predicate.empty() || analysis.isPrivate(load.buffer))
    return false;
  // Whatever lies between two elements that are read is safe to read.
  std::map<int64_t, Access> neighbours = findNeighbours(load);
  int64_t size = getChunkSize(load.buffer);
  int64_t lowest = neighbours.begin()->first;
  int64_t start = std::min(lowest + -lowest / size * size,
                           neighbours.rbegin()->first - (size - 1));
  auto group = llvm::make_range(neighbours.lower_bound(start),
                                neighbours.lower_bound(start + size));
  if (start < lowest || llvm::hasSingleElement(group))
    return false;

  auto columns =
      llvm::map_to_vector(llvm::seq(layout.parts), [&](int64_t part) {
        return e.loadColumns(address.buffer, getRowStarts(address, part, start),
                             size);
      });
  for (auto &[offset, member] : group) {
    Value result = member.op->getResult(0);
    vectors[result] = forEachPart([&](int64_t part) {
      return e.resize(columns[part][offset - start], getLaneType(result));
    });
  }
  return true;
}

void Step::formStoreGroup(const Access &first, int64_t size) {
  std::map<int64_t, Access> neighbours = findNeighbours(first);
  auto isFree = [&](int64_t offset) {
    auto found = neighbours.find(offset);
    return found != neighbours.end() && !storeGroups.contains(found->second.op);
  };
  int64_t lowest = 0;
  while (isFree(lowest - 1))
    --lowest;
  int64_t start = lowest + -lowest / size * size;
  if (!llvm::all_of(llvm::seq(start, start + size), isFree))
    return;

  SmallVector<Access> group;
  Operation *last = first.op;
  for (int64_t offset : llvm::seq(start, start + size)) {
    Operation *op = group.emplace_back(neighbours.at(offset)).op;
    storeGroups[op] = {};
    if (last->isBeforeInBlock(op))
      last = op;
  }
  storeGroups[last] = group;
}

bool Step::emitStoreInGroup(const Access &store, const Address &address) {
  int64_t step = std::abs(address.stride.value_or(0));
  bool isInterleaved = step <= e.target.maxShuffledStride;
  if (step == 0 || analysis.isPrivate(store.buffer) ||
      (!isInterleaved && !predicate.empty()))
    return false;
  if (step == 1)
    storeGroups[store.op] = {store};
  else if (!storeGroups.contains(store.op))
    formStoreGroup(store, isInterleaved ? step : getChunkSize(store.buffer));
  auto group = storeGroups.find(store.op);
  if (group == storeGroups.end())
    return false;
  if (group->second.empty())
    return true;

  auto fields = llvm::map_to_vector(group->second, [&](const Access &member) {
    return getVectors(member.stored, member.stored.getType());
  });
  Address lowest = getAddress(group->second.front());
  for (int64_t part : llvm::seq(layout.parts)) {
    auto inPart = llvm::map_to_vector<4>(
        fields, [&](const Parts &field) { return field[part]; });
    if (isInterleaved)
      storeInterleaved(lowest, part, inPart);
    else
      e.storeColumns(lowest.buffer, getRowStarts(lowest, part, 0), inPart);
  }
  return true;
}

} // namespace mlir::topt::vectorize
