//===- Simulator.h - A GPU that runs on the host --------------------------===//
//
// The compiler turns each NVVM intrinsic and each access of memory in a kernel
// into a call of a hook. A site numbers one such instruction in its kernel.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_SIMULATOR_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_SIMULATOR_H

#include "Runtime/Gpu/Call.h"

namespace tensor_opt::runtime::simulator {

inline constexpr int kWarpSize = 32;

enum class Register : uint8_t { Thread, Block, Threads, Blocks };
enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };
enum class Factor : uint8_t { F16, BF16, S8, U8 };
enum class Space : uint8_t { Global, Shared, Local };

/// What is constant about an access. It travels as one i64.
struct Access {
  /// An update is atomic.
  enum Kind : uint8_t { Read, Write, Update };

  uint32_t site;
  uint16_t alignment;
  Space space;
  Kind kind;
};

struct Launch {
  /// Its position in the image.
  int64_t kernel;
  int64_t blocks, threads;
  /// The address of each argument.
  void **arguments;
};

namespace hooks {
/// i32 (i32 Register)
inline constexpr char kRead[] = "topt_sim_read";
/// ptr (): the block's shared memory.
inline constexpr char kShared[] = "topt_sim_shared";
/// void (ptr address, i64 bytes, ptr buffer, i64 its bytes, i64 Access)
inline constexpr char kAccess[] = "topt_sim_access";
/// void (i32 site)
inline constexpr char kBarrier[] = "topt_sim_barrier";
/// i64 (i32 site, i32 Shuffle, and the four operands of `shfl.sync`). Bit 32 of
/// the result is its predicate.
inline constexpr char kShuffle[] = "topt_sim_shuffle";
/// void (i32 site, i32 Factor, i32 Factor, ptr): `mma.sync.m16n8.row.col` on
/// its ten words of operands, whose last four become the results.
inline constexpr char kMma[] = "topt_sim_mma";
/// void (i32 site, i32 transposes, ptr row, ptr four results): `ldmatrix.x4`.
inline constexpr char kLoadMatrices[] = "topt_sim_load_matrices";
/// void (ptr to, ptr from, i32 bytes): `cp.async`.
inline constexpr char kStartCopy[] = "topt_sim_start_copy";
/// void (): `cp.async.wait_group 0`.
inline constexpr char kFinishCopies[] = "topt_sim_finish_copies";
/// float (ptr, float): `atom.global.add.f32`.
inline constexpr char kAtomicAdd[] = "topt_sim_atomic_add";

std::vector<Symbol> getSymbols();
} // namespace hooks

/// While it lives, the launches of this thread are counted, which is slow.
class Recording {
public:
  Recording();
  Recording(const Recording &) = delete;
  Recording &operator=(const Recording &) = delete;
  ~Recording();

  /// A JSON object for each launch, one to a line.
  std::string launches;

private:
  Recording *outer;
};

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_SIMULATOR_H
