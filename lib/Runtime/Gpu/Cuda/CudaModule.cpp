//===- CudaModule.cpp - Kernels on a CUDA device --------------------------===//
//
// Commands whose kernels have come in the same order before become a CUDA
// graph, which is launched as one. Only the nodes whose arguments have changed
// are then set again. Capturing the stream would be less code, but fails any
// other thread that waits for the device meanwhile.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Gpu/Cuda/CudaModule.h"

#include <algorithm>
#include <climits>
#include <map>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;
using Command = Commands::Command;

/// Fewer commands are as quick to launch one by one.
static constexpr size_t kLeastInGraph = 3;
static constexpr size_t kMostGraphs = 128;

namespace {

struct Graph {
  CUgraph description = nullptr;
  CUgraphExec executable = nullptr;
  std::vector<CUgraphNode> nodes;
  /// What the nodes of `executable` now do.
  Commands commands;
  /// Updates that have failed in a row.
  int refusals = 0;
};

class CudaModule final : public Module {
public:
  explicit CudaModule(Stream &stream) : stream(stream), driver(stream.driver) {}
  ~CudaModule() override;

  Fault load(const Image &image);
  Fault run(const Commands &commands) override;

private:
  // These need the device's context.

  Fault runEach(const Commands &commands);
  /// Null if the commands are new, or if the driver refuses them.
  CUgraphExec findGraph(const Commands &commands);
  /// Adds the nodes that `graph` lacks, and changes those that differ.
  CUresult update(Graph &graph, const Commands &commands);
  void destroy(Graph &graph);

  CUDA_KERNEL_NODE_PARAMS describeLaunch(const Command &command,
                                         std::vector<void *> &words) const;

  Stream &stream;
  const Driver &driver;
  CUmodule handle = nullptr;
  std::vector<CUfunction> kernels;

  /// Held from the update of a graph to its launch.
  std::mutex mutex;
  /// By their kernels.
  std::map<std::vector<int64_t>, Graph> graphs;
};

} // namespace

CudaModule::~CudaModule() {
  stream.synchronize();
  stream.enter([&] {
    for (auto &[kernels, graph] : graphs)
      destroy(graph);
    if (handle)
      driver.cuModuleUnload(handle);
    return Fault();
  });
}

Fault CudaModule::load(const Image &image) {
  if (image.kernels.empty())
    return {};
  char log[2048] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // The driver reads a number from the pointer's own bits.
  void *values[] = {log, reinterpret_cast<void *>(sizeof(log) - 1)};
  if (Fault fault = stream.call("load the kernels", driver.cuModuleLoadDataEx,
                                &handle, image.code.c_str(), std::size(options),
                                options, values)) {
    if (log[0])
      fault->message.append("\n").append(log);
    return fault;
  }
  for (const KernelImage &kernel : image.kernels)
    if (Fault fault =
            stream.call("find a kernel", driver.cuModuleGetFunction,
                        &kernels.emplace_back(), handle, kernel.name.c_str()))
      return fault;
  return {};
}

CUDA_KERNEL_NODE_PARAMS
CudaModule::describeLaunch(const Command &command,
                           std::vector<void *> &words) const {
  // The driver refuses this many, but might take what a cast makes of more.
  auto blocks = unsigned(std::min<int64_t>(command.blocks, UINT_MAX));
  return {.func = kernels[command.kernel],
          .gridDimX = blocks,
          .gridDimY = 1,
          .gridDimZ = 1,
          .blockDimX = unsigned(command.threads),
          .blockDimY = 1,
          .blockDimZ = 1,
          .kernelParams = words.data() + command.firstWord};
}

static CUDA_MEMCPY3D describeCopy(std::span<const uint64_t> words) {
  return {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
          .srcDevice = words[1],
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstDevice = words[0],
          .WidthInBytes = words[2],
          .Height = 1,
          .Depth = 1};
}

