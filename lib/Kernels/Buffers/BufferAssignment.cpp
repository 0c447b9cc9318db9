//===- BufferAssignment.cpp - Merges buffers, and places them in an arena -===//

#include "Kernels/Buffers/BufferAssignment.h"

#include "Kernels/Buffers/Storage.h"
#include "TensorOpt/Runtime/ABI.h"

#include <list>
#include <set>

using namespace mlir;
using namespace mlir::topt;

BufferAssignment::BufferAssignment(Lifetimes lifetimes, bool borrowsResults)
    : traced(std::move(lifetimes)), merged(traced.buffers.size()) {
  // A copy in a loop costs the most, so it chooses first. There a carry keeps
  // its memory, and a branch that replaces all of it is the one to copy.
  std::multimap<std::pair<unsigned, bool>, BufferCopy, std::greater<>> ranked;
  for (const BufferCopy &copy : traced.copies)
    ranked.emplace(std::pair(copy.loopDepth, copy.isCarried), copy);
  for (const auto &[rank, copy] : ranked)
    tryToMerge(copy.from, copy.to);
  for (auto [input, result] : traced.overwrites)
    tryToMerge(input, result);
  placeResultsInDonors();

  for (BufferCopy &copy : traced.copies) {
    copy.from = merged.findLeader(copy.from);
    copy.to = merged.findLeader(copy.to);
  }
  llvm::erase_if(traced.copies,
                 [](const BufferCopy &copy) { return copy.from == copy.to; });
  if (borrowsResults)
    borrowResults();
  placeInArena();
}

bool BufferAssignment::tryToMerge(BufferId first, BufferId second) {
  BufferId kept = merged.findLeader(first), gone = merged.findLeader(second);
  if (gone < kept)
    std::swap(kept, gone);
  Buffer &leader = traced.buffers[kept], &other = traced.buffers[gone];
  if (kept == gone || leader.readOnly || other.readOnly ||
      (leader.result && other.result) || (leader.donor && other.donor) ||
      leader.lifetime.overlaps(other.lifetime))
    return false;
  // The lower number leads the class.
  merged.join(first, second);
  leader.lifetime.absorb(std::move(other.lifetime));
  if (other.result)
    leader.result = other.result;
  if (other.donor)
    leader.donor = other.donor;
  return true;
}

/// For the donors that no update has joined to a result.
void BufferAssignment::placeResultsInDonors() {
  llvm::MapVector<Type, std::list<BufferId>> donors, results;
  for (BufferId id : llvm::seq<BufferId>(traced.buffers.size()))
    if (const Buffer &buffer = getBuffer(id);
        merged.findLeader(id) == id &&
        buffer.donor.has_value() != buffer.result.has_value())
      (buffer.donor ? donors : results)[getBufferType(buffer.type)].push_back(
          id);
  for (const auto &[type, alike] : donors)
    for (std::list<BufferId> &open = results[type]; BufferId donor : alike)
      if (auto taken = llvm::find_if(
              open, [&](BufferId result) { return tryToMerge(donor, result); });
          taken != open.end())
        open.erase(taken);
}

llvm::MapVector<unsigned, unsigned> BufferAssignment::getDonors() const {
  llvm::MapVector<unsigned, unsigned> donors;
  for (auto [id, buffer] : llvm::enumerate(traced.buffers))
    if (merged.findLeader(id) == id && buffer.donor && buffer.result)
      donors[*buffer.result] = *buffer.donor;
  return donors;
}

std::vector<BufferId> BufferAssignment::getHomeless() const {
  std::vector<BufferId> homeless;
  for (BufferId id : llvm::seq<BufferId>(traced.buffers.size()))
    if (merged.findLeader(id) == id && !getBuffer(id).readOnly &&
        !getBuffer(id).result && !lenders.contains(id))
      homeless.push_back(id);
  return homeless;
}

void BufferAssignment::borrowResults() {
  // A program may have thousands of results, and of temporaries.
  constexpr size_t kMostLenders = 8;
  constexpr int64_t kLeastBytes = 4096;
  // Buffers of open size take no part.
  auto getBytes = [&](BufferId id) {
    return countBytes(getBuffer(id).type).getConstant().value_or(0);
  };
  auto getElement = [&](BufferId id) {
    return getBufferType(getBuffer(id).type).getElementType();
  };
  auto isLarger = [&](BufferId lhs, BufferId rhs) {
    return std::pair(getBytes(lhs), rhs) > std::pair(getBytes(rhs), lhs);
  };
  std::vector<BufferId> results, temporaries = getHomeless();
  for (BufferId id : llvm::seq<BufferId>(traced.buffers.size()))
    if (merged.findLeader(id) == id && getBuffer(id).result)
      results.push_back(id);
  llvm::sort(results, isLarger);
  llvm::sort(temporaries, isLarger);
  results.resize(std::min(results.size(), kMostLenders));

  DenseMap<BufferId, Lifetime> lent;
  for (BufferId temporary : temporaries) {
    if (getBytes(temporary) < kLeastBytes)
      break;
    // As in the arena, buffers that touch in time are kept apart.
    const Lifetime &lifetime = getBuffer(temporary).lifetime;
    Lifetime needed;
    needed.add(lifetime.getBegin(), lifetime.getEnd() + 1);
    auto lender = llvm::find_if(results, [&](BufferId result) {
      return getBytes(result) >= getBytes(temporary) &&
             getElement(result) == getElement(temporary) &&
             needed.getEnd() <= getBuffer(result).lifetime.getBegin() &&
             !lent[result].overlaps(needed);
    });
    if (lender != results.end()) {
      lenders[temporary] = *lender;
      lent[*lender].absorb(std::move(needed));
    }
  }
}

