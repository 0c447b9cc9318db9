//===- Stream.h - A CUDA queue, and its memory ----------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_STREAM_H
#define TENSOROPT_RUNTIME_GPU_CUDA_STREAM_H

#include "Runtime/Gpu/Cuda/Driver.h"

#include <mutex>

namespace tensor_opt::runtime::cuda {

inline CUdeviceptr toAddress(const void *buffer) {
  return reinterpret_cast<uintptr_t>(buffer);
}

/// Its functions are as those of `Device`.
class Stream {
public:
  /// `driver` has been loaded.
  Fault open(CUdevice device);

  /// Does `work`, which gives a `Fault`, in the device's context, and leaves
  /// the thread's own as it was.
  template <typename Work>
  Fault enter(const Work &work) {
    if (Fault fault =
            driver.check(driver.cuCtxPushCurrent(context), "use the device"))
      return fault;
    Fault fault = work();
    CUcontext popped = nullptr;
    driver.cuCtxPopCurrent(&popped);
    return fault;
  }
  /// The same for one of the driver's functions.
  template <typename Function, typename... Args>
  Fault call(const char *action, Function function, Args... args) {
    return enter([&] { return driver.check(function(args...), action); });
  }

  Fault allocate(size_t bytes, void *&buffer);
  void release(void *buffer);
  Fault upload(void *to, const void *from, size_t bytes);
  Fault download(void *to, const void *from, size_t bytes);
  Fault copy(void *to, const void *from, size_t bytes);
  Fault synchronize();

  Driver driver;
  CUcontext context = nullptr;
  CUstream handle = nullptr;
  size_t totalBytes = 0;

private:
  CUmemoryPool pool = nullptr;

  /// Pinned memory, in which small uploads wait for their turn.
  std::mutex stagingMutex;
  void *staging = nullptr;
  size_t stagedBytes = 0;
};

/// Memory for the work that is queued while it lives.
class Scratch {
public:
  explicit Scratch(Stream &stream) : stream(stream) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    for (void *buffer : buffers)
      stream.release(buffer);
  }

  /// Null once there is a `fault`.
  void *take(size_t bytes) {
    void *buffer = nullptr;
    if (!fault)
      fault = stream.allocate(bytes, buffer);
    return fault ? nullptr : buffers.emplace_back(buffer);
  }

  Fault fault;

private:
  Stream &stream;
  std::vector<void *> buffers;
};

/// For the status of one of NVIDIA's libraries, where 0 is success. Its `name`
/// is empty if it is not known.
Fault checkStatus(const char *library, int status, std::string_view name);

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_STREAM_H
