//===- TensorOpt.cpp - The tensor-opt tool --------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Import/Passes.h"
#include "Import/Reader.h"
#include "Target/CPU/Passes.h"
#include "TensorOpt/Dialect/Ops.h"
#include "Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  registry.insert<mlir::topt::ToptDialect, mlir::topt::kernel::KernelDialect>();

  // Import.
  mlir::topt::registerStablehloReader(registry);
  mlir::topt::registerImportPasses();

  // Transforms.
  mlir::topt::registerTransformsPasses();

  // Conversion.
  mlir::topt::registerConversionPasses();

  // Kernels.

  // Targets.
  mlir::topt::registerCpuPasses();

  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "TensorOpt's optimiser\n", registry));
}
