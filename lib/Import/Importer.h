//===- Importer.h - Handing each op to its handler --------------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_IMPORTER_H
#define TENSOROPT_IMPORT_IMPORTER_H

#include "Import/Handlers/Builtins.h"
#include "TensorOpt/Import/Registry.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::topt {

/// Whether `op` is of a dialect that importing must remove.
bool isForeign(Operation *op);

/// Whether `type` is a tensor with a `?`, or without a rank.
bool hasUnknownSize(Type type);

/// Goes through ops in order, so that what is learnt of a value reaches its
/// users. Ops that need more than is known are left to wait.
class Importer {
public:
  /// With `evaluates`, arithmetic on small integer constants is done on the
  /// way.
  Importer(MLIRContext *context, bool evaluates);
  virtual ~Importer() = default;

  virtual LogicalResult visit(Operation *op);

  /// Whether an op was refused by name. That does not end the visit, so that a
  /// user learns of all such ops at once.
  bool hasRefused() const { return !refused.empty(); }

  /// Whether a host has a handler for `op`, which is no custom call.
  static bool isRegistered(const ImportRegistry &registry, Operation *op) {
    return registry.ops.contains(op->getName().getStringRef());
  }

protected:
  /// Whether all is known that ever will be, so that no op is to wait.
  virtual bool isFinal() const { return false; }

  /// Whether `op` is left for a host to lower, though nothing else is to wait.
  virtual bool mayKeep(Operation *op, const Builtin &found) const {
    return false;
  }

  /// Called on each op that is kept or newly built, after its regions.
  virtual LogicalResult refine(Operation *op) { return success(); }

  /// Called on each op that needs more than is known, after its regions.
  virtual LogicalResult wait(Operation *op, StringRef name,
                             const Builtin &found) {
    return success();
  }

  LogicalResult import(Operation *op, StringRef name,
                       const Builtin::Handler &handler);
  static LogicalResult verifyAlone(Operation *op);

  /// Set if sizes are to stay open.
  OpenSizes *open = nullptr;

private:
  /// A host's, or else ours. Its handler is empty if there is neither.
  Builtin findHandler(Operation *op, StringRef name) const;
  LogicalResult visitRegion(Region &region);
  LogicalResult visitOnlyBranch(Operation *op, Region &branch);
  LogicalResult settle(Operation *op);
  void evaluate(Operation *op);
  void refuse(Operation *op, StringRef name);

  IRRewriter rewriter;
  const ImportRegistry *hostRegistry;
  bool evaluates;
  unsigned depth = 0;
  llvm::StringSet<> refused;
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_IMPORTER_H
