//===- Import.cpp - The import pass ---------------------------------------===//

#include "Import/Functions.h"
#include "Import/Importer.h"
#include "Import/Passes.h"
#include "Import/Torch/TmTensor.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlir::topt {
#define GEN_PASS_DECL
#define GEN_PASS_DEF_IMPORTOPS
#define GEN_PASS_REGISTRATION
#include "Import/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

SmallVector<func::FuncOp> topt::getCallees(Operation *root,
                                           SymbolTable &symbols) {
  SmallVector<func::FuncOp> callees;
  auto add = [&](FlatSymbolRefAttr symbol) {
    if (auto callee = symbols.lookup<func::FuncOp>(symbol.getAttr()))
      callees.push_back(callee);
  };
  root->walk([&](Operation *op) {
    if (isa_and_present<ToptDialect>(op->getDialect()))
      return;
    op->getRawDictionaryAttrs().walk(add);
    if (Attribute properties = op->getPropertiesAsAttribute())
      properties.walk(add);
  });
  return callees;
}

/// JAX leaves the comparators and combiners of its custom calls public.
static void hideCalledComputations(ModuleOp module, SymbolTable &symbols) {
  module.walk([&](Operation *op) {
    if (isForeign(op) && op->getAttr("called_computations"))
      for (func::FuncOp callee : getCallees(op, symbols))
        callee.setPrivate();
  });
}

/// Imports the functions that can still run, and erases those that were called
/// only from what the import has dropped.
static LogicalResult importFunctions(ModuleOp module, Importer &importer) {
  SymbolTable symbols(module);
  hideCalledComputations(module, symbols);
  DenseSet<Operation *> unreached;
  for (func::FuncOp callee : getCallees(module, symbols))
    if (callee.isPrivate())
      unreached.insert(callee);

  SmallVector<Operation *> worklist;
  for (Operation &op : *module.getBody())
    if (!unreached.contains(&op))
      worklist.push_back(&op);
  for (size_t i = 0; i < worklist.size(); ++i) {
    Operation *op = worklist[i];
    // Any other op may be replaced.
    bool isFunction = isa<func::FuncOp>(op);
    SmallVector<func::FuncOp> callees;
    if (!isFunction)
      callees = getCallees(op, symbols);
    if (failed(importer.visit(op)))
      return failure();
    if (isFunction)
      callees = getCallees(op, symbols);
    for (func::FuncOp callee : callees)
      if (unreached.erase(callee))
        worklist.push_back(callee);
  }
  for (Operation *function : unreached)
    function->erase();
  return failure(importer.hasRefused());
}

static DictionaryAttr withoutForeign(DictionaryAttr attributes) {
  SmallVector<NamedAttribute> kept;
  for (NamedAttribute attribute : attributes)
    if (StringRef name = attribute.getName();
        (!name.starts_with("mhlo.") || name == "mhlo.memory_kind") &&
        !name.starts_with("sdy."))
      kept.push_back(attribute);
  return DictionaryAttr::getWithSorted(attributes.getContext(), kept);
}

/// Drops what only a tool with XLA's dialects could parse. A host's own
/// attributes stay.
static void dropForeignAttributes(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<ModuleOp, func::FuncOp, func::CallOp, func::ReturnOp>(op))
      op->setDiscardableAttrs(
          withoutForeign(op->getDiscardableAttrDictionary()));
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      SmallVector<DictionaryAttr> arguments, results;
      function.getAllArgAttrs(arguments);
      function.getAllResultAttrs(results);
      function.setAllArgAttrs(llvm::map_to_vector(arguments, withoutForeign));
      function.setAllResultAttrs(llvm::map_to_vector(results, withoutForeign));
    }
  });
}

namespace {
struct ImportOps : topt::impl::ImportOpsBase<ImportOps> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(importModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult importModule(ModuleOp module) {
    if (failed(tm_tensor::import(module)) || failed(checkStructure(module)))
      return failure();
    makeTypesPlain(module);
    if (failed(lowerQuantized(module)) || failed(flattenTuples(module)))
      return failure();
    FailureOr<bool> hasPlatforms = bindPlatformIndex(module, platformIndex);
    if (failed(hasPlatforms))
      return failure();
    Importer importer(&getContext(), /*evaluates=*/*hasPlatforms);
    if (failed(importFunctions(module, importer)))
      return failure();
    dropForeignAttributes(module);
    // The input is a user's, so this holds even if verifying is switched off.
    return failure(failed(verify(module)) ||
                   failed(specializeStaticEntries(module)));
  }
};
} // namespace

void topt::addImport(OpPassManager &pm) { pm.addPass(createImportOps()); }

namespace {
struct ImportOptions : PassPipelineOptions<ImportOptions> {
  Option<int64_t> platformIndex{
      *this, "platform-index", llvm::cl::init(-1),
      llvm::cl::desc("Which platform of a JAX export to take")};
};
} // namespace

void topt::registerImportPasses() {
  registerImportPhasePasses();
  PassPipelineRegistration<ImportOptions>(
      "topt-import", "From StableHLO, CHLO and TensorFlow ops to topt",
      [](OpPassManager &pm, const ImportOptions &options) {
        pm.addPass(createImportOps({options.platformIndex}));
      });
}
