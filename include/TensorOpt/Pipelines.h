//===- Pipelines.h - TensorOpt's passes, for other compilers ----*- C++ -*-===//

#ifndef TENSOROPT_PIPELINES_H
#define TENSOROPT_PIPELINES_H

#include <cstdint>
#include <string>
#include <vector>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir {
class DialectRegistry;
class OpPassManager;

namespace topt {

/// Adds `topt`, and the dialects and interfaces that the pipelines work with.
/// It claims none of the names of StableHLO or TensorFlow.
void registerDialects(DialectRegistry &registry);

/// Lets textual pipelines name `topt-import`, `topt-to-linalg`,
/// `topt-cpu-pipeline`, `topt-gpu-pipeline` and their halves, with options.
void registerPipelines();

/// Later releases may add fields at the end.
struct OptimizationOptions {
  /// Without it nothing is simplified or fused, and loops are scalar.
  bool optimize = true;
  /// Leaves out the work on known zeros and on elements that nothing reads.
  bool structure = true;
  /// Lets `structure` lose the NaN of a zero times a value that is not finite.
  bool assumeFinite = false;
  /// If not empty, a file of schedules for the kernels of a CPU or a GPU.
  std::string schedules = {};
  /// For a CPU's or a GPU's schedules: the typical sizes of each argument that
  /// has a `?`, or of every argument.
  std::vector<std::vector<int64_t>> estimates = {};
  /// Gives a CPU's code DWARF line tables, from the locations of the ops.
  bool lineTables = false;
};

// Each of these runs on a module, includes the phases before it, and needs no
// `registerPipelines`.

/// From StableHLO, CHLO, TensorFlow and what `ImportRegistry` has, to `topt`.
void addImportPipeline(OpPassManager &pm);

/// To upstream dialects alone. Ops of other dialects stay.
void addLinalgPipeline(OpPassManager &pm,
                       const OptimizationOptions &options = {});

/// To the LLVM dialect, where a public `@f` is the `ToptEntry` `topt_entry_f`.
void addCpuPipeline(OpPassManager &pm, const llvm::TargetMachine &machine,
                    const OptimizationOptions &options = {});

/// To launches of the kernels in one `gpu.module`.
void addGpuPipeline(OpPassManager &pm, const OptimizationOptions &options = {});

// The last two in halves, between which a host may change the schedules of the
// kernels. Both halves take the same arguments.

void addCpuKernelFormation(OpPassManager &pm,
                           const llvm::TargetMachine &machine,
                           const OptimizationOptions &options = {});
void addCpuKernelLowering(OpPassManager &pm, const llvm::TargetMachine &machine,
                          const OptimizationOptions &options = {});
void addGpuKernelFormation(OpPassManager &pm,
                           const OptimizationOptions &options = {});
void addGpuKernelLowering(OpPassManager &pm,
                          const OptimizationOptions &options = {});

} // namespace topt
} // namespace mlir

#endif // TENSOROPT_PIPELINES_H
