//===- Registration.h - TensorOpt through MLIR's C API ------------*- C -*-===//

#ifndef TENSOROPT_C_REGISTRATION_H
#define TENSOROPT_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The `topt` dialect alone: `mlirGetDialectHandle__topt__()`.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Topt, topt);

/// As the functions of TensorOpt/Pipelines.h.
MLIR_CAPI_EXPORTED void topt_register_dialects(MlirDialectRegistry registry);
MLIR_CAPI_EXPORTED void topt_register_pipelines(void);

#ifdef __cplusplus
}
#endif

#endif // TENSOROPT_C_REGISTRATION_H
