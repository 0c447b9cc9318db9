//===- MockCuda.cpp - A strict stand-in for the driver and cuBLAS ---------===//
//
// It runs no kernels. It prints each call on standard error, and aborts on any
// misuse. Its addresses fault if the host reads them, and queued work is done
// only when something waits for it.
//
// MOCK_FAIL=function:status makes that function fail. MOCK_DEVICES, MOCK_MAJOR,
// MOCK_VERSION and MOCK_BYTES describe the machine.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Gpu/Cuda/Cublas.h"

#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <map>

using namespace tensor_opt::runtime::cuda;

struct tensor_opt::runtime::cuda::CUmod_st {
  std::string ptx;
  std::map<std::string, std::string> parameters;
};

struct tensor_opt::runtime::cuda::CUgraphNode_st {
  std::function<void()> work;
};
struct tensor_opt::runtime::cuda::CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

static constexpr CUdeviceptr kDeviceBit = 1ULL << 55;
static const auto kContext = reinterpret_cast<CUcontext>(0xC0);
static const auto kStream = reinterpret_cast<CUstream>(0x50);

/// Otherwise it is a second copy, which serves only as cuBLAS.
static bool isDriver = false;
static thread_local int contextDepth = 0;
static auto &allocations = *new std::map<CUdeviceptr, size_t>;
static auto &queue = *new std::vector<std::function<void()>>;
static CUstream cublasStream = nullptr;

static void require(bool condition, const char *what) {
  if (condition)
    return;
  std::fprintf(stderr, "misuse: %s\n", what);
  std::abort();
}

static size_t getSetting(const char *name, size_t otherwise) {
  const char *value = std::getenv(name);
  return value ? std::stoul(value) : otherwise;
}

static int enter(const std::string &function, bool needsContext, size_t size) {
  std::fprintf(stderr, "mock %s %zu\n", function.c_str(), size);
  require(!needsContext || !isDriver || contextDepth > 0,
          "no context is current");
  const char *failure = std::getenv("MOCK_FAIL");
  return failure && std::string(failure).starts_with(function + ":")
             ? std::stoi(failure + function.size() + 1)
             : 0;
}

#define ENTER(needsContext, size)                                              \
  if (int status = enter(__func__, needsContext, size))                        \
  return status

static char *resolve(CUdeviceptr address, size_t bytes) {
  auto after = allocations.upper_bound(address);
  require(after != allocations.begin(), "not an address on the device");
  auto [start, size] = *std::prev(after);
  require(address + bytes <= start + size, "past the end of an allocation");
  return reinterpret_cast<char *>(address ^ kDeviceBit);
}

static int enqueue(CUstream stream, std::function<void()> work) {
  require(stream == kStream, "another stream");
  queue.push_back(std::move(work));
  return 0;
}

static int drain() {
  for (const auto &work : queue)
    work();
  queue.clear();
  return 0;
}

static size_t getFreeBytes() {
  size_t bytes = getSetting("MOCK_BYTES", 1 << 30);
  for (auto [address, size] : allocations)
    bytes -= size;
  return bytes;
}

template <typename T>
static int give(T *result, std::type_identity_t<T> value) {
  *result = value;
  return 0;
}

static std::function<void()> makeCopy(CUdeviceptr to, CUdeviceptr from,
                                      size_t bytes) {
  return [=] { std::memcpy(resolve(to, bytes), resolve(from, bytes), bytes); };
}

static std::function<void()> makeLaunch(const CUDA_KERNEL_NODE_PARAMS &launch) {
  require(launch.gridDimX > 0 && launch.blockDimX > 0 &&
              launch.blockDimX <= 1024 &&
              launch.gridDimY * launch.gridDimZ * launch.blockDimY *
                      launch.blockDimZ ==
                  1 &&
              !launch.sharedMemBytes && !launch.extra,
          "an invalid launch");
  const auto &parameters = *reinterpret_cast<std::string *>(launch.func);
  std::vector<CUdeviceptr> buffers;
  void **argument = launch.kernelParams;
  for (size_t at = 0; (at = parameters.find(".param ", at + 1)) + 1; ++argument)
    if (parameters.compare(at, 16, ".param .u64 .ptr") == 0)
      buffers.push_back(*static_cast<CUdeviceptr *>(*argument));
  return [=] {
    for (CUdeviceptr buffer : buffers)
      require(resolve(buffer, 0) && buffer % 16 == 0, "a misaligned buffer");
  };
}

static int addNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                   size_t count) {
  require(graph->nodes.empty() ? count == 0
                               : count == 1 && *after == &graph->nodes.back(),
          "a node that does not follow the last");
  return give(node, &graph->nodes.emplace_back());
}

