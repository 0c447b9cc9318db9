//===- Builtins.h - The handlers that the importer starts with --*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_HANDLERS_BUILTINS_H
#define TENSOROPT_IMPORT_HANDLERS_BUILTINS_H

#include "Import/Handlers/ForeignOp.h"

namespace mlir::topt {

class LapackCallSite;

/// What must be known before a handler runs. Until then its op waits.
enum class Needs : uint8_t {
  Ranks,
  Sizes,
  /// The values that follow from sizes and constants, too.
  Constants,
};

struct Builtin {
  using Handler = std::function<LogicalResult(ForeignOp &)>;

  Needs needs;
  Handler handler;
  /// If set, takes the op while its sizes are open.
  Handler open = {};
};

/// For a handler that waits for sizes, since it then builds less, but can do
/// without them.
inline Builtin takingOpenSizes(const Builtin::Handler &handler,
                               Needs needs = Needs::Sizes) {
  return {needs, handler, handler};
}

class Builtins {
public:
  static const Builtins &get();

  /// An op of MHLO is found under the name that StableHLO or CHLO gives it.
  const Builtin *findOp(StringRef name) const;
  const Builtin *findCustomCall(StringRef target) const;

  llvm::StringMap<Builtin> ops, customCalls;

private:
  Builtins();

  void addElementwise();
  void addRenamed();
  void addProducts();
  void addReductions();
  void addControlFlow();
  void addDynamicOps();
  void addRandom();
  void addDeprecated();
  void addBatchNorm();
  void addCollectives();
  void addSparse();
  void addCustomCalls();
  void addChecks();
  void addTensorFlow();
  /// Wraps handlers that are there already.
  void addConstraints();
  /// Adds to them too.
  void addOpenShapes();
  void addOpenWindows();
  void addLapackSolves();
  void addLapackOrthogonal();

  /// Adds `lapack_{s,d,c,z}NAME_ffi` for `routines`, whose second is the
  /// complex name if that differs. The `targets` name no type, and take
  /// `elements`. The first operand has `rank` dimensions after its batch.
  void addLapack(LogicalResult (*handler)(LapackCallSite &),
                 ArrayRef<StringRef> routines, ArrayRef<StringRef> targets = {},
                 size_t rank = 2, StringRef elements = "sdcz");
};

/// Replaces `op` with its operands.
inline LogicalResult importIdentity(ForeignOp &op) {
  return op.replace(op.operands);
}

/// Makes the op the elementwise op `opName`, as accurate as its
/// `result_accuracy` asks, or refuses it.
LogicalResult becomeAccurate(ForeignOp &op, StringRef opName);

/// Applies a product's scales and sparsity to its first two operands, and
/// removes the others. False after an error.
bool expandScaledOperands(ForeignOp &op);

/// As `op.create`, for a product with one result. Those convert their operands
/// to the result's type. Where that would round floats, this multiplies in a
/// type that holds them, and rounds the result. An `algorithm` names the types
/// instead.
Value createProduct(ForeignOp &op, StringRef opName);

/// What the dimensions of a convolution are, as `topt.convolution` lists them.
struct ConvolutionLayouts {
  Integers input, kernel, output;
};
ConvolutionLayouts setConvolutionLayouts(ForeignOp &op);

/// Gives the op a region that calls its one called computation, to combine its
/// operands' elements.
bool addCalledCombiner(ForeignOp &op, Region &region);

/// Sets `padding_low` and `padding_high` from the pairs of `padding`.
void setPadding(ForeignOp &op, size_t rank);

/// Removes the last operand, and makes it the shape of the last result. Those
/// of its sizes that are open take its place.
bool popResultShape(ForeignOp &op);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_BUILTINS_H
