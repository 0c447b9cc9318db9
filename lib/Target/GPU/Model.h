//===- Model.h - The numbers that describe a GPU --------------------------===//
//
// They hold for every architecture from sm_80 on. A number that only tunes one
// schedule stands beside its use.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_TARGET_GPU_MODEL_H
#define TENSOROPT_TARGET_GPU_MODEL_H

#include <cstdint>
#include <string>

namespace mlir::topt {

/// The threads that run in step, and the banks of shared memory.
inline constexpr int64_t kWarpSize = 32;
/// The largest block in which a thread may still have all of its 255 registers.
inline constexpr int64_t kBlockSize = 256;
/// Blocks enough to give each multiprocessor of a large GPU one.
inline constexpr int64_t kFillingBlocks = 128;
/// One block does about this much work in the time that a launch takes.
inline constexpr double kLaunchWork = 400e3;

/// The bytes that a thread can load or store at once, the least that memory
/// delivers, and a line of the cache.
inline constexpr int64_t kWidestAccess = 16, kSectorBytes = 32,
                         kLineBytes = 128;
/// A kernel may declare 48 KiB. The rest is left for alignment.
inline constexpr int64_t kMostSharedBytes = int64_t{47} * 1024;
/// What is left of that beside the tiles of a product.
inline constexpr int64_t kSharedBytesBesideProduct = int64_t{28} * 1024;
/// Of 64 bits each. Fusion keeps far below it, but one op may not.
inline constexpr unsigned kMostParameters = 4095;
/// About what a thread's registers hold. More scratch goes to the arena.
inline constexpr int64_t kMostPrivateBytes = 1024;

/// Of the attribute of a kernel that has the position of the parameter with the
/// bytes of this open `buffer`.
inline std::string getBytesAttrName(unsigned buffer) {
  return "topt-bytes-of-" + std::to_string(buffer);
}

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_MODEL_H