namespace {
/// Gives out the smallest gap that fits, or else grows.
class Arena {
public:
  int64_t allocate(int64_t bytes) {
    auto fit = gapsBySize.lower_bound({bytes, 0});
    if (fit != gapsBySize.end()) {
      auto [size, offset] = *fit;
      removeGap(offset);
      release(offset + bytes, size - bytes);
      return offset;
    }
    int64_t offset = end;
    if (!gaps.empty() && gaps.rbegin()->first + gaps.rbegin()->second == end) {
      offset = gaps.rbegin()->first;
      removeGap(offset);
    }
    end = offset + bytes;
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (bytes == 0)
      return;
    if (gaps.contains(offset + bytes))
      bytes += removeGap(offset + bytes);
    if (auto after = gaps.lower_bound(offset); after != gaps.begin()) {
      auto [before, size] = *std::prev(after);
      if (before + size == offset) {
        bytes += removeGap(before);
        offset = before;
      }
    }
    gaps.emplace(offset, bytes);
    gapsBySize.emplace(bytes, offset);
  }

  int64_t end = 0;

private:
  int64_t removeGap(int64_t offset) {
    int64_t bytes = gaps.extract(offset).mapped();
    gapsBySize.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> gaps;
  std::set<std::pair<int64_t, int64_t>> gapsBySize;
};
/// The part of the arena for buffers of open size. Those cannot be packed into
/// gaps, so each takes a whole slot, which is as large as its largest.
class Slots {
public:
  void allocate(BufferId buffer, const Size &bytes) {
    auto getWaste = [&](size_t slot) {
      return std::pair(!sizes[slot].isAtLeast(bytes),
                       std::abs((sizes[slot] - bytes).getEstimate()));
    };
    auto best = std::ranges::min_element(free, {}, getWaste);
    size_t slot = best == free.end() ? sizes.size() : *best;
    if (free.erase(slot) == 0)
      sizes.push_back(bytes);
    sizes[slot] = Size::max(sizes[slot], bytes);
    slotOf[buffer] = slot;
  }

  void release(BufferId buffer) { free.insert(slotOf.at(buffer)); }

  /// Sets the offsets of its buffers, and gives its end.
  Size place(const Size &begin, DenseMap<BufferId, Size> &offsets) const {
    Extents starts{begin};
    for (const Size &bytes : sizes)
      starts.push_back(starts.back() + bytes.alignTo(TOPT_WORKSPACE_ALIGNMENT));
    for (auto [buffer, slot] : slotOf)
      offsets[buffer] = starts[slot];
    return starts.back();
  }

private:
  Extents sizes;
  std::set<size_t> free;
  DenseMap<BufferId, size_t> slotOf;
};

} // namespace

void BufferAssignment::placeInArena() {
  constexpr int64_t kAddressSpace = int64_t{1} << 56;
  struct Event {
    int64_t step;
    bool isEnd;
    BufferId buffer;
    auto operator<=>(const Event &) const = default;
  };
  // At one step beginnings come first: buffers that touch in time may be the
  // same, but must not partly overlap.
  std::vector<Event> events;
  for (BufferId id : getHomeless()) {
    events.push_back({getBuffer(id).lifetime.getBegin(), false, id});
    events.push_back({getBuffer(id).lifetime.getEnd(), true, id});
  }
  llvm::sort(events);

  Arena arena;
  Slots slots;
  for (const Event &event : events) {
    Size size = countBytes(traced.buffers[event.buffer].type);
    if (size.isOpen()) {
      if (event.isEnd)
        slots.release(event.buffer);
      else
        slots.allocate(event.buffer, size);
      continue;
    }
    int64_t bytes = size.getKnown();
    if (bytes > kAddressSpace || arena.end > kAddressSpace)
      return;
    bytes =
        static_cast<int64_t>(llvm::alignTo(bytes, TOPT_WORKSPACE_ALIGNMENT));
    if (event.isEnd)
      arena.release(offsets.at(event.buffer).getKnown(), bytes);
    else
      offsets[event.buffer] = bytes == 0 ? 0 : arena.allocate(bytes);
  }
  arenaBytes = slots.place(arena.end, offsets);
}