Fault CudaModule::runEach(const Commands &commands) {
  std::vector<void *> words = commands.pointAtWords();
  auto queue = [&](const Command &command) {
    if (command.kernel == Command::kCopy) {
      CUDA_MEMCPY3D copy = describeCopy(commands.getWords(command));
      return driver.check(
          driver.cuMemcpyDtoDAsync(copy.dstDevice, copy.srcDevice,
                                   copy.WidthInBytes, stream.handle),
          "copy on the device");
    }
    CUDA_KERNEL_NODE_PARAMS launch = describeLaunch(command, words);
    return driver.check(driver.cuLaunchKernel(launch.func, launch.gridDimX, 1,
                                              1, launch.blockDimX, 1, 1, 0,
                                              stream.handle,
                                              launch.kernelParams, nullptr),
                        "launch a kernel");
  };
  for (const Command &command : commands.list)
    if (Fault fault = queue(command))
      return fault;
  return {};
}

CUresult CudaModule::update(Graph &graph, const Commands &commands) {
  bool isNew = !graph.executable;
  if (isNew)
    if (CUresult result = driver.cuGraphCreate(&graph.description, 0))
      return result;
  graph.nodes.resize(commands.list.size());
  std::vector<void *> words = commands.pointAtWords();
  auto set = [&](const Command &command, CUgraphNode *node) {
    const CUgraphNode *last = node == graph.nodes.data() ? nullptr : node - 1;
    if (command.kernel == Command::kCopy) {
      CUDA_MEMCPY3D copy = describeCopy(commands.getWords(command));
      return isNew ? driver.cuGraphAddMemcpyNode(node, graph.description, last,
                                                 last ? 1 : 0, &copy,
                                                 stream.context)
                   : driver.cuGraphExecMemcpyNodeSetParams(
                         graph.executable, *node, &copy, stream.context);
    }
    CUDA_KERNEL_NODE_PARAMS launch = describeLaunch(command, words);
    return isNew ? driver.cuGraphAddKernelNode(node, graph.description, last,
                                               last ? 1 : 0, &launch)
                 : driver.cuGraphExecKernelNodeSetParams(graph.executable,
                                                         *node, &launch);
  };
  for (size_t i = 0; i < commands.list.size(); ++i) {
    const Command &command = commands.list[i];
    // The memory of a copy may have been mapped anew at the same address.
    if (isNew || command.kernel == Command::kCopy ||
        command != graph.commands.list[i] ||
        !std::ranges::equal(commands.getWords(command),
                            graph.commands.getWords(command)))
      if (CUresult result = set(command, &graph.nodes[i]))
        return result;
  }
  graph.commands = commands;
  return isNew ? driver.cuGraphInstantiate(&graph.executable, graph.description,
                                           0)
               : CUDA_SUCCESS;
}

void CudaModule::destroy(Graph &graph) {
  if (graph.executable)
    driver.cuGraphExecDestroy(graph.executable);
  if (graph.description)
    driver.cuGraphDestroy(graph.description);
  graph = {};
}

CUgraphExec CudaModule::findGraph(const Commands &commands) {
  std::vector<int64_t> key;
  key.reserve(commands.list.size());
  for (const Command &command : commands.list)
    key.push_back(command.kernel);
  auto found = graphs.find(key);
  if (found == graphs.end()) {
    if (graphs.size() < kMostGraphs)
      graphs.try_emplace(std::move(key));
    return nullptr;
  }
  // A copy's node cannot move to every other mapping, for one. The next run
  // then builds the graph anew, unless that keeps happening.
  constexpr int kMostRefusals = 4;
  Graph &graph = found->second;
  if (graph.refusals == kMostRefusals)
    return nullptr;
  bool isBuilt = graph.executable;
  if (update(graph, commands) != CUDA_SUCCESS) {
    int refusals = graph.refusals + 1;
    destroy(graph);
    graph.refusals = refusals;
  } else if (isBuilt) {
    graph.refusals = 0;
  }
  return graph.executable;
}

Fault CudaModule::run(const Commands &commands) {
  return stream.enter([&] {
    if (commands.list.size() >= kLeastInGraph) {
      std::lock_guard lock(mutex);
      if (CUgraphExec graph = findGraph(commands))
        return driver.check(driver.cuGraphLaunch(graph, stream.handle),
                            "launch a graph");
    }
    return runEach(commands);
  });
}

Fault cuda::loadModule(Stream &stream, const Image &image,
                       std::unique_ptr<Module> &module) {
  auto loaded = std::make_unique<CudaModule>(stream);
  Fault fault = loaded->load(image);
  if (!fault)
    module = std::move(loaded);
  return fault;
}
