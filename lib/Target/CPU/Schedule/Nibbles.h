//===- Nibbles.h - Bound integers of 4 bits, two to a byte ----------------===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_NIBBLES_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_NIBBLES_H

#include "Kernels/Analysis/StageInfo.h"

namespace mlir::topt::cpu {

/// The large arguments of a scheduled kernel of which it uses only the low half
/// of each byte, and which it would read as fast with two halves to a byte.
SmallVector<unsigned> findNibbleArguments(KernelOp kernel);

/// A kernel, in no module yet, that packs such an argument of `type`.
KernelOp makeNibblePacker(Location loc, Type type);

/// Makes the kernel of `argument` read it as what that packer gives.
void readAsNibbles(BlockArgument argument, Type packed);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_NIBBLES_H
