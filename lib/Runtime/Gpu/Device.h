//===- Device.h - What the runtime needs of a GPU -------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_DEVICE_H
#define TENSOROPT_RUNTIME_GPU_DEVICE_H

#include "Runtime/Gpu/Problems.h"

#include <chrono>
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
  /// PTX, or for the simulator an object file.
  std::string code;
  std::vector<KernelImage> kernels;
};

/// Launches and copies, in order.
struct Commands {
  struct Command {
    static constexpr int64_t kCopy = -1;

    bool operator==(const Command &) const = default;

    /// Its position in the image, or `kCopy`.
    int64_t kernel;
    int64_t blocks, threads;
    size_t firstWord, wordCount;
  };

  /// A kernel's arguments, each in the low bytes of a word. A copy has the
  /// destination, the source and the number of bytes.
  std::span<const uint64_t> getWords(const Command &command) const {
    return std::span(words).subspan(command.firstWord, command.wordCount);
  }
  /// The same by their addresses, which a launch only reads.
  std::vector<void *> pointAtWords() const {
    std::vector<void *> addresses;
    addresses.reserve(words.size());
    for (const uint64_t &word : words)
      addresses.push_back(const_cast<uint64_t *>(&word));
    return addresses;
  }

  std::vector<Command> list;
  std::vector<uint64_t> words;
};

/// An image that a device has loaded.
class Module {
public:
  virtual ~Module() = default;
  virtual Fault run(const Commands &commands) = 0;
};

/// A point in a device's queue.
using Stamp = std::shared_ptr<void>;

/// A device has one queue, and does its work in that order. Launches and copies
/// return once they are queued, so a later call may report their faults. Any
/// number of threads may share a device, and it is never destroyed.
class Device {
public:
  /// Its compute capability, such as 90.
  virtual int getArchitecture() const = 0;
  virtual std::string getName() const = 0;
  virtual size_t getMemoryBytes() const = 0;

  virtual Fault load(Image image, std::unique_ptr<Module> &module) = 0;

  /// Aligned to 64 bytes at least, and not null.
  virtual Fault allocate(size_t bytes, void *&buffer) = 0;
  /// Work that is already queued may still use the buffer.
  virtual void release(void *buffer) = 0;

  /// These two are done with the host's memory when they return.
  virtual Fault upload(void *to, const void *from, size_t bytes) = 0;
  virtual Fault download(void *to, const void *from, size_t bytes) = 0;
  virtual Fault copy(void *to, const void *from, size_t bytes) = 0;

  /// Says why `library` cannot be used, if so. The first call for each loads
  /// it, and may be slow.
  virtual Fault prepare(DeviceLibrary library) = 0;
  virtual Fault multiply(const Product &product) = 0;
  virtual Fault transform(const Transform &transform) = 0;
  virtual Fault factor(const Factorization &problems) = 0;

  /// Waits for the queue.
  virtual Fault synchronize() = 0;

  virtual Fault stamp(Stamp &now) = 0;
  /// Waits until the queue has reached `to`.
  virtual Fault measure(const Stamp &from, const Stamp &to,
                        std::chrono::nanoseconds &time) = 0;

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
