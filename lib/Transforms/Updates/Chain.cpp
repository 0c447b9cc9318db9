//===- Chain.cpp - Tensors that are updated, and not otherwise read -------===//

#include "Transforms/Updates/Chain.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::topt {
namespace {

/// Goes back along a chain, and notes each use that belongs to it.
class ChainTracer {
public:
  explicit ChainTracer(bool onlyAdds) : onlyAdds(onlyAdds) {}

  /// Whether every path back from `use` is made of updates, and ends in
  /// `first`.
  bool followTensor(OpOperand &use, Value first);
  bool followLoop(WhileOp loop, unsigned carry);
  /// Whether `use` is computed element by element from the window of `op`.
  bool followWindow(OpOperand &use, DynamicUpdateSliceOp op, int depth = 0);

  /// Whether nothing else reads what was found.
  bool isClosed() const {
    return !leaks && llvm::all_of(values, [&](Value value) {
      return llvm::all_of(value.getUses(),
                          [&](OpOperand &use) { return uses.contains(&use); });
    });
  }

  UpdateChain chain;
  /// The last read of a window that was found.
  DynamicSliceOp window;
  /// A tensor that any op may read.
  Value shared;

private:
  bool followUpdate(Update update, Value first);

  bool onlyAdds;
  /// Whether a use was noted that then led nowhere.
  bool leaks = false;
  int budget = 1024;
  DenseSet<std::pair<Value, Value>> visited;
  DenseSet<OpOperand *> uses;
  SetVector<Value> values;
};

} // namespace

bool ChainTracer::followWindow(OpOperand &use, DynamicUpdateSliceOp op,
                               int depth) {
  constexpr int kMostDepth = 8;
  Operation *source = use.get().getDefiningOp();
  if (!source || depth > kMostDepth || --budget < 0)
    return false;
  auto follow = [&](OpOperand &operand) {
    return followWindow(operand, op, depth + 1);
  };
  MutableArrayRef<OpOperand> operands = source->getOpOperands();
  bool found = false;
  if (auto slice = dyn_cast<DynamicSliceOp>(source)) {
    found = slice.getOperand() == op.getOperand() &&
            slice.getType() == op.getUpdate().getType() &&
            llvm::equal(slice.getStartIndices(), op.getStartIndices());
    if (found) {
      window = slice;
      uses.insert(&operands[0]);
    }
  } else if (onlyReshapes(source) || (onlyAdds && isa<AddOp>(source))) {
    // Were the window in a second term too, that use would stay unexplained.
    found = llvm::any_of(operands, follow);
  } else if (onlyAdds) {
    int64_t sides = isa<SelectOp>(source)
                        ? llvm::count_if(operands.drop_front(), follow)
                        : 0;
    found = sides == 2;
    leaks |= sides == 1;
  } else if (isElementwise(source)) {
    found = llvm::count_if(operands, follow) != 0;
  }
  if (found) {
    uses.insert(&use);
    values.insert(use.get());
  }
  return found;
}

bool ChainTracer::followUpdate(Update update, Value first) {
  chain.updates.push_back(update);
  bool adds = update.adds();
  if (auto op = dyn_cast<DynamicUpdateSliceOp>(update.getOp());
      op && op.getOperand() != shared)
    adds = followWindow(op.getUpdateMutable(), op);
  return (adds || !onlyAdds) &&
         followTensor(update.getOp()->getOpOperand(0), first);
}

bool ChainTracer::followLoop(WhileOp loop, unsigned carry) {
  Value first = loop.getBody().getArgument(carry);
  values.insert(first);
  values.insert(loop.getCond().getArgument(carry));
  return followTensor(getYieldedUse(loop.getBody(), carry), first);
}

bool ChainTracer::followTensor(OpOperand &use, Value first) {
  Value tensor = use.get();
  uses.insert(&use);
  if (tensor == first || !visited.insert({tensor, first}).second)
    return true;
  auto result = dyn_cast<OpResult>(tensor);
  if (!result || --budget < 0)
    return false;
  values.insert(tensor);
  if (std::optional<Update> update = Update::of(tensor))
    return followUpdate(*update, first);
  unsigned number = result.getResultNumber();
  if (auto loop = dyn_cast<WhileOp>(result.getOwner()))
    return followLoop(loop, number) &&
           followTensor(loop->getOpOperand(number), first);
  auto choice = dyn_cast<CaseOp>(result.getOwner());
  return choice && llvm::all_of(choice.getBranches(), [&](Region &branch) {
           return followTensor(getYieldedUse(branch, number), first);
         });
}

std::optional<UpdateChain> UpdateChain::between(Value first, OpOperand &last) {
  ChainTracer tracer(/*onlyAdds=*/false);
  tracer.shared = first;
  if (!tracer.followTensor(last, first) || !tracer.isClosed())
    return std::nullopt;
  return tracer.chain;
}

std::optional<UpdateChain> UpdateChain::accumulating(WhileOp loop,
                                                     unsigned carry) {
  ChainTracer tracer(/*onlyAdds=*/true);
  if (!tracer.followLoop(loop, carry) || !tracer.isClosed())
    return std::nullopt;
  return tracer.chain;
}

int64_t UpdateChain::countTouched() const {
  int64_t touched = 0;
  for (const Update &update : updates)
    touched += countOf(update.getValues());
  return touched;
}

DynamicSliceOp findAugend(DynamicUpdateSliceOp op) {
  ChainTracer tracer(/*onlyAdds=*/true);
  bool adds = tracer.followWindow(op.getUpdateMutable(), op);
  return adds && tracer.isClosed() ? tracer.window : nullptr;
}

} // namespace mlir::topt
