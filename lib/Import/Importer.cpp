//===- Importer.cpp - Handing each op to its handler ----------------------===//

#include "Import/Importer.h"
#include "Import/OpNames.h"
#include "Import/Source.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::topt;

bool topt::isForeign(Operation *op) {
  return isForeignDialect(op->getName().getDialectNamespace());
}

bool topt::hasUnknownSize(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Whether `op` is StableHLO's or MHLO's `mnemonic`.
static bool isHlo(Operation *op, StringRef mnemonic) {
  auto [dialect, name] = op->getName().getStringRef().split('.');
  return name == mnemonic && dialect.ends_with("hlo") && isForeign(op);
}

static bool isForeignReturn(Operation *op) {
  return op->getName().stripDialect() == "return" && isForeign(op);
}

static LogicalResult importTerminators(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      if (block.empty() || !isForeignReturn(&block.back()))
        continue;
      Operation *end = &block.back();
      if (!llvm::all_of(end->getOperandTypes(),
                        llvm::IsaPred<RankedTensorType>))
        return emitError(end->getLoc(), "a region must yield ranked tensors");
      IRRewriter(end).replaceOpWithNewOp<YieldOp>(end, end->getOperands());
    }
  return success();
}

/// The target of a custom call, and the name of any other op.
static StringRef getHandlerName(Operation *op) {
  if (isHlo(op, "custom_call"))
    if (auto target = op->getAttrOfType<StringAttr>("call_target_name"))
      return target;
  return op->getName().getStringRef();
}

static SmallVector<Type> getTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

/// With `takesSizes`, an operand may be a list of upstream's indices.
static LogicalResult checkTypes(Operation *op, StringRef name,
                                bool takesSizes = false) {
  for (auto [position, type] : llvm::enumerate(getTypes(op))) {
    Type element = getElementTypeOrSelf(type);
    if (takesSizes && position < op->getNumOperands() && element.isIndex() &&
        isa<RankedTensorType>(type) && rankOf(op->getOperand(position)) == 1)
      continue;
    if (isa<TensorType>(type) && TensorType::isValidElementType(element) &&
        isTensorOf(RankedTensorType::get({}, element), AnyKind))
      continue;
    bool isQuantized = element.getDialect().getNamespace() == "quant";
    return emitError(op->getLoc())
           << "'" << name << "' uses the " << (isQuantized ? "quantised " : "")
           << "type " << type << ", which is not supported";
  }
  return success();
}

static bool isKnown(Operation *op, Needs needs) {
  if (needs == Needs::Constants || op->getAttr("indices_of_shape_operands"))
    return false;
  // Its further operands describe blocks, whose sizes follow from the shapes.
  if (op->getNumOperands() > 2 && isHlo(op, "dot_general"))
    needs = Needs::Sizes;
  return llvm::all_of(getTypes(op), [&](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && (tensor.hasStaticShape() ||
                      (needs == Needs::Ranks && !tensor.getEncoding()));
  });
}

/// A custom call may end in one shape for each result. Applies and drops them.
static LogicalResult applyShapeOperands(ForeignOp &op) {
  if (!op.find("indices_of_shape_operands"))
    return success();
  int64_t end = std::ssize(op.operands), begin = end - std::ssize(op.types);
  if (!op.require(begin >= 0 && op.list("indices_of_shape_operands") ==
                                    sequence(begin, end),
                  "needs its last operands to be the shapes of its results"))
    return failure();
  op.resultShapes.assign(op.operands.begin() + begin, op.operands.end());
  for (Value result : llvm::reverse(op.op->getResults())) {
    if (op.open)
      op.operands.pop_back();
    else if (!popResultShape(op))
      return failure();
    result.setType(op.types.pop_back_val());
  }
  llvm::append_range(op.types, op.op->getResultTypes());
  op.op->setOperands(op.operands);
  return success();
}

/// The branch that a case on a constant takes. The others may be for another
/// platform or other sizes, and are not looked at.
static Region *getOnlyBranch(Operation *op) {
  if (op->getNumOperands() != 1 || op->getNumRegions() == 0)
    return nullptr;
  std::optional<Integers> index = getConstantIntegers(op->getOperand(0));
  if (!index || index->size() != 1)
    return nullptr;
  Region &branch = op->getRegion(
      std::min<uint64_t>(index->front(), op->getNumRegions() - 1));
  bool fits = branch.getNumArguments() == 0 &&
              llvm::equal(branch.front().back().getOperandTypes(),
                          op->getResultTypes(), [](Type lhs, Type rhs) {
                            return lhs == rhs || (hasUnknownSize(rhs) &&
                                                  isa<TensorType>(lhs));
                          });
  return fits ? &branch : nullptr;
}

