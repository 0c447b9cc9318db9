//===- SpecializeShapes.cpp - From unknown sizes to static ones -----------===//
//
// One walk in program order carries sizes, and the integers computed from them,
// from the arguments to the results. A function is copied for each way in which
// it is called.
//
//===----------------------------------------------------------------------===//

#include "Import/Functions.h"
#include "Import/Importer.h"
#include "Import/Open/Bounds.h"
#include "Import/Open/OpenSizes.h"
#include "Import/Passes.h"
#include "Import/Source.h"
#include "Import/UpstreamSizes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

namespace mlir::topt {
#define GEN_PASS_DECL_SPECIALIZESHAPES
#define GEN_PASS_DEF_SPECIALIZESHAPES
#include "Import/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// Growth by copies shows only as they are made, so this must be quick to
/// reach.
static constexpr int64_t maxRepeatedOps = 250'000;

static bool hasUnknownResult(Operation *op) {
  return llvm::any_of(op->getResultTypes(), hasUnknownSize);
}

/// Whether `op` is ours, and has more to gain from known sizes.
static bool waitsForSizes(Operation *op) {
  return isForeign(op) || isa<DynamicPadOp, ShapeAssertionOp>(op) ||
         (isa_and_present<ToptDialect>(op->getDialect()) &&
          hasUnknownResult(op));
}

static bool isUnfinished(func::FuncOp function) {
  auto check = [](Operation *op) {
    return waitsForSizes(op) || hasUnknownResult(op) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
  };
  return !function.isExternal() &&
         (llvm::any_of(function.getArgumentTypes(), hasUnknownSize) ||
          function.walk(check).wasInterrupted());
}

/// The value of a constant that could be a size or a shape, or null.
static Attribute getSizeLike(Value value) {
  Attribute constant;
  if (getConstantIntegers(value))
    matchPattern(value, m_Constant(&constant));
  return constant;
}

/// JAX divides sizes in functions of their own, whose types are static.
static bool mayComputeSizes(func::CallOp call, func::FuncOp callee) {
  auto isShortList = [](Type type) {
    return isTensorOf(type, BoolKind | IntegerKind) &&
           cast<TensorType>(type).getRank() <= 1;
  };
  return callee && !callee.isExternal() &&
         !llvm::is_contained(llvm::map_range(call.getOperands(), getSizeLike),
                             Attribute()) &&
         llvm::all_of(call.getResultTypes(), isShortList);
}

static bool isWithinBounds(Type given, Type declared) {
  for (auto [d, bound] : llvm::enumerate(getSizeBounds(declared)))
    if (ShapedType::isStatic(bound) &&
        cast<ShapedType>(given).getDimSize(d) > bound)
      return false;
  return true;
}

static LogicalResult checkArguments(func::FuncOp function, TypeRange types) {
  if (types.size() != function.getNumArguments())
    return emitError(function.getLoc())
           << "'" << function.getName() << "' takes "
           << function.getNumArguments() << " arguments, but is given "
           << types.size();
  for (auto [i, declared, given] :
       llvm::enumerate(function.getArgumentTypes(), types))
    if (hasUnknownSize(given) ||
        failed(verifyCompatibleShape(declared, given)) ||
        !isWithinBounds(given, declared) ||
        getElementTypeOrSelf(declared) != getElementTypeOrSelf(given))
      return emitError(function.getLoc())
             << "argument " << i << " of '" << function.getName() << "' is "
             << declared << ", but is given " << given;
  return success();
}

namespace {

class Specializer : Importer {
public:
  /// Without `insists`, sizes that are values may stay unknown.
  Specializer(ModuleOp module, bool insists);

  /// Whether `function`, or one that it calls, has unknown sizes or waiting
  /// ops.
  bool isGeneric(func::FuncOp function) const {
    return generic.contains(function);
  }
  bool isCalled(func::FuncOp function) const {
    return callers.contains(function);
  }

  /// Puts a static copy in the place of `function`.
  LogicalResult specializeEntry(func::FuncOp function, TypeRange types);

  /// Erases the generic functions, but for those in `kept` and their callees.
  void eraseGeneric(SmallVector<func::FuncOp> kept);

private:
  LogicalResult visit(Operation *op) override {
    if (insists && isUpstream(op))
      return resolveSizes(op, [&](Operation *inner) { return visit(inner); });
    return Importer::visit(op);
  }
  bool isFinal() const override { return true; }
  bool mayKeep(Operation *op, const Builtin &found) const override;
  LogicalResult refine(Operation *op) override;
  LogicalResult refineCall(func::CallOp call);
  FailureOr<func::FuncOp> specialize(func::FuncOp function, TypeRange types,
                                     ArrayRef<Attribute> constants);

