//===- Stop.cpp - Ending a compilation early ------------------------------===//

#include "Support/Stop.h"

#include "Support/Failure.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Pass.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::Failure;

static thread_local const volatile int32_t *innermost;

StopScope::StopScope(const volatile int32_t *flag)
    : outer(std::exchange(innermost, flag)) {}

StopScope::~StopScope() { innermost = outer; }

const volatile int32_t *StopScope::getFlag() { return innermost; }

bool topt::isStopping() {
  return innermost && __atomic_load_n(innermost, __ATOMIC_RELAXED);
}

llvm::Error topt::orStopped(llvm::Error outcome) {
  if (!isStopping())
    return outcome;
  llvm::consumeError(std::move(outcome));
  return tensor_opt::fail(Failure::Kind::Stopped, "the compiler was stopped");
}

namespace {

struct Watcher : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (isStopping())
      signalPassFailure(pass);
  }
};

struct EmptyOnStop : llvm::FunctionPass {
  static inline char ID = 0;

  EmptyOnStop() : FunctionPass(ID) {}

  bool runOnFunction(llvm::Function &function) override {
    if (!isStopping())
      return false;
    function.dropAllReferences();
    llvm::LLVMContext &context = function.getContext();
    new llvm::UnreachableInst(context,
                              llvm::BasicBlock::Create(context, "", &function));
    return true;
  }
};

} // namespace

void topt::watchForStop(PassManager &pm) {
  if (innermost)
    pm.addInstrumentation(std::make_unique<Watcher>());
}

llvm::Pass *topt::createEmptyOnStopPass() { return new EmptyOnStop; }