Importer::Importer(MLIRContext *context, bool evaluates)
    : rewriter(context),
      hostRegistry(context->getLoadedDialect<ToptDialect>()
                       ->getRegisteredInterface<ImportRegistry>()),
      evaluates(evaluates) {}

Builtin Importer::findHandler(Operation *op, StringRef name) const {
  bool isCall = isHlo(op, "custom_call");
  if (hostRegistry) {
    const auto &handlers =
        isCall ? hostRegistry->customCalls : hostRegistry->ops;
    if (auto found = handlers.find(name); found != handlers.end())
      return {Needs::Sizes, [found](ForeignOp &foreign) {
                return found->second(foreign.op, foreign.rewriter);
              }};
  }
  const Builtins &all = Builtins::get();
  const Builtin *ours = isCall ? all.findCustomCall(name) : all.findOp(name);
  if (!ours)
    return {};
  return {ours->needs, std::cref(ours->handler),
          ours->open ? std::cref(ours->open) : Builtin::Handler()};
}

LogicalResult Importer::visit(Operation *op) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > maxBracketDepth)
    return emitError(op->getLoc())
           << "regions and calls nest more than " << maxBracketDepth << " deep";

  bool areSizesSettled =
      isFinal() || llvm::none_of(op->getResultTypes(), hasUnknownSize);
  if ((isHlo(op, "case") && areSizesSettled) || (isa<CaseOp>(op) && isFinal()))
    if (Region *branch = getOnlyBranch(op))
      return visitOnlyBranch(op, *branch);

  StringRef name = getHandlerName(op);
  // A terminator is imported with the op whose region it ends.
  if (isForeignReturn(op) && !isa<func::FuncOp>(op->getParentOp()))
    return checkTypes(op, name);
  Builtin found = findHandler(op, name);
  if (!found.handler && isForeign(op)) {
    refuse(op, name);
    return success();
  }

  // The regions of these take the op's operands.
  if (isFinal() && (isa<WhileOp>(op) || isHlo(op, "while") ||
                    op->getName().getDialectNamespace() == "sdy"))
    for (Region &region : op->getRegions())
      for (auto [argument, operand] :
           llvm::zip(region.getArguments(), op->getOperands()))
        if (hasUnknownSize(argument.getType()))
          argument.setType(operand.getType());
  for (Region &region : op->getRegions())
    if (failed(visitRegion(region)))
      return failure();
  if (!found.handler)
    return settle(op);

  if (failed(checkTypes(op, name, found.needs == Needs::Constants)))
    return failure();
  bool isReady = isFinal()
                     ? llvm::none_of(op->getOperandTypes(), hasUnknownSize)
                     : isKnown(op, found.needs);
  return isReady && !mayKeep(op, found) ? import(op, name, found.handler)
                                        : wait(op, name, found);
}

LogicalResult Importer::visitRegion(Region &region) {
  for (Block &block : region)
    for (Operation &op : llvm::make_early_inc_range(block))
      if (failed(visit(&op)))
        return failure();
  return success();
}

