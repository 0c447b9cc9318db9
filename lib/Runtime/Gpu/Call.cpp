//===- Call.cpp - How a program's host code drives a device ---------------===//

#include "Runtime/Gpu/Call.h"

#include "Runtime/Profile.h"

#include <cstring>
#include <utility>

using namespace tensor_opt::runtime;

/// The device starts on so many commands while the host lists the next ones.
static constexpr size_t kMostPending = 128;
static constexpr size_t kMostUnmeasuredSteps = 1024;

Fault GpuContext::flush() {
  if (pending.list.empty())
    return {};
  Fault fault = module.run(pending);
  pending.list.clear();
  pending.words.clear();
  return fault;
}

Fault GpuContext::markStep(size_t number, bool hasEnded, int64_t covered) {
  if (!hasEnded)
    return device.stamp(begun.emplace_back(Step{number, covered}).start);
  ended.push_back(std::move(begun.back()));
  begun.pop_back();
  Fault fault = device.stamp(ended.back().end);
  return fault || ended.size() < kMostUnmeasuredSteps ? fault : measureSteps();
}

Fault GpuContext::measureSteps() {
  for (const Step &step : std::exchange(ended, {})) {
    std::chrono::nanoseconds time{};
    if (Fault fault = device.measure(step.start, step.end, time))
      return fault;
    Profile::addRun(step.number, step.covered, time);
  }
  return {};
}

/// Does `work` after the pending commands, unless the call has failed. Says
/// whether all is still well.
template <typename Work>
static bool attempt(ToptContext *context, Work work) {
  auto &gpu = *static_cast<GpuContext *>(context);
  if (gpu.getFailure())
    return false;
  Fault fault = gpu.flush();
  if (!fault)
    fault = work(gpu);
  if (fault)
    gpu.fail(fault->message.c_str());
  return !fault;
}

/// Gives the command's words, which are 0.
static uint64_t *addCommand(ToptContext *context, int64_t kernel,
                            int64_t blocks, int64_t threads, size_t wordCount) {
  Commands &pending = static_cast<GpuContext *>(context)->pending;
  if (pending.list.size() >= kMostPending &&
      !attempt(context, [](GpuContext &) { return Fault(); }))
    pending = {};
  size_t first = pending.words.size();
  pending.list.push_back({kernel, blocks, threads, first, wordCount});
  pending.words.resize(first + wordCount);
  return pending.words.data() + first;
}

static void launch(ToptContext *context, void *const *buffers,
                   const int64_t *p) {
  uint64_t *words = addCommand(context, p[0], p[1], p[2], p[3]);
  const int64_t *scalarBytes = p + 4;
  for (int64_t i = 0; i < p[3]; ++i) {
    if (scalarBytes[i])
      std::memcpy(&words[i], buffers[i], scalarBytes[i]);
    else
      words[i] = reinterpret_cast<uintptr_t>(buffers[i]);
  }
}

static void copy(ToptContext *context, void *const *buffers,
                 const int64_t *parameters) {
  uint64_t *words = addCommand(context, Commands::Command::kCopy, 0, 0, 3);
  words[0] = reinterpret_cast<uintptr_t>(buffers[1]);
  words[1] = reinterpret_cast<uintptr_t>(buffers[0]);
  words[2] = parameters[0];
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
                                p[2], p[3], p[4], p[5], p[6] != 0, p[7] != 0});
  });
}

static void transform(ToptContext *context, void *const *buffers,
                      const int64_t *p) {
  attempt(context, [&](GpuContext &gpu) {
    return gpu.device.transform(
        {buffers[0], buffers[1], p[0], p[1], {p + 3, size_t(p[2])}});
  });
}

static void factor(ToptContext *context, void *const *buffers,
                   const int64_t *parameters) {
  attempt(context, [&](GpuContext &gpu) {
    return gpu.device.factor({buffers, parameters});
  });
}

static void markStep(ToptContext *context, void *const *, const int64_t *p) {
  attempt(context,
          [&](GpuContext &gpu) { return gpu.markStep(p[0], p[1] != 0, p[2]); });
}

static void finish(ToptContext *context, void *const *, const int64_t *) {
  attempt(context, [](GpuContext &gpu) { return gpu.measureSteps(); });
}

std::vector<Symbol> gpu_calls::getSymbols() {
  auto bind = [](const char *name, ToptLibraryFunction function) {
    return Symbol{name, reinterpret_cast<void *>(function)};
  };
  return {bind(kLaunch, launch),
          bind(kCopy, copy),
          bind(kUpload, transfer<&Device::upload>),
          bind(kDownload, transfer<&Device::download>),
          bind(kRead, readElement),
          bind(kMultiply, multiply),
          bind(kTransform, transform),
          bind(kFactor, factor),
          bind(kMarkGpuStep, markStep),
          bind(kFinish, finish)};
}
