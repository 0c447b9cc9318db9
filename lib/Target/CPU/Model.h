//===- Model.h - What the CPU schedules know of the machine ---------------===//

#ifndef TENSOROPT_TARGET_CPU_MODEL_H
#define TENSOROPT_TARGET_CPU_MODEL_H

#include <cstdint>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::topt {

/// The defaults describe x86-64 with AVX2. Cache sizes are left out on purpose:
/// the same features must give the same bits on every machine.
struct CpuModel {
  enum class Family : uint8_t { X86, AArch64, Other };

  static CpuModel of(const llvm::TargetMachine &machine);

  Family family = Family::X86;
  int64_t vectorBits = 256;
  int64_t vectorRegisters = 16;
  bool hasFma = true;
  /// Whether masked loads and stores of 32 and 64 bits are instructions.
  bool hasMaskedAccess = true;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MODEL_H