LogicalResult Importer::visitOnlyBranch(Operation *op, Region &branch) {
  if (failed(visitRegion(branch)))
    return failure();
  Operation *yield = &branch.front().back();
  rewriter.inlineBlockBefore(&branch.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

namespace {
/// Notes what a handler does to its op.
struct Outcome : RewriterBase::Listener {
  explicit Outcome(Operation *op) : op(op) {}

  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *old, ValueRange values) override {
    if (old == op)
      for (auto [result, value] : llvm::zip(old->getResults(), values))
        types.push_back(value ? value.getType() : result.getType());
  }
  void notifyOperationErased(Operation *erased) override {
    if (erased == op)
      op = nullptr;
  }

  Operation *op;
  SmallVector<Type> types;
};
} // namespace

LogicalResult Importer::import(Operation *op, StringRef name,
                               const Builtin::Handler &handler) {
  Location loc = op->getLoc();
  Block *block = op->getBlock();
  Operation *before = op->getPrevNode();
  Block::iterator end = std::next(op->getIterator());
  SmallVector<Type> declared(op->getResultTypes());

  // Failing passes the diagnostic on to the next handler.
  ScopedDiagnosticHandler renaming(loc.getContext(), [&](Diagnostic &error) {
    if (error.getLocation() != loc)
      return failure();
    std::string message = error.str(), renamed = nameSourceOp(message, name);
    if (renamed != message) {
      error = Diagnostic(loc, error.getSeverity());
      error << renamed;
    }
    return failure();
  });
  Outcome outcome(op);
  IRRewriter observed(op, &outcome);
  if (failed(importTerminators(op)))
    return failure();
  ForeignOp foreign(op, observed, name, open);
  if (failed(applyShapeOperands(foreign)) || failed(handler(foreign)))
    return failure();
  if (outcome.op)
    return emitError(loc) << "the handler of '" << name << "' left it in place";

  Block::iterator begin =
      before ? std::next(before->getIterator()) : block->begin();
  for (Operation &built :
       llvm::make_early_inc_range(llvm::make_range(begin, end)))
    if (failed(verifyAlone(&built)) || failed(settle(&built)))
      return failure();
  for (auto [type, given] : llvm::zip(declared, outcome.types))
    if (failed(verifyCompatibleShape(type, given)) ||
        getElementTypeOrSelf(type) != getElementTypeOrSelf(given))
      return emitError(loc) << "'" << name << "' gives " << given
                            << ", but is declared to give " << type;
  return success();
}

LogicalResult Importer::verifyAlone(Operation *op) {
  // A function's type follows its body, and is verified with the module.
  if (isa<func::ReturnOp>(op))
    return success();
  return failure(failed(op->getName().verifyInvariants(op)) ||
                 failed(op->getName().verifyRegionInvariants(op)));
}

LogicalResult Importer::settle(Operation *op) {
  if (failed(refine(op)))
    return failure();
  if (evaluates)
    evaluate(op);
  return success();
}

void Importer::evaluate(Operation *op) {
  constexpr int64_t maxElements = 128; // Two for each dimension.
  if (!isa_and_present<ToptDialect>(op->getDialect()) || isa<ConstantOp>(op) ||
      op->getNumResults() != 1)
    return;
  RankedTensorType type = typeOf(op->getResult(0));
  // torch-mlir counts the elements of an arange in f64.
  bool couldBeSizes = type.getElementType().isInteger() ||
                      (type.getElementType().isF64() && type.getRank() == 0 &&
                       isa<CeilOp, ConvertOp, DivOp, SubOp>(op));
  if (!couldBeSizes || !type.hasStaticShape() ||
      type.getNumElements() > maxElements ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return matchPattern(operand, m_Constant());
      }))
    return;
  SmallVector<OpFoldResult, 1> folded;
  if (failed(op->fold(folded)) || folded.empty())
    return;
  rewriter.setInsertionPoint(op);
  if (auto value = dyn_cast<Value>(folded[0]))
    rewriter.replaceOp(op, value);
  else
    rewriter.replaceOpWithNewOp<ConstantOp>(
        op, type, cast<ElementsAttr>(cast<Attribute>(folded[0])));
}

static StringRef explainRefusal(StringRef name) {
  for (StringRef word :
       {".all_", ".collective_", ".reduce_scatter", "_unreduced"})
    if (name.contains(word))
      return ": it is a collective, but a program runs on one device";
  if (name.contains("callback"))
    return ": a program cannot call back to a function that its text lacks; "
           "use tensor_opt.jit, or JAX_PLATFORMS=tensor_opt";
  for (StringRef word : {".infeed", ".outfeed", ".send", ".recv"})
    if (name.contains(word))
      return ": a program cannot exchange data with its host while it runs";
  return name.contains("quantize")
             ? ": only StableHLO's ops may use its uniformly quantised types"
             : "";
}

void Importer::refuse(Operation *op, StringRef name) {
  if (refused.insert(name).second)
    emitError(op->getLoc())
        << (isHlo(op, "custom_call") ? "the custom call '" : "'") << name
        << "' is not supported" << explainRefusal(name);
}