  bool insists;
  SymbolTable symbols;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  SetVector<Operation *> generic;
  DenseSet<Operation *> active;
  /// By the name, the argument types and the constant arguments.
  DenseMap<ArrayAttr, func::FuncOp> copies;
  unsigned numCopies = 0;
  /// The first copy of a function takes its place, and adds nothing.
  DenseSet<Operation *> copied;
  int64_t numRepeatedOps = 0;
};

} // namespace

Specializer::Specializer(ModuleOp module, bool insists)
    : Importer(module.getContext(), /*evaluates=*/true), insists(insists),
      symbols(module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (isUnfinished(function))
      generic.insert(function);
  if (generic.empty())
    return;
  for (auto function : module.getOps<func::FuncOp>())
    for (func::FuncOp callee : getCallees(function, symbols))
      callers[callee].push_back(function);
  for (size_t i = 0; i < generic.size(); ++i)
    generic.insert_range(callers.lookup(generic[i]));
}

/// A size from data is left for a host, which can lower it.
bool Specializer::mayKeep(Operation *op, const Builtin &found) const {
  if (insists || found.needs != Needs::Constants || !hasUnknownResult(op))
    return false;
  if (isForeign(op))
    return found.open && op->getNumOperands() > 0 &&
           !getSizeLike(op->getOperands().back());
  return !llvm::all_of(getSizeOperands(op), getSizeLike);
}

FailureOr<func::FuncOp> Specializer::specialize(func::FuncOp function,
                                                TypeRange types,
                                                ArrayRef<Attribute> constants) {
  if (!active.insert(function).second)
    return emitError(function.getLoc())
           << "'" << function.getName()
           << "' calls itself, and recursion is not supported";
  if (!copied.insert(function).second)
    function.walk([&](Operation *) { ++numRepeatedOps; });
  if (numRepeatedOps > maxRepeatedOps)
    return emitError(function.getLoc())
           << "copies of functions for the sizes that they are given would "
              "add more than "
           << maxRepeatedOps << " ops; write repeated calls as a loop";
  func::FuncOp copy = function.clone();
  // The symbol table would search for a free suffix from 0 each time.
  copy.setName((function.getName() + "_" + Twine(numCopies++)).str());
  symbols.insert(copy, function->getIterator());
  auto builder = OpBuilder::atBlockBegin(&copy.front());
  for (auto [argument, type] : llvm::zip_equal(copy.getArguments(), types))
    argument.setType(type);
  dropSizeBounds(copy);
  for (auto [argument, constant] : llvm::zip(copy.getArguments(), constants))
    if (constant)
      argument.replaceAllUsesWith(
          ConstantOp::create(builder, argument.getLoc(), argument.getType(),
                             cast<ElementsAttr>(constant)));
  if (failed(visit(copy)) || hasRefused())
    return failure();

  TypeRange results = copy.getResultTypes();
  if (auto last = dyn_cast<func::ReturnOp>(copy.back().back()))
    results = last.getOperandTypes();
  copy.setFunctionType(
      builder.getFunctionType(copy.front().getArgumentTypes(), results));
  copy.walk([](ConstantOp constant) {
    if (constant->use_empty())
      constant.erase();
  });
  active.erase(function);
  return copy;
}

LogicalResult Specializer::refineCall(func::CallOp call) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  if (!(isGeneric(callee) || mayComputeSizes(call, callee)) ||
      llvm::any_of(call.getOperandTypes(), hasUnknownSize))
    return success();
  if (failed(checkArguments(callee, call.getOperandTypes())))
    return failure();

  SmallVector<Attribute> constants, parts = {call.getCalleeAttr()};
  for (Value operand : call.getOperands()) {
    constants.push_back(getSizeLike(operand));
    parts.push_back(constants.back() ? constants.back()
                                     : TypeAttr::get(operand.getType()));
  }
  auto key = ArrayAttr::get(call.getContext(), parts);
  if (!copies.contains(key)) {
    FailureOr<func::FuncOp> copy =
        specialize(callee, call.getOperandTypes(), constants);
    if (failed(copy))
      return failure();
    copy->setPrivate();
    copies[key] = *copy;
  }

