//===- Trial.cpp - A program with some schedules, run and timed -----------===//

#include "Tuning/Trial.h"

#include "Compiler/Compilation.h"
#include "Formats/Compare.h"

namespace tensor_opt {

llvm::Expected<Trial> Trial::run(llvm::MemoryBufferRef source,
                                 CompileOptions options,
                                 llvm::ArrayRef<Literal> arguments) {
  options.profile = true;
  bool isSpecialized = options.alwaysSpecializes;
  auto executable = Executable::compile(source, std::move(options));
  if (!executable)
    return executable.takeError();
  Trial trial;
  auto shapes = llvm::map_to_vector(arguments, std::mem_fn(&Literal::shape));
  if (!isSpecialized && !(*executable)->runsGeneral(shapes))
    return fail("general code does not serve these arguments, and "
                "`tensor-run --explain` says why; tune without --estimates");
  if (llvm::Error error = (*executable)->prepare(shapes).moveInto(trial.code))
    return error;
  if (llvm::Error error = (*executable)->run(arguments).moveInto(trial.results))
    return error;
  for (const Literal &literal :
       llvm::concat<const Literal>(arguments, trial.results))
    trial.buffers.push_back(const_cast<void *>(literal.data()));
  return trial;
}

/// A sum that cancels is off by a share of its terms, not of itself. The
/// largest result stands for those.
static Tolerance getTolerance(const Literal &expected) {
  double share = 0;
  switch (expected.shape().elementType) {
  case client::F64:
  case client::C128:
    share = 1e-11;
    break;
  case client::F32:
  case client::C64:
    share = 2e-5;
    break;
  case client::F16:
    share = 2e-3;
    break;
  case client::BF16:
    share = 1e-2;
    break;
  default:
    return {};
  }
  double largest = 0;
  size_t count = mlir::ShapedType::getNumElements(expected.shape().sizes);
  for (size_t i = 0; i < count; ++i)
    if (double size = std::abs(getNumber(expected, i)); std::isfinite(size))
      largest = std::max(largest, size);
  return {.absolute = share * largest, .relative = share};
}

llvm::Error Trial::checkAgainst(const Trial &reference) const {
  for (auto [index, got, expected] :
       llvm::enumerate(results, reference.results))
    if (llvm::Error error = checkClose(got, expected, getTolerance(expected)))
      return about("result[" + llvm::Twine(index) + "]", std::move(error));
  return llvm::Error::success();
}

llvm::Error Trial::measureCall() {
  runtime::Profile before = code->getCode().getProfile();
  auto start = runtime::Profile::Clock::now();
  if (llvm::Error error = code->run(buffers.data()))
    return error;
  llvm::StringMap<Seconds> times;
  times[kWholeCall] = runtime::Profile::Clock::now() - start;
  runtime::Profile after = code->getCode().getProfile();
  for (auto [number, step] :
       llvm::enumerate(code->getCode().getNative().report->steps))
    if (!step.kernel.empty())
      times[step.kernel] +=
          after.getStep(number).time - before.getStep(number).time;
  for (const auto &[kernel, time] : times)
    samples[kernel].push_back(time);
  return llvm::Error::success();
}

llvm::Error Trial::race(Trial &first, Trial &second, Seconds time) {
  constexpr int kTurns = 5;
  using Clock = runtime::Profile::Clock;
  first.samples.clear();
  second.samples.clear();
  for (int turn = 0; turn < kTurns; ++turn)
    for (Trial *trial : {&first, &second}) {
      auto end = Clock::now() + time / kTurns;
      do {
        if (llvm::Error error = trial->measureCall())
          return error;
      } while (Clock::now() < end);
    }
  return llvm::Error::success();
}

/// The lower quartile: other work on the machine only ever adds time.
Seconds Trial::getTime(llvm::StringRef kernel) const {
  std::vector<Seconds> times = samples.lookup(kernel);
  llvm::sort(times);
  return times.empty() ? Seconds() : times[times.size() / 4];
}

} // namespace tensor_opt
