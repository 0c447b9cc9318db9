//===- InlineCalls.cpp - Replaces calls with their callees ----------------===//

#include "Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::topt {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "Transforms/Passes.h.inc"

namespace {

/// MLIR walks regions recursively, so deeper ones could exhaust the stack.
constexpr int64_t MaxNesting = 256;

/// What a function amounts to with its calls inlined. The calls count as ops.
struct Extent {
  int64_t ops = 0, nesting = 0;
};

/// Works from the outermost calls inwards, so that each op is copied straight
/// to where it ends up. Nothing recurses on the depth of calls.
class Inliner {
public:
  Inliner(ModuleOp module, int64_t maxOps, bool anyTypes)
      : symbols(module), maxOps(maxOps), anyTypes(anyTypes) {}

  /// Checks that inlining into `root` ends, and soon enough.
  LogicalResult measure(func::FuncOp root);
  void inlineInto(func::FuncOp root);

private:
  /// A function whose callees are being measured.
  struct Frame {
    func::FuncOp function;
    Extent extent;
    /// The calls that remain, each with the number of regions around it.
    SmallVector<std::pair<func::CallOp, int64_t>> calls;
  };

  /// Null if the call cannot be inlined, or is a host's: ours pass only
  /// tensors.
  func::FuncOp getCallee(func::CallOp call) const {
    if (!anyTypes &&
        (!llvm::all_of(call.getOperandTypes(), llvm::IsaPred<TensorType>) ||
         !llvm::all_of(call.getResultTypes(), llvm::IsaPred<TensorType>)))
      return nullptr;
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    bool isPlain = callee && callee.getBody().hasOneBlock() &&
                   isa<func::ReturnOp>(callee.front().back());
    return isPlain ? callee : nullptr;
  }

  Frame enter(func::FuncOp function) const;
  /// Inlines one call, and adds the calls that it copies to `pending`.
  void expand(func::CallOp call, Location site,
              SmallVectorImpl<func::CallOp> &pending) const;

  SymbolTable symbols;
  int64_t maxOps;
  bool anyTypes;
  /// Holds no extent for a function that is still being measured.
  DenseMap<Operation *, std::optional<Extent>> extents;
};

Inliner::Frame Inliner::enter(func::FuncOp function) const {
  Frame frame{function};
  function.getBody().walk([&](Operation *op) {
    int64_t nesting = 0;
    for (Operation *up = op->getParentOp(); up != function;
         up = up->getParentOp())
      ++nesting;
    ++frame.extent.ops;
    frame.extent.nesting = std::max(frame.extent.nesting, nesting);
    if (auto call = dyn_cast<func::CallOp>(op); call && getCallee(call))
      frame.calls.emplace_back(call, nesting);
  });
  return frame;
}

LogicalResult Inliner::measure(func::FuncOp root) {
  SmallVector<Frame> stack;
  if (extents.try_emplace(root).second)
    stack.push_back(enter(root));
  while (!stack.empty()) {
    auto &[function, extent, calls] = stack.back();
    if (calls.empty()) {
      extents[function] = extent;
      stack.pop_back();
      continue;
    }
    auto [call, nesting] = calls.back();
    func::FuncOp callee = getCallee(call);
    auto [entry, isNew] = extents.try_emplace(callee);
    if (isNew) {
      stack.push_back(enter(callee));
      continue;
    }
    if (!entry->second)
      return emitError(call.getLoc(), "recursion is not supported, but @")
             << function.getName() << " calls @" << callee.getName()
             << ", which has not returned";
    calls.pop_back();
    extent.ops += entry->second->ops;
    extent.nesting = std::max(extent.nesting, nesting + entry->second->nesting);
    if (extent.ops > maxOps)
      return emitError(call.getLoc(), "inlining would give @")
             << function.getName() << " more than " << maxOps
             << " ops; write repeated calls as a loop";
    if (extent.nesting > MaxNesting)
      return emitError(call.getLoc(), "inlining would nest regions in @")
             << function.getName() << " more than " << MaxNesting << " deep";
  }
  return success();
}

void Inliner::expand(func::CallOp call, Location site,
                     SmallVectorImpl<func::CallOp> &pending) const {
  Block &body = getCallee(call).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), call.getOperands());
  OpBuilder builder(call);
  size_t earlier = pending.size();
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping)->walk([&](Operation *copy) {
      if (copy->getLoc() != site)
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), site));
      if (auto inner = dyn_cast<func::CallOp>(copy); inner && getCallee(inner))
        pending.push_back(inner);
    });
  // First calls first: otherwise the uses of a value that is passed through
  // many calls would move once for each.
  std::reverse(pending.begin() + earlier, pending.end());

  for (auto [result, returned] :
       llvm::zip_equal(call.getResults(), body.back().getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
}

void Inliner::inlineInto(func::FuncOp root) {
  Frame frame = enter(root);
  for (func::CallOp outermost : llvm::make_first_range(frame.calls)) {
    Location site = outermost.getLoc();
    SmallVector<func::CallOp> pending{outermost};
    while (!pending.empty())
      expand(pending.pop_back_val(), site, pending);
  }
}

struct InlineCalls : impl::InlineCallsPassBase<InlineCalls> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    int64_t maxOps = maxGrowth;
    module.walk([&](Operation *) { ++maxOps; });
    Inliner inliner(module, maxOps, anyTypes);

    // What stays: all but the private functions, then whatever that refers to.
    SetVector<Operation *> kept;
    DenseMap<StringAttr, Operation *> privateFunctions;
    for (Operation &op : *module.getBody()) {
      if (auto function = dyn_cast<func::FuncOp>(op);
          function && function.isPrivate())
        privateFunctions[function.getNameAttr()] = &op;
      else
        kept.insert(&op);
    }
    auto keep = [&](SymbolRefAttr symbol) {
      if (Operation *function =
              privateFunctions.lookup(symbol.getRootReference()))
        kept.insert(function);
    };
    for (size_t i = 0; i < kept.size(); ++i) {
      if (auto function = dyn_cast<func::FuncOp>(kept[i])) {
        if (failed(inliner.measure(function)))
          return signalPassFailure();
        inliner.inlineInto(function);
      }
      kept[i]->walk([&](Operation *op) {
        // These never name a symbol, and their attributes are slow to list.
        if (op->getName().getDialectNamespace() != "topt")
          op->getAttrDictionary().walk(keep);
      });
    }
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (!kept.contains(&op))
        op.erase();
  }
};

} // namespace
} // namespace mlir::topt
