//===- SourceOps.h - From locations back to the user's ops ----------------===//

#ifndef TENSOROPT_COMPILER_EXPLAIN_SOURCEOPS_H
#define TENSOROPT_COMPILER_EXPLAIN_SOURCEOPS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::topt {

/// Knows the ops of a program as it was parsed. Passes keep their locations,
/// at most fused or inside a call site.
class SourceOps {
public:
  /// `file` is the name of the program's own text.
  SourceOps(ModuleOp parsed, StringRef file);

  /// "ops: add:3, tanh:4" and, if the program says where those were traced,
  /// "from: model.py:12". Nothing if no location is known.
  std::vector<std::string> describe(ArrayRef<Location> locations) const;

  /// "file:3", or "file:3 (model.py:12)".
  std::string getPlace(Location location) const;

private:
  struct SourceOp {
    OperationName name;
    /// 0 if its place in the program's text is not known.
    unsigned line = 0;
    std::string origin;
  };

  SmallVector<const SourceOp *> find(ArrayRef<Location> locations) const;

  std::string file;
  std::vector<SourceOp> ops;
  DenseMap<Location, size_t> numbers;
};

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_EXPLAIN_SOURCEOPS_H
