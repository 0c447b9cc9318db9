//===- Registry.h - Teaching the importer new ops ---------------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_REGISTRY_H
#define TENSOROPT_IMPORT_REGISTRY_H

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringMap.h"

#include <functional>

namespace mlir::topt {

/// Replaces `op` with `topt` ops, or emits an error and fails. The rewriter
/// inserts before `op`, and what it builds is verified afterwards.
///
/// Operands are tensors of supported element types, with static shapes: an op
/// with unknown sizes waits until they are specialised. A result may then still
/// have a `?`, which its replacement settles. Regions have been imported,
/// tuples flattened and tokens dropped. Nothing else has been checked.
using ImportHandler =
    std::function<LogicalResult(Operation *op, RewriterBase &rewriter)>;

/// The handlers that a host adds to those built in, or puts in their place.
/// Each context has its own:
///
///   registry.addExtension(+[](MLIRContext *, topt::ToptDialect *dialect) {
///     topt::ImportRegistry::of(*dialect).addCustomCall("gelu", importGelu);
///   });
class ImportRegistry : public DialectInterface::Base<ImportRegistry> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportRegistry)
  explicit ImportRegistry(Dialect *dialect) : Base(dialect) {}

  /// The registry of the context in which `toptDialect` is loaded.
  static ImportRegistry &of(Dialect &toptDialect);

  /// Handles every op called `name`, such as "host.gelu".
  void addOp(StringRef name, ImportHandler handler) {
    ops[name] = std::move(handler);
  }

  /// Handles every `stablehlo.custom_call` whose target is `target`.
  void addCustomCall(StringRef target, ImportHandler handler) {
    customCalls[target] = std::move(handler);
  }

private:
  friend class Importer;

  llvm::StringMap<ImportHandler> ops;
  llvm::StringMap<ImportHandler> customCalls;
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_REGISTRY_H
