//===- OpenSizes.cpp - Importing ops whose sizes stay open ----------------===//

#include "Import/Open/OpenSizes.h"

#include "Import/Importer.h"
#include "Import/Open/Bounds.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::topt;

OperandRange topt::getSizeOperands(Operation *op) {
  if (isa<ShapeAssertionOp>(op))
    return op->getOperands();
  if (isa<DynamicPadOp>(op))
    return op->getOperands().drop_front(2);
  return getGivenSizes(op).value_or(op->getOperands().take_front(0));
}

static bool hasSizeBounds(Type type) { return !getSizeBounds(type).empty(); }

bool topt::hasOpenSizes(ModuleOp module) {
  auto *registry = module.getContext()
                       ->getLoadedDialect<ToptDialect>()
                       ->getRegisteredInterface<ImportRegistry>();
  auto look = [&](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    bool isOpen = function
                      ? llvm::any_of(function.getArgumentTypes(), hasSizeBounds)
                  : isa_and_present<ToptDialect>(op->getDialect())
                      ? !getSizeOperands(op).empty()
                      : isForeign(op) ||
                            (registry && Importer::isRegistered(*registry, op));
    return isOpen ? WalkResult::interrupt() : WalkResult::advance();
  };
  return module.walk(look).wasInterrupted();
}

/// Drops the bounds from every type, and asserts those of the arguments.
static void replaceSizeBounds(ModuleOp module) {
  SmallVector<std::pair<BlockArgument, Integers>> bounded;
  module.walk([&](func::FuncOp function) {
    for (BlockArgument argument : function.getArguments())
      if (hasSizeBounds(argument.getType()))
        bounded.emplace_back(argument, getSizeBounds(argument.getType()));
  });
  dropSizeBounds(module);
  for (auto &[argument, bounds] : llvm::reverse(bounded)) {
    auto builder = OpBuilder::atBlockBegin(argument.getOwner());
    TensorBuilder t(builder, argument.getLoc());
    for (auto [d, bound] : llvm::enumerate(bounds))
      if (ShapedType::isStatic(bound))
        t.assertThat(t.sizeOf(argument, d), Comparison::LE, bound,
                     "dimension " + Twine(d) + " of argument " +
                         Twine(argument.getArgNumber()) +
                         " has size {0}, but its bound is {1}");
  }
}

namespace {
class OpenImporter : public Importer {
public:
  explicit OpenImporter(MLIRContext *context)
      : Importer(context, /*evaluates=*/true), sizes(context) {
    open = &sizes;
  }

  LogicalResult visit(Operation *op) override {
    OperandRange given = getSizeOperands(op);
    for (auto [i, size] : llvm::enumerate(given))
      if (Value traced = sizes.tracer.trace(size))
        op->setOperand(given.getBeginOperandIndex() + i, traced);
    sizes.forms.learn(op);
    return Importer::visit(op);
  }

private:
  LogicalResult refine(Operation *op) override {
    sizes.forms.learn(op);
    return success();
  }

  LogicalResult wait(Operation *op, StringRef name,
                     const Builtin &found) override {
    if (isa_and_present<ToptDialect>(op->getDialect()))
      return success();
    SmallVector<Type> types(op->getOperandTypes());
    if (auto *unranked =
            llvm::find_if(types, llvm::IsaPred<UnrankedTensorType>);
        unranked != types.end())
      return explain(op, name, "ranks", *unranked);
    if (found.open)
      return import(op, name, found.open);
    llvm::append_range(types, op->getResultTypes());
    if (auto *unknown = llvm::find_if(types, hasUnknownSize);
        unknown != types.end() && found.needs != Needs::Ranks)
      return explain(op, name, "sizes", *unknown);
    return import(op, name, found.handler);
  }

  static LogicalResult explain(Operation *op, StringRef name, StringRef lacking,
                               Type type) {
    return emitError(op->getLoc())
           << "'" << name << "' needs known " << lacking << ", but has " << type
           << "; specialise the shapes first";
  }

  OpenSizes sizes;
};
} // namespace

LogicalResult topt::prepareOpenSizes(ModuleOp module) {
  replaceSizeBounds(module);
  SmallVector<Operation *> calls;
  module.walk([&](Operation *op) {
    if (isForeign(op) && op->getName().stripDialect() == "composite")
      calls.push_back(op);
  });
  return success(llvm::all_of(calls, [](Operation *op) {
    return succeeded(OpenImporter(op->getContext()).visit(op));
  }));
}

LogicalResult topt::importOpenSizes(ModuleOp module) {
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (OpenImporter importer(module.getContext());
        failed(importer.visit(&op)) || importer.hasRefused())
      return failure();
  // A result that had no rank has one now.
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getBody().hasOneBlock())
      if (auto last = dyn_cast<func::ReturnOp>(function.front().back()))
        function.setFunctionType(function.getFunctionType().clone(
            function.getArgumentTypes(), last.getOperandTypes()));
  // The input is a user's, so this holds even if verifying is switched off.
  return verify(module);
}
