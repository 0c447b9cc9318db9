// An opt tool with an op of its own, which it lowers to topt and hands on.

#include <TensorOpt/Dialect/Ops.h>
#include <TensorOpt/Pipelines.h>

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace mlir;

namespace toy {

/// `x * logistic(x)`. A larger dialect would define it in ODS.
class SwishOp : public Op<SwishOp, OpTrait::OneOperand, OpTrait::OneResult,
                          OpTrait::SameOperandsAndResultType> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwishOp)
  using Op::Op;
  static StringRef getOperationName() { return "toy.swish"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  LogicalResult verify() {
    if (topt::isTensorOf(getOperand().getType(), topt::FloatKind))
      return success();
    return emitOpError("needs a ranked tensor of floats");
  }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)
  static StringRef getDialectNamespace() { return "toy"; }

  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addOperations<SwishOp>();
  }
};

struct ToyToTopt : PassWrapper<ToyToTopt, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyToTopt)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<topt::ToptDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([](SwishOp op) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      Value gate = topt::LogisticOp::create(builder, op.getOperand());
      op->replaceAllUsesWith(
          topt::MulOp::create(builder, op.getOperand(), gate));
      op.erase();
    });
  }
};

} // namespace toy

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<toy::ToyDialect>();
  topt::registerDialects(registry);

  topt::registerPipelines();
  PassPipelineRegistration<>("toy-to-linalg", "Lower toy, by way of topt",
                             [](OpPassManager &pm) {
                               pm.addPass(std::make_unique<toy::ToyToTopt>());
                               topt::addLinalgPipeline(pm);
                             });
  return asMainReturnCode(MlirOptMain(argc, argv, "toy-opt\n", registry));
}
