//===- OutlineKernels.cpp - Moves each group of stages into a function ----===//

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Fusion/Grouping.h"
#include "Kernels/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {
#define GEN_PASS_DEF_OUTLINEKERNELS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

namespace {

/// Turns what the stages of a new kernel use from outside into its arguments.
class Captures {
public:
  Captures(KernelOp kernel, OpBuilder &caller)
      : kernel(kernel), caller(caller), entry(kernel.getContext()) {}

  void redirect(OpOperand &use) {
    Value outer = use.get();
    if (kernel.getBody().isAncestor(outer.getParentRegion()))
      return;
    // An init is written, so it is an argument of its own even if it is read.
    if (isa<kernel::ProcedureOp>(use.getOwner()) &&
        isa<TensorType>(outer.getType()))
      return use.set(bringIn(outer, /*isInit=*/true));
    Value &inner = captured[outer];
    if (!inner)
      inner = bringIn(outer, /*isInit=*/false);
    use.set(inner);
  }

  SmallVector<Value> operands;

private:
  Value bringIn(Value outer, bool isInit) {
    entry.setInsertionPointToStart(&kernel.front());
    Location loc = outer.getLoc();
    if (isInit && stripReshapes(outer).getDefiningOp<tensor::EmptyOp>())
      return emitEmpty(entry, loc, outer.getType());
    if (outer.getDefiningOp<kernel::SizeOp>() ||
        (!isa<TensorType>(outer.getType()) &&
         matchPattern(outer, m_Constant())))
      return entry.clone(*outer.getDefiningOp())->getResult(0);
    // No calling convention has to know complex numbers.
    if (isa<ComplexType>(outer.getType())) {
      Value real = pass(caller.createOrFold<complex::ReOp>(loc, outer));
      Value imaginary = pass(caller.createOrFold<complex::ImOp>(loc, outer));
      return complex::CreateOp::create(entry, loc, outer.getType(), real,
                                       imaginary);
    }
    return pass(outer);
  }

  Value pass(Value outer) {
    operands.push_back(outer);
    return kernel.front().addArgument(outer.getType(), outer.getLoc());
  }

  KernelOp kernel;
  OpBuilder &caller;
  OpBuilder entry;
  DenseMap<Value, Value> captured;
};

class Outliner {
public:
  explicit Outliner(ModuleOp module) : symbols(module) {}
  void outline(const StageGroup &group);

private:
  KernelOp keepIfNew(KernelOp kernel);

  SymbolTable symbols;
  DenseMap<llvm::hash_code, SmallVector<KernelOp, 1>> kernels;
  unsigned kernelCount = 0;
};

} // namespace

KernelOp Outliner::keepIfNew(KernelOp kernel) {
  llvm::hash_code hash = hash_value(kernel.getFunctionType());
  kernel.front().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  SmallVector<KernelOp, 1> &alike = kernels[hash];
  for (KernelOp other : alike) {
    if (other.getSharedLoops() == kernel.getSharedLoops() &&
        OperationEquivalence::isRegionEquivalentTo(
            &other.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return other;
    }
  }
  kernel.setName("kernel" + std::to_string(kernelCount++));
  symbols.insert(kernel);
  return alike.emplace_back(kernel);
}

void Outliner::outline(const StageGroup &group) {
  Operation *last = group.stages.back();
  OpBuilder caller(last->getNextNode());
  Location loc = caller.getFusedLoc(
      llvm::map_to_vector(group.stages, std::mem_fn(&Operation::getLoc)));
  OpBuilder nowhere(last->getContext());
  auto kernel = KernelOp::create(
      nowhere, loc, "kernel", caller.getFunctionType({}, {}), group.sharedLoops,
      /*schedule=*/nullptr, /*gpu_schedule=*/nullptr,
      /*arg_attrs=*/nullptr, /*res_attrs=*/nullptr);
  Block *body = kernel.addEntryBlock();
  for (Operation *stage : group.stages)
    stage->moveBefore(body, body->end());

  Captures captures(kernel, caller);
  auto isOutside = [&](OpOperand &use) {
    return !kernel->isAncestor(use.getOwner());
  };
  SmallVector<Value> results;
  for (Operation *stage : group.stages) {
    stage->walk([&](Operation *op) {
      for (OpOperand &use : op->getOpOperands())
        captures.redirect(use);
    });
    for (Value result : stage->getResults())
      if (isa<kernel::ProcedureOp>(stage) ||
          llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  }

  SmallVector<Type> types(ValueRange(results).getTypes());
  auto launch =
      kernel::LaunchOp::create(caller, loc, types, "kernel", captures.operands);
  for (auto [inner, outer] : llvm::zip(results, launch.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  OpBuilder end = OpBuilder::atBlockEnd(body);
  kernel::YieldOp::create(end, loc, results);
  kernel.setType(caller.getFunctionType(body->getArgumentTypes(), types));
  launch.setKernel(keepIfNew(kernel).getName());
}

namespace {
struct OutlineKernels : topt::impl::OutlineKernelsBase<OutlineKernels> {
  explicit OutlineKernels(const GroupingPolicy *policy = nullptr)
      : policy(policy) {}

  StringRef getArgument() const override {
    return policy ? policy->passName : Base::getArgument();
  }

  void runOnOperation() override {
    std::vector<StageGroup> groups;
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      llvm::append_range(groups, groupStages(function.front(), policy));
      walkOutsideStages(function, [&](Operation *op) {
        if (!isa<kernel::StageOp, kernel::ProcedureOp>(op))
          for (Region &region : op->getRegions())
            for (Block &block : region)
              llvm::append_range(groups, groupStages(block, policy));
      });
    }
    Outliner outliner(getOperation());
    for (const StageGroup &stages : groups)
      outliner.outline(stages);
  }

  const GroupingPolicy *policy;
};
} // namespace

std::unique_ptr<Pass> topt::createOutlineKernels(const GroupingPolicy *policy) {
  return std::make_unique<OutlineKernels>(policy);
}
