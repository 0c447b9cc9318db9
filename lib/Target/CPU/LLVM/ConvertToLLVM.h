//===- ConvertToLLVM.h - The last conversion, for a program in parts ------===//

#ifndef TENSOROPT_TARGET_CPU_LLVM_CONVERTTOLLVM_H
#define TENSOROPT_TARGET_CPU_LLVM_CONVERTTOLLVM_H

#include "Target/CPU/Model.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::topt {

/// For the ops on scalars and vectors, and the branches, of any target.
void populateArithmeticToLLVM(const LLVMTypeConverter &converter,
                              RewritePatternSet &patterns);

/// What `topt-cpu-convert-to-llvm` does. It decides on seeing the whole
/// program, so that the parts of that can be converted on several threads.
class LLVMConversion {
public:
  LLVMConversion(ModuleOp program, const CpuModel &target);

  /// Whether `function` is to disappear into its callers.
  bool isInlined(StringAttr function) const {
    return inlined.contains(function);
  }

  /// `part` holds some of the program's functions, and declares the others.
  LogicalResult convert(ModuleOp part) const;

private:
  CpuModel target;
  DenseSet<StringAttr> inlined;
  bool onlyMovesBFloats;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_LLVM_CONVERTTOLLVM_H