  func::FuncOp copy = copies[key];
  call.setCallee(copy.getName());
  for (auto [result, type] :
       llvm::zip(call.getResults(), copy.getResultTypes()))
    result.setType(type);
  OpBuilder builder(call);
  for (auto [result, returned] :
       llvm::zip(call.getResults(), copy.back().back().getOperands()))
    if (copy.getBody().hasOneBlock() && getSizeLike(returned))
      result.replaceAllUsesWith(
          builder.clone(*returned.getDefiningOp())->getResult(0));
  return success();
}

LogicalResult Specializer::refine(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return refineCall(call);
  if (!isa_and_present<ToptDialect>(op->getDialect()))
    return success();
  if (failed(verifyAlone(op)))
    return failure();
  if (!hasUnknownResult(op))
    return success();
  FailureOr<SmallVector<Type>> types = refineResultTypes(op);
  if (failed(types))
    return failure();
  for (auto [result, type] : llvm::zip_equal(op->getResults(), *types))
    result.setType(type);
  if (hasUnknownResult(op) &&
      llvm::none_of(op->getOperandTypes(), hasUnknownSize))
    return emitError(op->getLoc())
           << "the sizes of the results of '" << op->getName()
           << "' do not follow from those of the arguments";
  return verifyAlone(op);
}

LogicalResult Specializer::specializeEntry(func::FuncOp function,
                                           TypeRange types) {
  FailureOr<func::FuncOp> copy = specialize(function, types, {});
  if (failed(copy))
    return failure();
  StringAttr name = function.getNameAttr();
  generic.remove(function);
  symbols.erase(function);
  symbols.remove(*copy);
  copy->setName(name);
  symbols.insert(*copy);
  return success();
}

void Specializer::eraseGeneric(SmallVector<func::FuncOp> kept) {
  DenseSet<Operation *> reached;
  while (!kept.empty())
    if (func::FuncOp function = kept.pop_back_val();
        reached.insert(function).second)
      kept.append(getCallees(function, symbols));
  for (Operation *function : generic)
    if (!reached.contains(function))
      symbols.erase(function);
}

LogicalResult topt::specializeStaticEntries(ModuleOp module, bool insists) {
  // The unknown sizes of a host's ops are the host's business.
  auto isOurs = [](Operation *op) {
    return waitsForSizes(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!module.walk(isOurs).wasInterrupted())
    return success();

  Specializer specializer(module, insists);
  SmallVector<func::FuncOp> entries, kept;
  for (auto function : module.getOps<func::FuncOp>()) {
    bool isCalled = specializer.isCalled(function);
    if (specializer.isGeneric(function) && !isCalled &&
        llvm::none_of(function.getArgumentTypes(), hasUnknownSize))
      entries.push_back(function);
    else if (!isCalled || !function.isPrivate())
      kept.push_back(function);
  }
  if (entries.empty())
    return success();
  for (func::FuncOp entry : entries) {
    StringAttr name = entry.getNameAttr();
    if (failed(specializer.specializeEntry(entry, entry.getArgumentTypes())))
      return failure();
    kept.push_back(module.lookupSymbol<func::FuncOp>(name));
  }
  specializer.eraseGeneric(kept);
  return verify(module);
}

namespace {
struct SpecializeShapes : topt::impl::SpecializeShapesBase<SpecializeShapes> {
  using Base::Base;

  SpecializeShapes(StringRef function, ArrayRef<Type> types) : types(types) {
    functionName = function.str();
  }

  void runOnOperation() override {
    if (failed(specializeModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult specializeModule(ModuleOp module) {
    SmallVector<Type> given = types;
    for (const std::string &text : typeNames)
      if (!given.emplace_back(parseType(text, &getContext())))
        return failure();
    auto function = module.lookupSymbol<func::FuncOp>(functionName);
    if (!function)
      return emitError(module.getLoc())
             << "there is no function '" << functionName << "'";
    if (failed(checkArguments(function, given)))
      return failure();

    Specializer specializer(module, /*insists=*/true);
    bool isGeneric = specializer.isGeneric(function);
    if (isGeneric && failed(specializer.specializeEntry(function, given)))
      return failure();
    specializer.eraseGeneric({module.lookupSymbol<func::FuncOp>(functionName)});
    return isGeneric ? verify(module) : success();
  }

  SmallVector<Type> types;
};
} // namespace

std::unique_ptr<Pass>
topt::createSpecializeShapesPass(StringRef function,
                                 ArrayRef<Type> argumentTypes) {
  return std::make_unique<SpecializeShapes>(function, argumentTypes);
}
