//===- Memory.h - Buffers for results and workspaces ----------------------===//

#ifndef TENSOROPT_RUNTIME_MEMORY_H
#define TENSOROPT_RUNTIME_MEMORY_H

#include <cstddef>
#include <memory>

namespace tensor_opt::runtime {

/// Uninitialised bytes aligned to TOPT_WORKSPACE_ALIGNMENT, or null if there is
/// not enough memory.
void *allocate(size_t bytes);

/// Gives back what `allocate` gave, or null. Large buffers are kept for reuse,
/// within a bound, since fresh pages cost more than a simple kernel.
void release(void *buffer);

/// The bytes that are kept for reuse.
size_t getRecycledBytes();

struct BufferDeleter {
  void operator()(void *buffer) const { release(buffer); }
};
using Buffer = std::unique_ptr<void, BufferDeleter>;

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_MEMORY_H
