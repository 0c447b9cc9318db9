//===- LongBlocks.cpp - Keeps LLVM's time linear in a program's length ----===//

#include "Compiler/LongBlocks.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In instructions. Beside a piece, the cost of calling it is lost.
static constexpr size_t kLongBlock = 4000, kPiece = 1000;
/// In blocks.
static constexpr size_t kManyBlocks = 1000, kBlocksInRun = 100;

/// The addresses of all temporaries are formed at the top, and would each have
/// to be handed from piece to piece.
static void sinkAddresses(BasicBlock &block) {
  for (Instruction &instruction : make_early_inc_range(reverse(block))) {
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address || !address->hasAllConstantIndices())
      continue;
    for (Use &use : make_early_inc_range(address->uses())) {
      auto *user = cast<Instruction>(use.getUser());
      if (isa<PHINode>(user))
        continue;
      Instruction *copy = address->clone();
      copy->insertBefore(user->getIterator());
      use.set(copy);
    }
    if (address->use_empty())
      address->eraseFromParent();
  }
}

/// Cuts from the end, since a cut takes time for all that follows it.
static void cut(BasicBlock &block, SmallVectorImpl<BasicBlock *> &pieces) {
  SmallVector<Instruction *> starts;
  size_t length = 0;
  for (Instruction &instruction : reverse(block)) {
    if (isa<AllocaInst, PHINode>(instruction))
      break;
    if (length++ % kPiece == 0)
      starts.push_back(&instruction);
  }
  for (Instruction *start : starts) {
    BasicBlock *piece = block.splitBasicBlock(start);
    if (!start->isTerminator())
      pieces.push_back(piece);
  }
}

static void outlinePiecesOfBlocks(Function &entry) {
  auto isLong = [](BasicBlock &block) { return block.size() > kLongBlock; };
  if (none_of(entry, isLong))
    return;
  sinkAddresses(entry.getEntryBlock());
  SmallVector<BasicBlock *> pieces;
  for (BasicBlock *block :
       to_vector(make_pointer_range(make_filter_range(entry, isLong))))
    cut(*block, pieces);
  CodeExtractorAnalysisCache analysis(entry);
  for (BasicBlock *piece : pieces)
    CodeExtractor(piece).extractCodeRegion(analysis);
}

/// The blocks between the loops and branches of the longest row of those.
static SmallVector<BasicBlock *> findJoints(const DominatorTree &dominators) {
  const DomTreeNode *deepest = dominators.getRootNode();
  for (const DomTreeNode *node : depth_first(dominators.getRootNode()))
    if (node->getLevel() > deepest->getLevel())
      deepest = node;
  LoopInfo loops(dominators);
  MapVector<Loop *, SmallVector<BasicBlock *>> rows;
  for (const DomTreeNode *node = deepest; node->getIDom();
       node = node->getIDom())
    if (!loops.isLoopHeader(node->getBlock()))
      rows[loops.getLoopFor(node->getBlock())].push_back(node->getBlock());
  SmallVector<BasicBlock *> longest;
  for (auto &[loop, row] : rows)
    if (row.size() > longest.size())
      longest.assign(row.rbegin(), row.rend());
  return longest;
}

static void outlineRunsOfBlocks(Function &entry) {
  if (entry.size() <= kManyBlocks)
    return;
  sinkAddresses(entry.getEntryBlock());
  DominatorTree dominators(entry);
  SmallVector<BasicBlock *> joints = findJoints(dominators);
  SmallVector<SetVector<BasicBlock *>> runs;
  for (size_t i = 0; i + kBlocksInRun < joints.size(); i += kBlocksInRun) {
    SetVector<BasicBlock *> &run = runs.emplace_back();
    run.insert(joints[i]);
    for (size_t at = 0; at < run.size(); ++at)
      for (BasicBlock *next : successors(run[at]))
        if (next != joints[i + kBlocksInRun] && !succ_empty(next) &&
            dominators.dominates(joints[i], next))
          run.insert(next);
  }
  // It declines a run that has a second way in.
  CodeExtractorAnalysisCache analysis(entry);
  for (const SetVector<BasicBlock *> &run : runs)
    CodeExtractor(run.getArrayRef()).extractCodeRegion(analysis);
}

void mlir::topt::outlineLongBlocks(Module &module) {
  // A kernel's length is bounded when it is formed.
  for (Function *function : to_vector(make_pointer_range(module)))
    if (!function->hasLocalLinkage()) {
      outlinePiecesOfBlocks(*function);
      outlineRunsOfBlocks(*function);
    }
}
