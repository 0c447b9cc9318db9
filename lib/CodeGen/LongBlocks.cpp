//===- LongBlocks.cpp - Keeps LLVM's time linear in a program's length ----===//

#include "CodeGen/CodeGen.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In instructions. Beside a piece, the cost of calling it is lost.
static constexpr size_t kLongBlock = 4000, kPiece = 200, kManyPhis = 400;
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

namespace {

/// One object on the stack for the values that pieces hand each other. As
/// arguments and results they would all be in registers at once.
class Frame {
public:
  explicit Frame(Function &function)
      : b(&function.front(), function.front().begin()),
        memory(b.CreateAlloca(b.getInt8Ty(), b.getInt64(0))) {}

  /// Makes `uses` read `value` from a new slot.
  void handOver(Instruction &value, ArrayRef<Use *> uses) {
    uint64_t slot = addSlot(value.getType());
    store(&value, slot, *value.getInsertionPointAfterDef());
    // A phi must take the same value along two edges from one block.
    SmallDenseMap<Instruction *, Value *> loaded;
    for (Use *use : uses) {
      Instruction *place = getPlace(*use);
      Value *&copy = loaded[place];
      if (!copy)
        copy = load(value.getType(), slot, place->getIterator());
      use->set(copy);
    }
  }

  /// `phi` is the last of its block.
  void replace(PHINode &phi) {
    uint64_t slot = addSlot(phi.getType());
    for (Use &incoming : phi.incoming_values())
      store(incoming, slot, getPlace(incoming)->getIterator());
    phi.replaceAllUsesWith(
        load(phi.getType(), slot, std::next(phi.getIterator())));
    phi.eraseFromParent();
  }

  /// Where the value of `use` is needed.
  static Instruction *getPlace(const Use &use) {
    auto *phi = dyn_cast<PHINode>(use.getUser());
    return phi ? phi->getIncomingBlock(use)->getTerminator()
               : cast<Instruction>(use.getUser());
  }

private:
  uint64_t addSlot(Type *type) {
    const DataLayout &layout = memory->getDataLayout();
    Align alignment = layout.getABITypeAlign(type);
    uint64_t slot = alignTo(bytes, alignment);
    bytes = slot + layout.getTypeStoreSize(type);
    memory->setOperand(0, b.getInt64(bytes));
    memory->setAlignment(std::max(memory->getAlign(), alignment));
    return slot;
  }
  Value *locate(uint64_t slot, BasicBlock::iterator before) {
    b.SetInsertPoint(before);
    return b.CreateInBoundsPtrAdd(memory, b.getInt64(slot));
  }
  void store(Value *value, uint64_t slot, BasicBlock::iterator before) {
    b.CreateStore(value, locate(slot, before));
  }
  Value *load(Type *type, uint64_t slot, BasicBlock::iterator before) {
    return b.CreateLoad(type, locate(slot, before));
  }

  IRBuilder<> b;
  AllocaInst *memory;
  uint64_t bytes = 0;
};

} // namespace

/// Gives `piece` its own names for the pointers that all pieces share, since
/// extracting it visits every use of each value that it takes.
static void renamePointers(Function &entry, ArrayRef<BasicBlock *> piece) {
  IRBuilder<> b(&entry.front(), entry.front().getFirstNonPHIOrDbgOrAlloca());
  SmallDenseMap<Value *, Value *> names;
  for (BasicBlock *block : piece)
    for (Instruction &instruction : *block)
      for (Use &use : instruction.operands()) {
        if (!isa<Argument, AllocaInst>(use) || !use->getType()->isPointerTy())
          continue;
        Value *&name = names[use];
        if (!name)
          name = b.CreatePtrAdd(use, b.getInt64(0));
        use.set(name);
      }
}

/// Makes a function of each piece that has only one way in.
static void outline(Function &entry, ArrayRef<SetVector<BasicBlock *>> pieces) {
  DenseMap<BasicBlock *, const void *> pieceOf;
  for (const SetVector<BasicBlock *> &piece : pieces)
    for (BasicBlock *block : piece)
      pieceOf[block] = &piece;
  Frame frame(entry);
  for (Instruction *value :
       to_vector(make_pointer_range(instructions(entry)))) {
    SmallVector<Use *> elsewhere;
    for (Use &use : value->uses())
      if (pieceOf.lookup(Frame::getPlace(use)->getParent()) !=
          pieceOf.lookup(value->getParent()))
        elsewhere.push_back(&use);
    if (!elsewhere.empty() && !isa<AllocaInst>(value))
      frame.handOver(*value, elsewhere);
  }
  for (const SetVector<BasicBlock *> &piece : pieces)
    renamePointers(entry, piece.getArrayRef());
  CodeExtractorAnalysisCache analysis(entry);
  for (const SetVector<BasicBlock *> &piece : pieces)
    CodeExtractor(piece.getArrayRef()).extractCodeRegion(analysis);
}

/// Cuts from the end, since a cut takes time for all that follows it.
static void cut(BasicBlock &block,
                SmallVectorImpl<SetVector<BasicBlock *>> &pieces) {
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
      pieces.emplace_back().insert(piece);
  }
}

/// So many carries are in memory anyway.
static void replaceManyPhis(Function &entry) {
  for (BasicBlock &block : entry) {
    if (!hasNItemsOrMore(block.phis(), kManyPhis))
      continue;
    Frame frame(entry);
    auto phis = to_vector(make_pointer_range(block.phis()));
    for (PHINode *phi : reverse(phis))
      frame.replace(*phi);
  }
}

static void outlinePiecesOfBlocks(Function &entry) {
  if (none_of(entry, [](BasicBlock &b) { return b.size() > kLongBlock; }))
    return;
  auto isLong = [](BasicBlock &block) { return block.size() > 4 * kPiece; };
  sinkAddresses(entry.getEntryBlock());
  SmallVector<SetVector<BasicBlock *>> pieces;
  for (BasicBlock *block :
       to_vector(make_pointer_range(make_filter_range(entry, isLong))))
    cut(*block, pieces);
  outline(entry, pieces);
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
  outline(entry, runs);
}

void mlir::topt::outlineLongBlocks(Module &module) {
  // A kernel's length is bounded when it is formed.
  for (Function *function : to_vector(make_pointer_range(module)))
    if (!function->hasLocalLinkage()) {
      replaceManyPhis(*function);
      outlinePiecesOfBlocks(*function);
      outlineRunsOfBlocks(*function);
    }
}
