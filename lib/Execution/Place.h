//===- Place.h - Where programs run, and their arrays lie -----------------===//

#ifndef TENSOROPT_EXECUTION_PLACE_H
#define TENSOROPT_EXECUTION_PLACE_H

#include "Execution/Shape.h"
#include "Target/Kind.h"

#include "llvm/Support/Error.h"

#include <map>
#include <memory>

namespace tensor_opt {

namespace runtime {
class Device;
} // namespace runtime

struct PlacedArray;

/// The host's memory, or a device's.
class Place {
public:
  /// The host.
  Place() = default;
  static llvm::Expected<Place> open(Target target);

  /// A copy of `elements`, which are on the host, or uninitialised if that is
  /// null.
  llvm::Expected<PlacedArray> allocate(Shape shape,
                                       const void *elements = nullptr) const;

  /// Between two buffers here. On a device, it returns once that is queued.
  llvm::Error copy(void *to, const void *from, size_t bytes) const;

  /// Waits for the work that is queued here.
  llvm::Error synchronize() const;

  bool operator==(const Place &) const = default;

  Target target = Target::Cpu;
  /// Null for the host.
  runtime::Device *device = nullptr;
};

/// Dense and row-major. A copy shares the elements.
struct PlacedArray {
  /// These return once the elements have arrived.
  llvm::Error download(void *host) const;
  llvm::Expected<PlacedArray> clone() const;

  Place place;
  Shape shape;
  std::shared_ptr<void> memory;
};

/// Arguments that will not change, by their numbers.
using BoundArrays = std::map<int, PlacedArray>;

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_PLACE_H
