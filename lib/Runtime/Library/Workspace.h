//===- Workspace.h - Memory that a library call needs while it runs -------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_WORKSPACE_H
#define TENSOROPT_RUNTIME_LIBRARY_WORKSPACE_H

#include "Runtime/Memory.h"

#include <cstdint>
#include <new>

namespace tensor_opt::runtime {

/// Aligned for vectors, and not cleared. It is recycled, since fresh pages can
/// cost more than the work that is done in them.
template <typename Value>
class Workspace {
public:
  explicit Workspace(int64_t size) : buffer(allocate(size * sizeof(Value))) {
    if (!buffer)
      throw std::bad_alloc();
  }

  Value *data() const { return static_cast<Value *>(buffer.get()); }

private:
  Buffer buffer;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_WORKSPACE_H
