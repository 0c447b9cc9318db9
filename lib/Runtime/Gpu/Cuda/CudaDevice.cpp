//===- CudaDevice.cpp - A GPU behind the CUDA driver ----------------------===//

#include "Runtime/Gpu/Cuda/Cublas.h"

#include <algorithm>
#include <climits>
#include <map>
#include <mutex>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;

/// Sizes are rounded up to this, so that more released buffers fit again.
static constexpr size_t kGranule = 512;
/// Released buffers are kept while they fill no more than this share of the
/// device's memory. Other libraries need the rest.
static constexpr size_t kKeptShare = 16;

static CUdeviceptr toAddress(const void *buffer) {
  return reinterpret_cast<uintptr_t>(buffer);
}

static size_t roundUp(size_t bytes) {
  return (std::max<size_t>(bytes, 1) + kGranule - 1) / kGranule * kGranule;
}

namespace {

class CudaDevice final : public Device {
public:
  Fault open();

  int getArchitecture() const override { return architecture; }
  void *getStream() const override { return stream; }

  Fault load(Image image, std::unique_ptr<Module> &module) override;
  Fault allocate(size_t bytes, void *&buffer) override;
  void release(void *buffer, size_t bytes) override;

  Fault upload(void *to, const void *from, size_t bytes) override {
    Fault fault = call("copy to the device", driver.cuMemcpyHtoDAsync,
                       toAddress(to), from, bytes, stream);
    return fault ? fault : synchronize();
  }
  Fault download(void *to, const void *from, size_t bytes) override {
    Fault fault = call("copy from the device", driver.cuMemcpyDtoHAsync, to,
                       toAddress(from), bytes, stream);
    return fault ? fault : synchronize();
  }
  Fault copy(void *to, const void *from, size_t bytes) override {
    return call("copy on the device", driver.cuMemcpyDtoDAsync, toAddress(to),
                toAddress(from), bytes, stream);
  }
  bool canMultiply() override {
    bool isLoaded = false;
    call("load cuBLAS", [&] {
      isLoaded = cublas.load(stream);
      return CUDA_SUCCESS;
    });
    return isLoaded;
  }
  Fault multiply(const Product &product) override {
    Fault theirs;
    Fault ours = call("multiply", [&] {
      theirs = cublas.multiply(product);
      return CUDA_SUCCESS;
    });
    return ours ? ours : theirs;
  }
  Fault synchronize() override {
    return call("finish its work", driver.cuStreamSynchronize, stream);
  }
  Fault synchronizeAll() override {
    return call("finish its work", driver.cuCtxSynchronize);
  }

  /// Calls `function` in the device's context, and leaves the thread's own as
  /// it was.
  template <typename Function, typename... Args>
  Fault call(const char *action, Function function, Args... args) {
    CUresult result = driver.cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS) {
      result = function(args...);
      CUcontext popped = nullptr;
      driver.cuCtxPopCurrent(&popped);
    }
    return driver.check(result, action);
  }

  Driver driver;
  CUstream stream = nullptr;

private:
  /// The caller holds `mutex`.
  void freeKept();

  Cublas cublas;
  CUcontext context = nullptr;
  int architecture = 0;
  size_t totalBytes = 0;

  /// With one queue, a released buffer can serve new work at once.
  std::mutex mutex;
  std::multimap<size_t, void *> kept;
  size_t keptBytes = 0;
};

struct CudaModule final : Module {
  explicit CudaModule(CudaDevice &device) : device(device) {}

  ~CudaModule() override {
    if (!handle)
      return;
    device.synchronize();
    device.call("unload kernels", device.driver.cuModuleUnload, handle);
  }

  Fault launch(const Launch &launch) override {
    // The driver refuses this many, but might take what a cast makes of more.
    unsigned blocks = std::min<int64_t>(launch.blocks, UINT_MAX);
    return device.call("launch a kernel", device.driver.cuLaunchKernel,
                       kernels[launch.kernel], blocks, 1, 1, launch.threads, 1,
                       1, 0, device.stream, launch.arguments, nullptr);
  }

