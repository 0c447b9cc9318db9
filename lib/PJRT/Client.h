//===- Client.h - A client, its one device, and its memories --------------===//

#ifndef TENSOROPT_PJRT_CLIENT_H
#define TENSOROPT_PJRT_CLIENT_H

#include "Execution/Place.h"
#include "PJRT/Abi.h"

#include "llvm/ADT/StringRef.h"

#include <array>
#include <atomic>

/// The kinds differ only in name, as on XLA's CPU.
struct PJRT_Memory {
  PJRT_Device *device;
  int id;
  llvm::StringLiteral kind;
};

struct PJRT_Device {
  explicit PJRT_Device(tensor_opt::Place place);

  /// The default for an empty `kind`. Throws if there is none such.
  PJRT_Memory *findMemory(llvm::StringRef kind);

  const tensor_opt::Place place;
  /// Such as "tensor_opt_cuda", "NVIDIA H100" and "tensor_opt_cuda:0".
  const std::string platform, kind, label;

  std::array<PJRT_Memory, 3> memories{{{this, 0, "device"},
                                       {this, 1, "pinned_host"},
                                       {this, 2, "unpinned_host"}}};
  // PJRT asks for arrays of pointers.
  std::array<PJRT_Memory *, 3> memoryList{&memories[0], &memories[1],
                                          &memories[2]};
  std::array<PJRT_Device *, 1> alone{this};
};

struct PJRT_Client {
  PJRT_Device device;
};

namespace tensor_opt::pjrt {

/// Of the buffers of all clients of a target, which may outlive them.
struct MemoryUse {
  static MemoryUse &get(Target target = Target::Cpu);
  void add(int64_t size);
  void remove(int64_t size) {
    bytes.fetch_sub(size, std::memory_order_relaxed);
  }

  std::atomic<int64_t> bytes, peakBytes, count, largest;
};

/// Throws unless these are those of a program for one device.
void requireOneDevice(int64_t replicas, int64_t partitions);

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_CLIENT_H
