//===- DeviceRun.cpp - Running a compiled program on a GPU ----------------===//

#include "Execution/Executable.h"

#include "Runtime/Gpu/Call.h"
#include "Target/Backend.h"
#include "Target/GPU/Loader/Memory.h"

using namespace tensor_opt;

runtime::Device *Specialization::getDevice() const {
  return gpu ? &gpu->device : nullptr;
}

llvm::Expected<std::vector<DeviceBuffer>>
Specialization::upload(void *const *buffers) const {
  std::vector<DeviceBuffer> uploaded;
  for (const Shape &shape :
       llvm::concat<const Shape>(signature.arguments, signature.results)) {
    size_t position = uploaded.size();
    bool isArgument = position < signature.arguments.size();
    if (llvm::Error error = allocateOn(gpu->device, *shape.getByteCount(),
                                       isArgument ? buffers[position] : nullptr)
                                .moveInto(uploaded.emplace_back()))
      return error;
  }
  return uploaded;
}

llvm::Error Specialization::runOnDevice(void *const *buffers,
                                        const volatile int32_t *stop) const {
  llvm::SmallVector<void *, 32> all(
      buffers, buffers + signature.arguments.size() + signature.results.size());
  DeviceBuffer arena;
  if (gpu->arenaBytes > 0)
    if (llvm::Error error =
            allocateOn(gpu->device, gpu->arenaBytes).moveInto(arena))
      return error;
  all.push_back(arena.get());
  for (const DeviceBuffer &constant : gpu->constants)
    all.push_back(constant.get());

  runtime::GpuContext context(gpu->device, *gpu->kernels, threads, stop);
  return call(context, all.data(), stop);
}

llvm::Error Specialization::runStaged(void *const *buffers,
                                      const volatile int32_t *stop) const {
  auto uploaded = upload(buffers);
  if (!uploaded)
    return uploaded.takeError();
  auto addresses =
      llvm::map_to_vector(*uploaded, std::mem_fn(&DeviceBuffer::get));
  if (llvm::Error error = runOnDevice(addresses.data(), stop))
    return error;

  size_t position = signature.arguments.size();
  for (const Shape &shape : signature.results) {
    if (size_t bytes = *shape.getByteCount())
      if (llvm::Error error = toError(gpu->device.download(
              buffers[position], addresses[position], bytes)))
        return error;
    ++position;
  }
  return toError(gpu->device.synchronize());
}