  CudaDevice &device;
  CUmodule handle = nullptr;
  std::vector<CUfunction> kernels;
};

} // namespace

Fault CudaDevice::open() {
  if (Fault fault = driver.load())
    return fault;
  CUdevice device = 0;
  int major = 0, minor = 0;
  CUresult result = driver.cuDeviceGet(&device, 0);
  if (result == CUDA_SUCCESS)
    result = driver.cuDeviceGetAttribute(
        &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  if (result == CUDA_SUCCESS)
    result = driver.cuDeviceGetAttribute(
        &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  if (Fault fault = driver.check(result, "describe the device"))
    return fault;
  architecture = major * 10 + minor;
  if (architecture < kOldestArchitecture)
    return DeviceError{"the target cuda needs sm_80 or later, but the device "
                       "is sm_" +
                       std::to_string(architecture)};

  // The primary context is the one that JAX, PyTorch and cuBLAS use.
  const char *action = "open the device";
  if (Fault fault = driver.check(
          driver.cuDevicePrimaryCtxRetain(&context, device), action))
    return fault;
  size_t freeBytes = 0;
  if (Fault fault = call(action, driver.cuMemGetInfo, &freeBytes, &totalBytes))
    return fault;
  return call(action, driver.cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
}

Fault CudaDevice::load(Image image, std::unique_ptr<Module> &module) {
  auto loaded = std::make_unique<CudaModule>(*this);
  if (!image.kernels.empty()) {
    char log[2048] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // The driver reads a number from the pointer's own bits.
    void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1)};
    if (Fault fault =
            call("load the kernels", driver.cuModuleLoadDataEx, &loaded->handle,
                 image.ptx.c_str(), std::size(options), options, values)) {
      if (log[0])
        fault->message.append("\n").append(log);
      return fault;
    }
  }
  for (const KernelImage &kernel : image.kernels)
    if (Fault fault = call("find a kernel", driver.cuModuleGetFunction,
                           &loaded->kernels.emplace_back(), loaded->handle,
                           kernel.name.c_str()))
      return fault;
  module = std::move(loaded);
  return {};
}

void CudaDevice::freeKept() {
  synchronize();
  for (auto [bytes, buffer] : kept)
    call("free memory", driver.cuMemFree, toAddress(buffer));
  kept.clear();
  keptBytes = 0;
}

Fault CudaDevice::allocate(size_t bytes, void *&buffer) {
  size_t size = roundUp(bytes);
  std::lock_guard lock(mutex);
  if (auto found = kept.find(size); found != kept.end()) {
    buffer = kept.extract(found).mapped();
    keptBytes -= size;
    return {};
  }

  CUdeviceptr address = 0;
  auto request = [&] {
    return call("allocate memory", driver.cuMemAlloc, &address, size);
  };
  Fault fault = request();
  if (fault && fault->isOutOfMemory && !kept.empty()) {
    freeKept();
    fault = request();
  }
  if (fault && fault->isOutOfMemory) {
    size_t freeBytes = 0, ignored = 0;
    call("count memory", driver.cuMemGetInfo, &freeBytes, &ignored);
    fault->message = "not enough memory on the GPU: " + std::to_string(bytes) +
                     " bytes are needed, and " + std::to_string(freeBytes) +
                     " of " + std::to_string(totalBytes) + " are free";
  }
  buffer = reinterpret_cast<void *>(address);
  return fault;
}

void CudaDevice::release(void *buffer, size_t bytes) {
  size_t size = roundUp(bytes);
  std::lock_guard lock(mutex);
  kept.emplace(size, buffer);
  keptBytes += size;
  if (keptBytes > totalBytes / kKeptShare)
    freeKept();
}

Fault tensor_opt::runtime::openCudaDevice(Device *&device) {
  static std::mutex mutex;
  static CudaDevice *opened = nullptr;
  std::lock_guard lock(mutex);
  if (!opened) {
    auto fresh = std::make_unique<CudaDevice>();
    if (Fault fault = fresh->open())
      return fault;
    opened = fresh.release();
  }
  device = opened;
  return {};
}
