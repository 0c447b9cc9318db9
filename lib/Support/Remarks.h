//===- Remarks.h - What a pass tells the user of its decisions ------------===//
//
// These are MLIR's optimisation remarks. `tensor-run --explain` shows them, as
// does `tensor-opt --remarks-filter='.*'`. Otherwise nothing is formatted.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_SUPPORT_REMARKS_H
#define TENSOROPT_SUPPORT_REMARKS_H

#include "mlir/IR/Remarks.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::topt {

inline constexpr StringLiteral kProgramRemarks = "program";
inline constexpr StringLiteral kKernelRemarks = "kernel";

/// Guards work that is done only for a remark.
inline bool wantsRemarks(MLIRContext *context) {
  return context->getRemarkEngine() != nullptr;
}

/// Such as "8x100", or "1" for no sizes.
inline std::string formatSizes(ArrayRef<int64_t> sizes) {
  if (sizes.empty())
    return "1";
  return llvm::formatv("{0:$[x]}",
                       llvm::make_range(sizes.begin(), sizes.end()));
}

/// Says what was done to the user's op at `loc`, in the terms of `formatv`.
template <typename... Args>
void explain(Location loc, const char *format, Args &&...args) {
  if (auto said = remark::passed(
          loc, remark::RemarkOpts::name("topt").category(kProgramRemarks)))
    said << llvm::formatv(format, args...).str();
}

/// Says how the function `kernel` is scheduled.
template <typename... Args>
void explainKernel(Operation *kernel, const char *format, Args &&...args) {
  if (wantsRemarks(kernel->getContext()))
    remark::analysis(kernel->getLoc(),
                     remark::RemarkOpts::name("topt")
                         .category(kKernelRemarks)
                         .function(SymbolTable::getSymbolName(kernel)))
        << llvm::formatv(format, args...).str();
}

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_REMARKS_H
