//===- Diagnostics.h - From MLIR's diagnostics to one error ---------------===//

#ifndef TENSOROPT_IMPORT_DIAGNOSTICS_H
#define TENSOROPT_IMPORT_DIAGNOSTICS_H

#include "Support/Failure.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::topt {

/// While it lives, keeps the first errors of a context as text, with the lines
/// of `sources` that they point at. It never opens a file that a location
/// names.
class DiagnosticCollector {
public:
  DiagnosticCollector(MLIRContext &context, llvm::SourceMgr &sources);

  /// For when something has failed.
  llvm::Error takeError();

private:
  void collect(Diagnostic &diagnostic);
  void print(const Diagnostic &diagnostic, StringRef severity);
  /// Empty unless `location` is in the program's own text.
  StringRef getTextFromLineOf(FileLineColLoc location) const;
  StringRef getForeignOpAt(FileLineColLoc location) const;
  void printSourceLine(FileLineColLoc location);

  llvm::SourceMgr &sources;
  std::string text;
  tensor_opt::Failure::Place place;
  unsigned errorCount = 0;
  ScopedDiagnosticHandler handler;
};

/// The same kind of error for what `prepareSource` says about `file`.
llvm::Error toSourceError(llvm::Error error, StringRef file);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_DIAGNOSTICS_H
