//===- DeviceArray.h - Arrays that stay on a GPU between calls ------------===//

#ifndef TENSOROPT_PYTHON_DEVICEARRAY_H
#define TENSOROPT_PYTHON_DEVICEARRAY_H

#include <nanobind/nanobind.h>

#include "Execution/Place.h"

namespace tensor_opt::python {

/// Dense, row-major and aligned to 16 bytes. Only a donation changes its
/// elements.
struct DeviceArray : PlacedArray {
  static DeviceArray allocate(const Place &place, Shape shape,
                              const void *contents = nullptr);

  /// `value` itself, or what it lends through DLPack. None if it is not on a
  /// GPU; throws if it is on another than `place`.
  static std::optional<DeviceArray> borrow(const Place &place,
                                           nanobind::handle value);

  /// Ends the array `value`, if it is ours and only it and `borrowed` have its
  /// memory.
  static bool giveUp(nanobind::handle value, const DeviceArray &borrowed);

  /// Its library may reuse the memory once we let go, even under queued work.
  bool isLent = false;
};

/// Waits for the device's queue, without the GIL.
void synchronize(const Place &place);

void defineDeviceArray(nanobind::module_ &module);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_DEVICEARRAY_H
