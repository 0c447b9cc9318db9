//===- Device.h - What the runtime needs of a GPU -------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_DEVICE_H
#define TENSOROPT_RUNTIME_GPU_DEVICE_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tensor_opt::runtime {

inline constexpr int kOldestArchitecture = 80;

struct DeviceError {
  std::string message;
  bool isOutOfMemory = false;
};

/// Empty if all went well.
using Fault = std::optional<DeviceError>;

struct KernelImage {
  std::string name;

  // The rest is for the simulator.

  /// What one thread runs.
  void (*thread)(void **arguments) = nullptr;
  int64_t maxThreads = 0;
  int64_t parameterBytes = 0;
  int64_t sharedBytes = 0;
  int64_t localBytes = 0;
};

/// The kernels of one program.
struct Image {
  std::string ptx;
  std::vector<KernelImage> kernels;
};

struct Launch {
  /// Its position in the image.
  int64_t kernel;
  int64_t blocks, threads;
  /// The address of each argument.
  void **arguments;
};

/// A batch of products of row-major matrices. Its sizes fit 32 bits.
struct Product {
  enum Element : uint8_t { F16, BF16, F32, F64 };

  const void *lhs, *rhs;
  void *result;
  int64_t element, batch, rows, columns, terms;
  bool transposesLhs, transposesRhs;
};

/// An image that a device has loaded.
class Module {
public:
  virtual ~Module() = default;
  virtual Fault launch(const Launch &launch) = 0;
};

/// A device has one queue, and does its work in that order. Launches and copies
/// return once they are queued, so a later call may report their faults. Any
/// number of threads may share a device, and it is never destroyed.
class Device {
public:
  /// Its compute capability, such as 90.
  virtual int getArchitecture() const = 0;

  virtual Fault load(Image image, std::unique_ptr<Module> &module) = 0;

  /// Aligned to 64 bytes at least, and not null.
  virtual Fault allocate(size_t bytes, void *&buffer) = 0;
  /// Work that is already queued may still use the buffer.
  virtual void release(void *buffer, size_t bytes) = 0;

  /// These two are done with the host's memory when they return.
  virtual Fault upload(void *to, const void *from, size_t bytes) = 0;
  virtual Fault download(void *to, const void *from, size_t bytes) = 0;
  virtual Fault copy(void *to, const void *from, size_t bytes) = 0;

  /// Whether it has a library for `multiply`. The first call may be slow.
  virtual bool canMultiply() { return false; }
  virtual Fault multiply(const Product &product) {
    return DeviceError{"the device has no library for products"};
  }

  /// Waits for the queue.
  virtual Fault synchronize() = 0;

  /// For sharing memory with other libraries: the queue as a `CUstream`, and a
  /// wait for their queues too.
  virtual void *getStream() const { return nullptr; }
  virtual Fault synchronizeAll() { return synchronize(); }

protected:
  ~Device() = default;
};

/// The first device that the CUDA driver shows.
Fault openCudaDevice(Device *&device);

Device &getSimulator();

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_GPU_DEVICE_H
