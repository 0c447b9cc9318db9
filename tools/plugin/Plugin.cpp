//===- Plugin.cpp - TensorOpt inside a stock mlir-opt ---------------------===//

#include "TensorOpt/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TensorOpt", TOPT_VERSION,
          [](DialectRegistry *registry) {
            topt::registerDialects(*registry);
            topt::registerPipelines();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TensorOpt", TOPT_VERSION,
          topt::registerPipelines};
}
