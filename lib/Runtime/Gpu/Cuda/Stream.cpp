//===- Stream.cpp - A CUDA queue, and its memory --------------------------===//

#include "Runtime/Gpu/Cuda/Stream.h"

#include <algorithm>
#include <cstring>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;

static constexpr size_t kStagingBytes = 4 << 20, kMostStagedBytes = 128 << 10;

Fault Stream::open(CUdevice device) {
  // The primary context is the one that JAX, PyTorch and cuBLAS use.
  const char *action = "open the device";
  if (Fault fault = driver.check(
          driver.cuDevicePrimaryCtxRetain(&context, device), action))
    return fault;
  size_t freeBytes = 0;
  if (Fault fault = call(action, driver.cuMemGetInfo, &freeBytes, &totalBytes))
    return fault;
  if (Fault fault =
          call(action, driver.cuStreamCreate, &handle, CU_STREAM_NON_BLOCKING))
    return fault;
  if (Fault fault =
          call(action, driver.cuMemHostAlloc, &staging, kStagingBytes, 0))
    return fault;

  CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
  if (Fault fault = call(action, driver.cuMemPoolCreate, &pool, &properties))
    return fault;
  // By default each wait gives the free memory back. The driver still takes it
  // when another allocation of this process needs it.
  uint64_t keptBytes = UINT64_MAX;
  return call(action, driver.cuMemPoolSetAttribute, pool,
              CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keptBytes);
}

Fault Stream::allocate(size_t bytes, void *&buffer) {
  CUdeviceptr address = 0;
  auto attempt = [&] {
    return bytes > totalBytes
               ? DeviceError{"", /*isOutOfMemory=*/true}
               : call("allocate memory", driver.cuMemAllocFromPoolAsync,
                      &address, std::max<size_t>(bytes, 1), pool, handle);
  };
  Fault fault = attempt();
  if (fault && fault->isOutOfMemory) {
    // The queue may be about to free enough.
    synchronize();
    fault = attempt();
  }
  if (fault && fault->isOutOfMemory) {
    // The attempt may have taken all that was free.
    call("free memory", driver.cuMemPoolTrimTo, pool, 0);
    size_t freeBytes = 0, ignored = 0;
    call("count memory", driver.cuMemGetInfo, &freeBytes, &ignored);
    fault->message = "not enough memory on the GPU: " + std::to_string(bytes) +
                     " bytes are needed, and " + std::to_string(freeBytes) +
                     " of " + std::to_string(totalBytes) + " are free";
  }
  buffer = reinterpret_cast<void *>(address);
  return fault;
}

void Stream::release(void *buffer) {
  call("free memory", driver.cuMemFreeAsync, toAddress(buffer), handle);
}

Fault Stream::upload(void *to, const void *from, size_t bytes) {
  auto queue = [&](const void *source) {
    return call("copy to the device", driver.cuMemcpyHtoDAsync, toAddress(to),
                source, bytes, handle);
  };
  if (bytes > kMostStagedBytes) {
    Fault fault = queue(from);
    return fault ? fault : synchronize();
  }
  std::lock_guard lock(stagingMutex);
  if (stagedBytes + bytes > kStagingBytes) {
    if (Fault fault = synchronize())
      return fault;
    stagedBytes = 0;
  }
  void *slot = static_cast<char *>(staging) + stagedBytes;
  stagedBytes += (bytes + 15) / 16 * 16;
  return queue(std::memcpy(slot, from, bytes));
}

Fault Stream::download(void *to, const void *from, size_t bytes) {
  Fault fault = call("copy from the device", driver.cuMemcpyDtoHAsync, to,
                     toAddress(from), bytes, handle);
  return fault ? fault : synchronize();
}

Fault Stream::copy(void *to, const void *from, size_t bytes) {
  return call("copy on the device", driver.cuMemcpyDtoDAsync, toAddress(to),
              toAddress(from), bytes, handle);
}

Fault Stream::synchronize() {
  return call("finish its work", driver.cuStreamSynchronize, handle);
}

Fault cuda::checkStatus(const char *library, int status,
                        std::string_view name) {
  if (status == 0)
    return {};
  return DeviceError{
      std::string(library) + " failed with the status " +
      (name.empty() ? std::to_string(status) : std::string(name))};
}