// The names are NVIDIA's.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned flags) {
  isDriver = true;
  return enter(__func__, false, flags);
}
int cuGetErrorName(int, const char **name) { return give(name, "MOCK_ERROR"); }
int cuGetErrorString(int, const char **text) { return give(text, "as asked"); }
int cuDriverGetVersion(int *version) {
  return give(version, int(getSetting("MOCK_VERSION", 13000)));
}
int cuDeviceGetName(char *name, int size, CUdevice) {
  return std::snprintf(name, size, "Mock") < 0;
}
int cuDeviceGetCount(int *count) {
  return give(count, int(getSetting("MOCK_DEVICES", 1)));
}
int cuDeviceGet(CUdevice *device, int ordinal) { return give(device, ordinal); }
int cuDeviceGetAttribute(int *value, int attribute, CUdevice) {
  bool isMajor = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  return give(value, isMajor ? int(getSetting("MOCK_MAJOR", 9)) : 0);
}
int cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  ENTER(false, 0);
  return give(context, kContext);
}
int cuCtxPushCurrent_v2(CUcontext context) {
  require(context == kContext && ++contextDepth == 1, "a context was left");
  return 0;
}
int cuCtxPopCurrent_v2(CUcontext *context) {
  require(--contextDepth == 0, "no context to pop");
  return give(context, kContext);
}
int cuCtxSynchronize() {
  ENTER(true, 0);
  return drain();
}
int cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER(true, flags);
  return give(stream, kStream);
}
int cuStreamSynchronize(CUstream stream) {
  require(stream == kStream, "another stream");
  // A fault ends the queued work too.
  int status = enter(__func__, true, 0);
  if (status)
    queue.clear();
  return status + drain();
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
  ENTER(true, 0);
  return give(free, getFreeBytes()) +
         give(total, getSetting("MOCK_BYTES", 1 << 30));
}
int cuMemHostAlloc(void **address, size_t bytes, unsigned) {
  return give(address, std::malloc(bytes));
}
int cuMemPoolCreate(CUmemoryPool *, const CUmemPoolProps *properties) {
  require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
              properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE,
          "a pool that is not on the device");
  return 0;
}
int cuMemPoolSetAttribute(CUmemoryPool, int attribute, const uint64_t *value) {
  require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, "another attribute");
  return enter(__func__, true, *value);
}
int cuMemPoolTrimTo(CUmemoryPool, size_t bytes) {
  return enter(__func__, true, bytes);
}
int cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool,
                            CUstream stream) {
  ENTER(true, bytes);
  require(stream == kStream, "another stream");
  require(bytes > 0, "an allocation of no bytes");
  if (bytes > getFreeBytes())
    return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<uintptr_t>(std::calloc(bytes, 1)) ^ kDeviceBit;
  allocations[*address] = bytes;
  return 0;
}
int cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER(true, 0);
  return enqueue(stream, [=] {
    require(allocations.erase(address), "not an allocation");
    std::free(reinterpret_cast<void *>(address ^ kDeviceBit));
  });
}

int cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes,
                         CUstream stream) {
  ENTER(true, bytes);
  return enqueue(stream, [=] { std::memcpy(resolve(to, bytes), from, bytes); });
}
int cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes,
                         CUstream stream) {
  ENTER(true, bytes);
  return enqueue(stream, [=] { std::memcpy(to, resolve(from, bytes), bytes); });
}
int cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                         CUstream stream) {
  ENTER(true, bytes);
  return enqueue(stream, makeCopy(to, from, bytes));
}

int cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                       int *options, void **values) {
  std::string ptx = static_cast<const char *>(image);
  size_t architecture = std::stoul(ptx.substr(ptx.find(".target sm_") + 11));
  require(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER &&
              options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
          "unknown options");
  std::snprintf(static_cast<char *>(values[0]),
                reinterpret_cast<size_t>(values[1]), "the compiler's log");
  ENTER(true, architecture);
  return give(module, new CUmod_st{ptx});
}
int cuModuleUnload(CUmodule module) {
  ENTER(true, 0);
  require(queue.empty(), "kernels are unloaded under queued work");
  delete module;
  return 0;
}
int cuModuleGetFunction(CUfunction *function, CUmodule module,
                        const char *name) {
  ENTER(true, 0);
  const std::string &ptx = module->ptx;
  size_t start = ptx.find(".visible .entry " + std::string(name) + "(");
  require(start != std::string::npos, "no such kernel");
  std::string &parameters = module->parameters[name];
  parameters = ptx.substr(start, ptx.find(')', start) - start);
  return give(function, reinterpret_cast<CUfunction>(&parameters));
}

