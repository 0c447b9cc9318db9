//===- Builtins.cpp - The handlers that the importer starts with ----------===//

#include "Import/Handlers/Builtins.h"
#include "TensorOpt/Import/Registry.h"

using namespace mlir;
using namespace mlir::topt;

Builtins::Builtins() {
  addElementwise();
  addRenamed();
  addProducts();
  addReductions();
  addControlFlow();
  addDynamicOps();
  addRandom();
  addDeprecated();
  addBatchNorm();
  addCollectives();
  addSparse();
  addCustomCalls();
  addChecks();
  addTensorFlow();
  addConstraints();
  addOpenShapes();
  addOpenWindows();
  addLapackSolves();
  addLapackOrthogonal();
}

const Builtins &Builtins::get() {
  static const Builtins builtins;
  return builtins;
}

const Builtin *Builtins::findOp(StringRef name) const {
  if (auto found = ops.find(name); found != ops.end())
    return &found->second;
  if (!name.consume_front("mhlo."))
    return nullptr;
  const Builtin *builtin = findOp(("stablehlo." + name).str());
  return builtin ? builtin : findOp(("chlo." + name).str());
}

const Builtin *Builtins::findCustomCall(StringRef target) const {
  auto found = customCalls.find(target);
  return found == customCalls.end() ? nullptr : &found->second;
}

ImportRegistry &ImportRegistry::of(Dialect &toptDialect) {
  if (auto *registry = toptDialect.getRegisteredInterface<ImportRegistry>())
    return *registry;
  return toptDialect.addInterface<ImportRegistry>();
}
