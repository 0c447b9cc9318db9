//===- Passes.h - From linalg to kernels on planned buffers ---------------===//

#ifndef TENSOROPT_KERNELS_PASSES_H
#define TENSOROPT_KERNELS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Kernels/Passes.h.inc"

/// On a library call on buffers: how many of them it reads. It writes the rest.
constexpr llvm::StringLiteral inputCountAttrName = "topt.input_count";

struct KernelOptions {
  /// Without it, each map and reduction is a kernel of its own.
  bool optimize = true;
  /// Forms kernels for many blocks of threads, rather than for a few cores.
  bool forGpu = false;
  bool hasFma = true;
  /// Adds a target's own function passes on fused stages.
  std::function<void(OpPassManager &)> addStagePasses;
};

/// From linalg on tensors to launches of kernels on planned buffers.
void addKernelFormation(OpPassManager &pm, const KernelOptions &options);

void registerKernelPasses();

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_PASSES_H