int cuLaunchKernel(CUfunction function, unsigned blocks, unsigned gridY,
                   unsigned gridZ, unsigned threads, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, CUstream stream,
                   void **arguments, void **extra) {
  ENTER(true, size_t(blocks) * threads);
  return enqueue(stream,
                 makeLaunch({function, blocks, gridY, gridZ, threads, blockY,
                             blockZ, sharedBytes, arguments, extra}));
}

int cuGraphCreate(CUgraph *graph, unsigned) {
  return give(graph, new CUgraph_st);
}
int cuGraphDestroy(CUgraph graph) {
  delete graph;
  return 0;
}
int cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                unsigned long long) {
  ENTER(true, graph->nodes.size());
  return give(executable, reinterpret_cast<CUgraphExec>(graph));
}
int cuGraphExecDestroy(CUgraphExec) { return enter(__func__, true, 0); }
int cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_KERNEL_NODE_PARAMS *launch) {
  if (executable)
    ENTER(true, 0);
  return give(&node->work, makeLaunch(*launch));
}
int cuGraphExecMemcpyNodeSetParams(CUgraphExec, CUgraphNode node,
                                   const CUDA_MEMCPY3D *copy, CUcontext) {
  return give(&node->work,
              makeCopy(copy->dstDevice, copy->srcDevice,
                       copy->WidthInBytes * copy->Height * copy->Depth));
}
int cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph,
                            const CUgraphNode *after, size_t count,
                            const CUDA_KERNEL_NODE_PARAMS *launch) {
  addNode(node, graph, after, count);
  return cuGraphExecKernelNodeSetParams_v2(nullptr, *node, launch);
}
int cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph,
                         const CUgraphNode *after, size_t count,
                         const CUDA_MEMCPY3D *copy, CUcontext context) {
  addNode(node, graph, after, count);
  return cuGraphExecMemcpyNodeSetParams(nullptr, *node, copy, context);
}
int cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const auto &nodes = reinterpret_cast<CUgraph>(executable)->nodes;
  ENTER(true, nodes.size());
  for (const CUgraphNode_st &node : nodes)
    enqueue(stream, node.work);
  return 0;
}

// An event is the number of events that were recorded before it.
int cuEventCreate(CUevent *event, unsigned) {
  return give(event, reinterpret_cast<CUevent>(new int));
}
int cuEventDestroy_v2(int *event) {
  delete event;
  return 0;
}
int cuEventRecord(int *event, CUstream stream) {
  static int count = 0;
  return enqueue(stream, [=] { *event = count++; });
}
int cuEventSynchronize(CUevent) { return drain(); }
int cuEventElapsedTime(float *milliseconds, const int *from, const int *to) {
  return give(milliseconds, float(*to - *from));
}

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)
#define TOPT_CUDA_CONSTANT(name, value)
#define TOPT_CUDA_STATUS(name, value)
#define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters)                         \
  void s() { require(false, #name); }                                          \
  void d() { s(); }                                                            \
  void c() { s(); }                                                            \
  void z() { s(); }
#include "Runtime/Gpu/Cuda/Cublas.def"

int cublasCreate_v2(cublasHandle_t *) { return enter(__func__, true, 0); }
int cublasSetMathMode(cublasHandle_t, int mode) {
  return enter(__func__, true, mode);
}
int cublasSetStream_v2(cublasHandle_t, CUstream stream) {
  return give(&cublasStream, stream);
}

/// Of f32, and column-major. To be quick, it sums only every 64th term.
int cublasGemmStridedBatchedEx(cublasHandle_t, int transposesA, int transposesB,
                               int m, int n, int k, const float *alpha,
                               CUdeviceptr a, int typeA, int lda,
                               long long strideA, CUdeviceptr b, int typeB,
                               int ldb, long long strideB, const float *beta,
                               CUdeviceptr c, int typeC, int ldc,
                               long long strideC, int batch, int computeType,
                               int) {
  ENTER(true, computeType);
  require(typeA == CUDA_R_32F && typeB == typeA && typeC == typeA &&
              *alpha == 1 && *beta == 0,
          "not a plain product of f32");
  auto view = [batch](CUdeviceptr address, long long stride) {
    return reinterpret_cast<float *>(resolve(address, batch * stride * 4));
  };
  return enqueue(cublasStream, [=] {
    float *x = view(a, strideA), *y = view(b, strideB), *z = view(c, strideC);
    for (int p = 0; p < batch; ++p, x += strideA, y += strideB, z += strideC)
      for (int j = 0; j < n; ++j)
        for (int i = 0; i < m; ++i) {
          float &sum = z[i + j * ldc] = 0;
          for (int t = 0; t < k; t += 64)
            sum += x[transposesA ? t + i * lda : i + t * lda] *
                   y[transposesB ? j + t * ldb : t + j * ldb];
        }
  });
}
}
// NOLINTEND(readability-identifier-naming)
