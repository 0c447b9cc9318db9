//===- Races.h - Accesses of shared memory that nothing orders ------------===//

#ifndef TENSOROPT_RUNTIME_GPU_SIMULATOR_RACES_H
#define TENSOROPT_RUNTIME_GPU_SIMULATOR_RACES_H

#include "Runtime/Gpu/Simulator/Simulator.h"

namespace tensor_opt::runtime::simulator {

/// Two threads race if they touch one byte between the same two barriers, and
/// one of them writes it, unless both do so atomically.
class Races {
public:
  explicit Races(size_t sharedBytes) : bytes(sharedBytes) {}

  /// For a barrier, or a new block.
  void order() { ++interval; }

  /// Describes the access that this one races with, if there is one.
  std::optional<std::string> add(int thread, Access::Kind kind, size_t offset,
                                 size_t count);

private:
  static constexpr int16_t kNobody = -1;

  struct Byte {
    uint64_t interval = 0;
    /// Two of the threads that have made each kind of access.
    int16_t threads[3][2];
  };

  std::vector<Byte> bytes;
  uint64_t interval = 1;
};

} // namespace tensor_opt::runtime::simulator

#endif // TENSOROPT_RUNTIME_GPU_SIMULATOR_RACES_H
