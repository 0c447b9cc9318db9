//===- DeviceRun.cpp - Running a compiled program on a GPU ----------------===//

#include "Execution/SizedCode.h"

#include "Compiler/Compilation.h"
#include "Runtime/Gpu/Call.h"

using namespace tensor_opt;

llvm::Expected<std::vector<PlacedArray>>
SizedCode::upload(void *const *buffers) const {
  std::vector<PlacedArray> uploaded;
  std::vector<Shape> shapes = getArguments();
  size_t argumentCount = shapes.size();
  llvm::append_range(shapes, getResults());
  for (auto [position, shape] : llvm::enumerate(shapes)) {
    bool isArgument = position < argumentCount;
    if (llvm::Error error =
            getPlace()
                .allocate(shape, isArgument ? buffers[position] : nullptr)
                .moveInto(uploaded.emplace_back()))
      return error;
  }
  return uploaded;
}

llvm::Error SizedCode::runPlaced(void *const *buffers,
                                 const volatile int32_t *stop) const {
  const mlir::topt::DeviceProgram *gpu = code->getNative().gpu.get();
  if (!gpu)
    return run(buffers, stop);
  Buffers all = copyBuffers(buffers);
  int64_t arenaBytes =
      code->isGeneral() ? table[TOPT_DEVICE_ARENA_BYTES] : gpu->arenaBytes;
  PlacedArray arena;
  if (arenaBytes > 0)
    if (llvm::Error error =
            getPlace().allocate({client::U8, {arenaBytes}}).moveInto(arena))
      return error;
  all.push_back(arena.memory.get());
  for (const std::shared_ptr<void> &constant : gpu->constants)
    all.push_back(constant.get());

  runtime::GpuContext context(gpu->device, *gpu->kernels, code->getThreads(),
                              stop);
  return call(context, all, stop);
}

llvm::Error SizedCode::runStaged(void *const *buffers,
                                 const volatile int32_t *stop) const {
  auto uploaded = upload(buffers);
  if (!uploaded)
    return uploaded.takeError();
  auto addresses = llvm::map_to_vector(
      *uploaded, [](const PlacedArray &array) { return array.memory.get(); });
  if (llvm::Error error = runPlaced(addresses.data(), stop))
    return error;
  for (size_t i = code->getSignature().arguments.size(); i < addresses.size();
       ++i)
    if (llvm::Error error = (*uploaded)[i].download(buffers[i]))
      return error;
  return getPlace().synchronize();
}
