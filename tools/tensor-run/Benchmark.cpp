//===- Benchmark.cpp - Timing a compiled function -------------------------===//

#include "Benchmark.h"

using namespace tensor_opt;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

static constexpr Seconds kTotalTime = 500ms;
/// Long enough that reading the clock costs nothing.
static constexpr Seconds kBatchTime = 1ms;
static constexpr size_t kMinBatches = 3;

static std::vector<void *> getBuffers(llvm::ArrayRef<Literal> arguments,
                                      llvm::ArrayRef<Literal> results) {
  std::vector<void *> buffers;
  for (const Literal &literal : llvm::concat<const Literal>(arguments, results))
    buffers.push_back(const_cast<void *>(literal.data()));
  return buffers;
}

llvm::Error tensor_opt::printRunTime(const SizedCode &function,
                                     llvm::ArrayRef<Literal> arguments,
                                     llvm::ArrayRef<Literal> results,
                                     llvm::raw_ostream &os) {
  std::vector<void *> buffers = getBuffers(arguments, results);

  // On a GPU the data stays there, and a round ends when its work does.
  std::vector<PlacedArray> uploaded;
  if (function.getPlace().device)
    if (llvm::Error error = function.upload(buffers.data()).moveInto(uploaded))
      return error;
  for (auto [buffer, array] : llvm::zip(buffers, uploaded))
    buffer = array.memory.get();

  std::vector<Seconds> samples;
  size_t batch = 1;
  for (auto end = Clock::now() + kTotalTime;
       samples.size() < kMinBatches || Clock::now() < end;) {
    Clock::time_point start = Clock::now();
    for (size_t i = 0; i < batch; ++i)
      if (llvm::Error error = function.runPlaced(buffers.data()))
        return error;
    if (llvm::Error error = function.getPlace().synchronize())
      return error;
    Seconds elapsed = Clock::now() - start;
    if (elapsed < kBatchTime)
      batch *= 2;
    else
      samples.push_back(elapsed / batch);
  }
  llvm::sort(samples);
  os << "run time: " << formatTime(samples[samples.size() / 2])
     << " (median of " << samples.size() << " rounds; fastest "
     << formatTime(samples.front()) << ")\n";
  return llvm::Error::success();
}

llvm::Error tensor_opt::printProfile(const SizedCode &function,
                                     llvm::ArrayRef<Literal> arguments,
                                     llvm::ArrayRef<Literal> results,
                                     llvm::raw_ostream &os) {
  std::vector<void *> buffers = getBuffers(arguments, results);
  for (auto end = Clock::now() + kTotalTime; Clock::now() < end;)
    if (llvm::Error error = function.run(buffers.data()))
      return error;
  function.printReport(os);
  return llvm::Error::success();
}
