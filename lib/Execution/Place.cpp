//===- Place.cpp - Where programs run, and their arrays lie ---------------===//

#include "Execution/Place.h"

#include "Runtime/Memory.h"
#include "Support/Failure.h"
#include "Target/GPU/Loader/Memory.h"

using namespace tensor_opt;

llvm::Expected<Place> Place::open(Target target) {
  Place place;
  place.target = target;
  if (target == Target::Cpu)
    return place;
  llvm::Expected<runtime::Device &> device = openDevice(target);
  if (!device)
    return device.takeError();
  place.device = &*device;
  return place;
}

llvm::Expected<PlacedArray> Place::allocate(Shape shape,
                                            const void *elements) const {
  std::optional<size_t> bytes = countBytes(shape);
  std::shared_ptr<void> memory;
  if (bytes && device) {
    if (llvm::Error error =
            allocateOn(*device, *bytes, elements).moveInto(memory))
      return error;
  } else if (void *data = bytes ? runtime::allocate(*bytes) : nullptr) {
    memory.reset(data, runtime::release);
    if (elements)
      std::memcpy(data, elements, *bytes);
  } else {
    return fail(Failure::Kind::OutOfMemory,
                "not enough memory for an array of {0}", shape.str());
  }
  return PlacedArray{*this, std::move(shape), std::move(memory)};
}

llvm::Error Place::copy(void *to, const void *from, size_t bytes) const {
  if (bytes > 0 && device)
    return toError(device->copy(to, from, bytes));
  if (bytes > 0)
    std::memcpy(to, from, bytes);
  return llvm::Error::success();
}

llvm::Error Place::synchronize() const {
  return device ? toError(device->synchronize()) : llvm::Error::success();
}

llvm::Error PlacedArray::download(void *host) const {
  if (size_t bytes = *countBytes(shape)) {
    if (place.device)
      return toError(place.device->download(host, memory.get(), bytes));
    std::memcpy(host, memory.get(), bytes);
  }
  return place.synchronize();
}

llvm::Expected<PlacedArray> PlacedArray::clone() const {
  llvm::Expected<PlacedArray> copy = place.allocate(shape);
  if (!copy)
    return copy;
  if (llvm::Error error =
          place.copy(copy->memory.get(), memory.get(), *countBytes(shape)))
    return error;
  if (llvm::Error error = place.synchronize())
    return error;
  return copy;
}
