//===- Call.cpp - How a program's host code drives a device ---------------===//

#include "Runtime/Gpu/Call.h"

#include <cstring>

using namespace tensor_opt::runtime;

/// Does `work` unless the call has failed, and says whether all is still well.
template <typename Work>
static bool attempt(ToptContext *context, Work work) {
  auto &gpu = *static_cast<GpuContext *>(context);
  if (!gpu.getFailure())
    if (Fault fault = work(gpu))
      gpu.fail(fault->message.c_str());
  return !gpu.getFailure();
}

static void launch(ToptContext *context, void *const *buffers,
                   const int64_t *parameters) {
  thread_local std::vector<void *> arguments;
  arguments.resize(parameters[3]);
  const int64_t *isScalar = parameters + 4;
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = isScalar[i] ? buffers[i] : const_cast<void **>(&buffers[i]);
  attempt(context, [&](GpuContext &gpu) {
    return gpu.module.launch(
        {parameters[0], parameters[1], parameters[2], arguments.data()});
  });
}

template <auto Method>
static void transfer(ToptContext *context, void *const *buffers,
                     const int64_t *parameters) {
  bool isDone = attempt(context, [&](GpuContext &gpu) {
    return (gpu.device.*Method)(buffers[1], buffers[0], parameters[0]);
  });
  // The host code goes on to its end, and must not count loops by garbage.
  if (!isDone && Method == &Device::download)
    std::memset(buffers[1], 0, parameters[0]);
}

static void readElement(ToptContext *context, void *const *buffers,
                        const int64_t *parameters) {
  int64_t offset = *static_cast<int64_t *>(buffers[2]) * parameters[0];
  void *ends[] = {static_cast<char *>(buffers[0]) + offset, buffers[1]};
  transfer<&Device::download>(context, ends, parameters);
}

static void multiply(ToptContext *context, void *const *buffers,
                     const int64_t *p) {
  attempt(context, [&](GpuContext &gpu) {
    return gpu.device.multiply({buffers[0], buffers[1], buffers[2], p[0], p[1],
                                p[2], p[3], p[4], p[5] != 0, p[6] != 0});
  });
}

std::vector<Symbol> gpu_calls::getSymbols() {
  auto bind = [](const char *name, ToptLibraryFunction function) {
    return Symbol{name, reinterpret_cast<void *>(function)};
  };
  return {bind(kLaunch, launch),
          bind(kCopy, transfer<&Device::copy>),
          bind(kUpload, transfer<&Device::upload>),
          bind(kDownload, transfer<&Device::download>),
          bind(kRead, readElement),
          bind(kMultiply, multiply)};
}
