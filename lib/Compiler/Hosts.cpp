//===- Hosts.cpp - The pipelines, as other compilers see them -------------===//

#include "Compiler/Pipelines.h"
#include "TensorOpt-c/Registration.h"
#include "TensorOpt/Dialect/Ops.h"
#include "TensorOpt/Pipelines.h"

#include "mlir/CAPI/Registration.h"

using namespace mlir;

void topt::registerPipelines() {
  static const tensor_opt::CompileOptions options;
  static std::once_flag once;
  std::call_once(once, [] { registerPassesAndPipelines(options); });
}

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Topt, topt, topt::ToptDialect)

void topt_register_dialects(MlirDialectRegistry registry) {
  topt::registerDialects(*unwrap(registry));
}

void topt_register_pipelines() { topt::registerPipelines(); }
