//===- Model.h - What the CPU schedules know of the machine ---------------===//

#ifndef TENSOROPT_TARGET_CPU_MODEL_H
#define TENSOROPT_TARGET_CPU_MODEL_H

#include <cstdint>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::topt {

enum class VectorSet : uint8_t;

/// The defaults describe x86-64 with AVX2. A model follows from the instruction
/// set alone, so that the same features give the same bits on every machine:
/// the caches are those of a modest core, and are never asked of the CPU.
struct CpuModel {
  static CpuModel of(VectorSet vectors);
  static CpuModel of(const llvm::TargetMachine &machine);

  int64_t getLanes(int64_t elementBits) const {
    return vectorBits / elementBits;
  }

  VectorSet vectors;
  bool isX86 = true;
  int64_t vectorBits = 256;
  int64_t vectorRegisters = 16;
  /// Shuffles are cheap only within chunks of a register of this size.
  int64_t shuffleBits = 128;
  /// Larger strides between lanes are not worth shuffling.
  int64_t maxShuffledStride = 4;
  bool hasFma = true;
  /// Whether one instruction adds to each lane four products of bytes, or two
  /// of bf16s. Every x86 can add two of 16-bit integers.
  bool hasByteDot = false, hasBF16Dot = false;
  /// Whether it also multiplies blocks of both, as AArch64's `mmla`s do.
  bool hasMatrixUnit = false;
  /// What one such instruction sums, in 32-bit words.
  static constexpr int64_t kMatrixTerms = 2;
  /// The independent sums that keep it busy: two units with a latency of four.
  int64_t sumsInFlight = 8;
  /// Whether masked loads and stores of 32 and 64 bits are instructions.
  bool hasMaskedAccess = true;
  /// Whether it can gather, scatter and mask at full speed.
  bool hasMaskRegisters = false;

  int64_t firstCacheBytes = 32 << 10;
  int64_t secondCacheBytes = 512 << 10;
  /// Addresses this far apart compete for one set of the first cache.
  int64_t cacheWayBytes = 4096;
  /// How many rows its prefetcher follows side by side.
  int64_t prefetchedRows = 16;

  // The same for every CPU, since stages are grouped by them.

  static constexpr int64_t kLineBytes = 64;
  /// Work is counted in simple operations on one 32-bit element, of which a
  /// core does about a hundred in a nanosecond. This much repays handing a task
  /// to another thread.
  static constexpr double kTaskWork = 400e3;
  /// To fetch a cache line from memory, and to call a function.
  static constexpr double kLineWork = 128, kCallWork = 300;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MODEL_H
