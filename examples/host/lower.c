// Lowers a program to linalg through MLIR's C API.

#include <TensorOpt-c/Registration.h>

#include <mlir-c/Pass.h>
#include <stdio.h>

static const char program[] =
    "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
    "  %y = topt.floor %x : tensor<?xf32>\n"
    "  return %y : tensor<?xf32>\n"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  topt_register_dialects(registry);
  topt_register_pipelines();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  // Parsing would load the dialect too, but making its ops by hand would not.
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__topt__(), context);

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(program));
  if (mlirModuleIsNull(module))
    return 1;
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  if (mlirLogicalResultIsFailure(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          mlirStringRefCreateFromCString("topt-to-linalg"), print, stderr)) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(passes, root)))
    return 1;
  mlirOperationPrint(root, print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}
