//===- Grouping.cpp - Which stages make up each kernel --------------------===//
//
// A group is open until something outside it uses one of its results. Open
// groups cannot depend on each other, so a stage may join any of those it
// reads.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Fusion/Grouping.h"

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/Storage.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

using namespace mlir;
using namespace mlir::topt;

/// Longer kernels compile slowly, and are less often equal to another.
constexpr size_t kMostStages = 24, kMostAccesses = 256;

namespace {
struct Group {
  SmallVector<const StageInfo *> stages;
  size_t sharedLoops = 0;
  /// A stage of open size never counts as small.
  double work = 0;
  bool isOpen = true;

  size_t countAccesses() const {
    size_t count = 0;
    for (const StageInfo *stage : stages)
      count += stage->getAccesses().size();
    return count;
  }

  /// If so, to cut it short may be to store a whole matrix for its band.
  bool isBanded() const {
    return llvm::any_of(stages, [](const StageInfo *stage) {
      return stage->getBoundedLoops() != 0;
    });
  }
};

/// What a stage reads from one group.
struct Link {
  size_t sharedLoops = SIZE_MAX;
  int64_t bytes = 0;
  size_t number = 0;
};
} // namespace

static bool tryToMerge(Group &into, Group &from, size_t linkedLoops,
                       const GroupingPolicy &policy) {
  size_t shared = std::min({into.sharedLoops, from.sharedLoops, linkedLoops});
  auto tolerates = [&](const StageInfo *stage) {
    return policy.toleratesSharing(*stage, shared);
  };
  // Small stages run on one thread and in the cache, whatever they share.
  bool isSmall = into.work + from.work < policy.smallWork;
  size_t mostStages = from.isBanded() ? 2 * kMostStages : kMostStages;
  if (into.stages.size() + from.stages.size() > mostStages ||
      into.countAccesses() + from.countAccesses() > kMostAccesses ||
      !(isSmall || (llvm::all_of(into.stages, tolerates) &&
                    llvm::all_of(from.stages, tolerates))))
    return false;
  into.stages.append(from.stages);
  into.sharedLoops = shared;
  into.work += from.work;
  from.stages.clear();
  return true;
}

std::vector<StageGroup> topt::groupStages(Block &block,
                                          const GroupingPolicy *policy) {
  std::deque<StageInfo> infos;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
  auto getOpenGroup = [&](Value value) {
    Group *group = groupOf.lookup(value.getDefiningOp());
    return group && group->isOpen ? group : nullptr;
  };

  for (Operation &op : block) {
    auto stage = dyn_cast<kernel::StageOp>(op);
    // Delaying a stage past an update in place or a loop could cost a copy.
    if (!policy || (!stage && op.getNumRegions() != 0))
      groupOf.clear();
    for (Value operand : op.getOperands())
      if (Group *used = getOpenGroup(operand))
        used->isOpen = false;
    if (!isa<kernel::StageOp, kernel::ProcedureOp>(op))
      continue;

    const StageInfo &info = infos.emplace_back(&op);
    Group &group =
        groups.emplace_back(Group{{&info},
                                  info.getShape().size(),
                                  !policy         ? 0
                                  : info.isOpen() ? policy->smallWork
                                                  : policy->getWork(info),
                                  stage && !info.isCompared()});
    llvm::MapVector<Group *, Link> links;
    for (const Access &access : info.getAccesses()) {
      Group *producer = getOpenGroup(access.source);
      if (!producer)
        continue;
      Link &link = links[producer];
      link.number = &access - info.getAccesses().data();
      link.bytes += countBytes(access.source.getType()).getUsual();
      link.sharedLoops = std::min(
          link.sharedLoops,
          info.countSharedLoops(
              access,
              access.source.getDefiningOp<kernel::StageOp>().getShape()));
    }
    auto ranked = links.takeVector();
    llvm::sort(ranked, [](const auto &lhs, const auto &rhs) {
      auto rank = [](const auto &link) {
        return std::tuple(!link.first->isBanded(), -link.second.bytes,
                          link.second.number);
      };
      return rank(lhs) < rank(rhs);
    });
    for (auto [producer, link] : ranked) {
      if (!info.isCompared())
        tryToMerge(group, *producer, link.sharedLoops, *policy);
      producer->isOpen = false;
    }
    for (const StageInfo *member : group.stages)
      groupOf[member->getOp()] = &group;
  }

  std::vector<StageGroup> result;
  for (const Group &group : groups) {
    if (group.stages.empty())
      continue;
    result.push_back(
        {llvm::map_to_vector(group.stages, std::mem_fn(&StageInfo::getOp)),
         group.sharedLoops});
    llvm::sort(result.back().stages, std::mem_fn(&Operation::isBeforeInBlock));
  }
  return result;
}
