//===- DeviceRun.cpp - Running a compiled program on a GPU ----------------===//

#include "Execution/Specialization.h"

#include "Compiler/Compilation.h"
#include "Runtime/Gpu/Call.h"

using namespace tensor_opt;

llvm::Expected<std::vector<PlacedArray>>
Specialization::upload(void *const *buffers) const {
  std::vector<PlacedArray> uploaded;
  for (const Shape &shape :
       llvm::concat<const Shape>(signature.arguments, signature.results)) {
    size_t position = uploaded.size();
    bool isArgument = position < signature.arguments.size();
    if (llvm::Error error =
            place.allocate(shape, isArgument ? buffers[position] : nullptr)
                .moveInto(uploaded.emplace_back()))
      return error;
  }
  return uploaded;
}

llvm::Error Specialization::runPlaced(void *const *buffers,
                                      const volatile int32_t *stop) const {
  const mlir::topt::DeviceProgram *gpu = native->gpu.get();
  if (!gpu)
    return run(buffers, stop);
  llvm::SmallVector<void *, 32> all(
      buffers, buffers + signature.arguments.size() + signature.results.size());
  PlacedArray arena;
  if (gpu->arenaBytes > 0)
    if (llvm::Error error =
            place.allocate({client::U8, {gpu->arenaBytes}}).moveInto(arena))
      return error;
  all.push_back(arena.memory.get());
  for (const std::shared_ptr<void> &constant : gpu->constants)
    all.push_back(constant.get());

  runtime::GpuContext context(gpu->device, *gpu->kernels, threads, stop);
  return call(context, all.data(), stop);
}

llvm::Error Specialization::runStaged(void *const *buffers,
                                      const volatile int32_t *stop) const {
  auto uploaded = upload(buffers);
  if (!uploaded)
    return uploaded.takeError();
  auto addresses = llvm::map_to_vector(
      *uploaded, [](const PlacedArray &array) { return array.memory.get(); });
  if (llvm::Error error = runPlaced(addresses.data(), stop))
    return error;
  for (size_t i = signature.arguments.size(); i < addresses.size(); ++i)
    if (llvm::Error error = (*uploaded)[i].download(buffers[i]))
      return error;
  return place.synchronize();
}
