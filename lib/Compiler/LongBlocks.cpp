//===- LongBlocks.cpp - Keeps LLVM's time linear in a program's length ----===//

#include "Compiler/LongBlocks.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In instructions. Beside a piece, the cost of calling it is lost.
static constexpr size_t kLongBlock = 4000, kPiece = 1000;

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

static void outline(Function &entry) {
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

void mlir::topt::outlineLongBlocks(Module &module) {
  // A kernel's length is bounded when it is formed.
  for (Function *function : to_vector(make_pointer_range(module)))
    if (!function->hasLocalLinkage())
      outline(*function);
}
