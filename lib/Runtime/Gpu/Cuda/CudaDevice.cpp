//===- CudaDevice.cpp - A GPU behind the CUDA driver ----------------------===//

#include "Runtime/Gpu/Cuda/CudaModule.h"
#include "Runtime/Gpu/Cuda/Cufft.h"
#include "Runtime/Gpu/Cuda/Cusolver.h"

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;

namespace {

class CudaDevice final : public Device {
public:
  Fault open();

  int getArchitecture() const override { return architecture; }
  std::string getName() const override { return name; }
  size_t getMemoryBytes() const override { return stream.totalBytes; }
  void *getStream() const override { return stream.handle; }

  Fault load(Image image, std::unique_ptr<Module> &module) override {
    return loadModule(stream, image, module);
  }
  Fault allocate(size_t bytes, void *&buffer) override {
    return stream.allocate(bytes, buffer);
  }
  void release(void *buffer) override { stream.release(buffer); }

  Fault upload(void *to, const void *from, size_t bytes) override {
    return stream.upload(to, from, bytes);
  }
  Fault download(void *to, const void *from, size_t bytes) override {
    return stream.download(to, from, bytes);
  }
  Fault copy(void *to, const void *from, size_t bytes) override {
    return stream.copy(to, from, bytes);
  }

  Fault prepare(DeviceLibrary library) override {
    return use(library, [] { return Fault(); });
  }
  Fault multiply(const Product &product) override {
    return use(DeviceLibrary::Products, [&] { return blas.multiply(product); });
  }
  Fault transform(const Transform &transform) override {
    return use(DeviceLibrary::Transforms,
               [&] { return fft.transform(stream, transform); });
  }
  Fault factor(const Factorization &problems) override {
    return use(DeviceLibrary::Factorizations,
               [&] { return solver.factor(stream, blas, problems); });
  }

  Fault synchronize() override { return stream.synchronize(); }
  Fault synchronizeAll() override {
    return stream.call("finish its work", driver.cuCtxSynchronize);
  }

  Fault stamp(Stamp &now) override;
  Fault measure(const Stamp &from, const Stamp &to,
                std::chrono::nanoseconds &time) override;

private:
  Fault openOnce(DeviceLibrary library);
  template <typename Work>
  Fault use(DeviceLibrary library, const Work &work) {
    std::lock_guard lock(libraryMutex);
    return stream.enter([&] {
      Fault fault = openOnce(library);
      return fault ? fault : work();
    });
  }

  Stream stream;
  Driver &driver = stream.driver;
  int architecture = 0;
  char name[256] = "";

  /// A library's handle serves one thread at a time.
  std::mutex libraryMutex;
  std::map<DeviceLibrary, Fault> opened;
  Cublas blas;
  Cufft fft;
  Cusolver solver;
};

} // namespace

Fault CudaDevice::open() {
  if (Fault fault = driver.load())
    return fault;
  CUdevice device = 0;
  int major = 0, minor = 0;
  CUresult result = driver.cuDeviceGet(&device, 0);
  if (result == CUDA_SUCCESS)
    result = driver.cuDeviceGetName(name, sizeof(name), device);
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
  return stream.open(device);
}

Fault CudaDevice::openOnce(DeviceLibrary library) {
  if (auto known = opened.find(library); known != opened.end())
    return known->second;
  if (library == DeviceLibrary::Products)
    return opened[library] = blas.open(stream);
  if (library == DeviceLibrary::Transforms)
    return opened[library] = fft.open(stream);
  Fault fault = openOnce(DeviceLibrary::Products);
  return opened[library] = fault ? fault : solver.open(stream);
}

Fault CudaDevice::stamp(Stamp &now) {
  const char *action = "time a step";
  CUevent event = nullptr;
  if (Fault fault = stream.call(action, driver.cuEventCreate, &event, 0))
    return fault;
  now.reset(event, [this, action](CUevent old) {
    stream.call(action, driver.cuEventDestroy, old);
  });
  return stream.call(action, driver.cuEventRecord, event, stream.handle);
}

Fault CudaDevice::measure(const Stamp &from, const Stamp &to,
                          std::chrono::nanoseconds &time) {
  auto *start = static_cast<CUevent>(from.get());
  auto *end = static_cast<CUevent>(to.get());
  if (Fault fault =
          stream.call("finish its work", driver.cuEventSynchronize, end))
    return fault;
  float milliseconds = 0;
  Fault fault = stream.call("time a step", driver.cuEventElapsedTime,
                            &milliseconds, start, end);
  time = std::chrono::nanoseconds(int64_t(milliseconds * 1e6));
  return fault;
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
