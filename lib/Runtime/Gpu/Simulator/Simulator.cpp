//===- Simulator.cpp - A GPU that runs on the host ------------------------===//

#include "Runtime/Gpu/Simulator/Block.h"
#include "Runtime/Gpu/Simulator/Libraries.h"
#include "Runtime/Machine.h"
#include "Runtime/Memory.h"

#include <cstring>
#include <mutex>
#include <utility>

using namespace tensor_opt;
using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::simulator;
using std::to_string;

static thread_local Recording *recording = nullptr;

Recording::Recording() : outer(std::exchange(recording, this)) {}
Recording::~Recording() { recording = outer; }

static void record(const KernelImage &kernel, const Launch &launch,
                   const Traffic &traffic) {
  std::string &line = recording->launches;
  auto add = [&](const std::string &key, uint64_t value) {
    line += ", \"" + key + "\": " + to_string(value);
  };
  line += R"({"kernel": ")" + kernel.name + '"';
  add("blocks", launch.blocks);
  add("threads", launch.threads);
  add("shared_bytes", kernel.sharedBytes);
  add("local_bytes", kernel.localBytes);
  for (auto [kind, totals] :
       {std::pair<std::string, Traffic::Totals>{"load", traffic.loads},
        {"store", traffic.stores}}) {
    add(kind + "_requests", totals.requests);
    add(kind + "_transactions", totals.transactions);
    add(kind + "_sectors", totals.sectors);
    add(kind + "_bytes", totals.bytes);
  }
  line += "}\n";
}

/// The limits are those of sm_80 with PTX 8.1, and hold for all that follow it.
static Fault checkLimits(const KernelImage &kernel, const Launch &launch) {
  struct Limit {
    const char *unit;
    int64_t value, least, most;
  };
  for (Limit limit :
       {Limit{"blocks", launch.blocks, 1, INT32_MAX},
        {"threads in a block", launch.threads, 1, 1024},
        {"threads in a block", launch.threads, 1, kernel.maxThreads},
        {"bytes of parameters", kernel.parameterBytes, 0, 32764},
        {"bytes of shared memory", kernel.sharedBytes, 0, 48 << 10},
        {"bytes of local memory", kernel.localBytes, 0, 512 << 10}})
    if (limit.value < limit.least || limit.value > limit.most)
      return DeviceError{"invalid launch: it has " + to_string(limit.value) +
                         " " + limit.unit + ", but may have from " +
                         to_string(limit.least) + " to " +
                         to_string(limit.most)};
  return {};
}

namespace {

struct SimulatedModule final : Module {
  Fault run(const Commands &commands) override {
    std::vector<void *> arguments = commands.pointAtWords();
    for (const Commands::Command &command : commands.list) {
      std::span<const uint64_t> words = commands.getWords(command);
      if (command.kernel == Commands::Command::kCopy)
        std::memcpy(reinterpret_cast<void *>(words[0]),
                    reinterpret_cast<void *>(words[1]), words[2]);
      else if (Fault fault =
                   launch({command.kernel, command.blocks, command.threads,
                           arguments.data() + command.firstWord}))
        return fault;
    }
    return {};
  }

  Fault launch(const Launch &launch) {
    static std::mutex oneAtATime;
    std::lock_guard lock(oneAtATime);
    const KernelImage &kernel = kernels[launch.kernel];
    Traffic traffic;
    Fault fault = checkLimits(kernel, launch);
    if (!fault)
      fault = runBlocks(kernel, launch, recording ? &traffic : nullptr);
    if (fault)
      fault->message.insert(0, "gpu-sim: kernel " + kernel.name + ": ");
    else if (recording)
      record(kernel, launch, traffic);
    return fault;
  }

  std::vector<KernelImage> kernels;
};

/// Its memory is the host's, and its work is done as it is queued.
struct Simulator final : Device {
  int getArchitecture() const override { return 80; }
  std::string getName() const override { return "simulated GPU"; }
  size_t getMemoryBytes() const override { return getMemoryLimit(); }

  Fault load(Image image, std::unique_ptr<Module> &module) override {
    auto loaded = std::make_unique<SimulatedModule>();
    loaded->kernels = std::move(image.kernels);
    module = std::move(loaded);
    return {};
  }

  Fault allocate(size_t bytes, void *&buffer) override {
    buffer = runtime::allocate(bytes);
    if (!buffer)
      return DeviceError{"not enough memory on the simulated GPU: " +
                             to_string(bytes) + " bytes are needed",
                         true};
    std::memset(buffer, kPoison, bytes);
    return {};
  }
  void release(void *buffer) override { runtime::release(buffer); }

  Fault upload(void *to, const void *from, size_t bytes) override {
    return copy(to, from, bytes);
  }
  Fault download(void *to, const void *from, size_t bytes) override {
    return copy(to, from, bytes);
  }
  Fault copy(void *to, const void *from, size_t bytes) override {
    std::memcpy(to, from, bytes);
    return {};
  }

  /// Our own kernels for products are what needs testing.
  Fault prepare(DeviceLibrary library) override {
    return library == DeviceLibrary::Products ? multiply({}) : Fault();
  }
  Fault multiply(const Product &) override {
    return DeviceError{"the simulator has no library for products"};
  }
  Fault transform(const Transform &transform) override {
    return simulator::transform(transform);
  }
  Fault factor(const Factorization &problems) override {
    return simulator::factor(problems);
  }

  Fault synchronize() override { return {}; }

  using Clock = std::chrono::steady_clock;
  Fault stamp(Stamp &now) override {
    now = std::make_shared<Clock::time_point>(Clock::now());
    return {};
  }
  Fault measure(const Stamp &from, const Stamp &to,
                std::chrono::nanoseconds &time) override {
    time = *static_cast<Clock::time_point *>(to.get()) -
           *static_cast<Clock::time_point *>(from.get());
    return {};
  }
};

} // namespace

Device &runtime::getSimulator() {
  static Simulator simulator;
  return simulator;
}
