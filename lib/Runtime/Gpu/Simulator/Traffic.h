//===- Traffic.h - Counting accesses of global memory ---------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_TRAFFIC_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_TRAFFIC_H

#include "Runtime/Gpu/Simulator/Simulator.h"

#include <tuple>
#include <unordered_set>

namespace tensor_opt::runtime::simulator {

/// Lanes run one after another. So the nth time that each lane of a warp comes
/// to a site is taken as one request, which costs a transaction for each
/// 32-byte sector that it touches.
class Traffic {
public:
  struct Totals {
    uint64_t requests = 0, transactions = 0, bytes = 0;
    /// The different ones of each block, added up.
    uint64_t sectors = 0;
  };

  void add(int lane, Access access, uintptr_t address, size_t bytes);

  /// The lanes of the running warp have met again.
  void endRequests();

  void endBlock();

  Totals loads, stores;

private:
  /// Whether it writes, the site, which time it is, and the sector.
  std::vector<std::tuple<bool, uint32_t, uint32_t, uintptr_t>> touched;
  /// The sectors that the block has read, and those that it has written.
  std::unordered_set<uintptr_t> inBlock[2];
  /// By site and lane.
  std::vector<uint32_t> visits;
};

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_TRAFFIC_H
