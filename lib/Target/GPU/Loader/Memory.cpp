//===- Memory.cpp - Devices and their memory, with LLVM's errors ----------===//

#include "Target/GPU/Loader/Memory.h"

#include "CodeGen/Constants.h"
#include "Support/Failure.h"

#include "llvm/Support/BLAKE3.h"

#include <map>
#include <mutex>

using namespace tensor_opt;
using Kind = Failure::Kind;

llvm::Error tensor_opt::toError(runtime::Fault fault) {
  if (!fault)
    return llvm::Error::success();
  return fail(fault->isOutOfMemory ? Kind::OutOfMemory : Kind::Execution, "{0}",
              fault->message);
}

llvm::Expected<runtime::Device &> tensor_opt::openDevice(Target target) {
  if (target == Target::GpuSimulator)
    return runtime::getSimulator();
  runtime::Device *device = nullptr;
  if (llvm::Error error = toError(runtime::openCudaDevice(device)))
    return error;
  return *device;
}

llvm::Expected<DeviceBuffer> tensor_opt::allocateOn(runtime::Device &device,
                                                    size_t bytes,
                                                    const void *contents) {
  void *address = nullptr;
  if (llvm::Error error = toError(device.allocate(bytes, address)))
    return error;
  DeviceBuffer buffer(address, [&device](void *data) { device.release(data); });
  if (contents && bytes)
    if (llvm::Error error = toError(device.upload(address, contents, bytes)))
      return error;
  return buffer;
}

llvm::Expected<DeviceBuffer> tensor_opt::internOn(runtime::Device &device,
                                                  llvm::ArrayRef<char> bytes,
                                                  size_t repeats) {
  // The device's copy cannot be compared, so the hash must never collide.
  using Key = std::tuple<runtime::Device *, llvm::BLAKE3Result<>, size_t>;
  static std::mutex mutex;
  static auto &known = *new std::map<Key, std::weak_ptr<void>>;
  static size_t sweepAt = 0;

  llvm::BLAKE3 hash;
  hash.update(llvm::StringRef(bytes.data(), bytes.size()));
  std::lock_guard lock(mutex);
  if (known.size() > sweepAt) {
    std::erase_if(known, [](auto &entry) { return entry.second.expired(); });
    sweepAt = 2 * known.size();
  }
  std::weak_ptr<void> &entry = known[{&device, hash.final(), repeats}];
  if (DeviceBuffer buffer = entry.lock())
    return buffer;

  size_t size = bytes.size() * repeats;
  std::shared_ptr<void> repeated;
  if (repeats != 1 &&
      !(repeated = mlir::topt::ConstantPool().intern(bytes, repeats)))
    return fail(Kind::OutOfMemory,
                "not enough memory for a constant of {0:N} bytes", size);
  llvm::Expected<DeviceBuffer> buffer = allocateOn(
      device, size, repeated ? repeated.get() : (void *)bytes.data());
  if (buffer)
    entry = *buffer;
  return buffer;
}
