//===- Panels.h - Bound weights in the order in which products read them --===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_PANELS_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_PANELS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

/// A part of a product's column operand that would be read faster from panels.
struct Panels {
  static std::optional<Panels> find(KernelOp kernel, size_t stage,
                                    const CpuModel &target);

  /// The loops that it depends on, with panels in place of the columns. The
  /// columns of a panel come last.
  SmallVector<int64_t> getShape(const StageInfo &info) const;

  size_t stage;
  Value value;
  int64_t width;
  /// The last register tile may reach into so many more panels.
  int64_t spare;
  /// The arguments of the kernel that it is made of.
  SmallVector<unsigned> inputs;
  /// Whether a block is still packed from them, since that widens it once.
  bool isRepacked = false;
};

/// A new kernel in `symbols`, which fills `panels` from their `inputs`.
KernelOp makePanelPacker(KernelOp kernel, const Panels &panels,
                         SymbolTable &symbols);

/// A copy of `kernel` in `symbols`, with one more argument for each of
/// `chosen`.
KernelOp makePanelReader(KernelOp kernel, ArrayRef<const Panels *> chosen,
                         SymbolTable &symbols, const CpuModel &target);

/// After the arguments or the results in the body of `kernel` have changed.
void updateType(KernelOp kernel);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_PANELS_H
