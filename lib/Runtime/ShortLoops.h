//===- ShortLoops.h - Whether short loops are worth sharing ---------------===//
//
// Steps of a few microseconds hand their data from core to core. That is cheap
// if the cores share a cache, and can halve the speed if they do not. A virtual
// machine moves them at any time, so both ways are tried now and then. Results
// do not depend on who runs a task.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_SHORTLOOPS_H
#define TENSOROPT_RUNTIME_SHORTLOOPS_H

#include <algorithm>
#include <chrono>

namespace tensor_opt::runtime {

class ShortLoops {
public:
  using Time = std::chrono::nanoseconds;

  /// A loop is short if it has so few tasks, and takes no longer than this.
  static constexpr int64_t kMostTasks = 8;
  static constexpr Time kMostTime{50'000};
  /// So many are timed together, with all that happens between them.
  static constexpr int kWindow = 64;

  /// Asked before each loop of few tasks.
  template <typename Clock>
  bool shouldRunAlone(Clock readClock) {
    if (++loops == kWindow) {
      Time now = readClock();
      endWindow(now - start);
      start = now;
      loops = 0;
    }
    return isAlone;
  }

  /// A loop that ran alone turned out to be long.
  void forget() {
    phase = Phase::Steady;
    isAlone = false;
    windowsLeft = 2;
  }

private:
  /// A trial is a window in which data and threads settle, and one that counts.
  enum class Phase : uint8_t { Steady, Settling, Trial };

  void endWindow(Time taken) {
    if (taken > kWindow * kMostTime) {
      // After a pause the threads may be on other cores.
      forget();
    } else if (phase == Phase::Settling) {
      phase = Phase::Trial;
    } else if (phase == Phase::Trial) {
      double ratio = double(taken.count()) / double(usual.count() + 1);
      isAlone ^= ratio > kClearGain;
      // Trials that lose take about a hundredth of the time.
      windowsLeft = kLeastWindows + int(200 * std::clamp(ratio - 1, 0.0, 8.0));
      phase = Phase::Steady;
    } else if (--windowsLeft == 0) {
      usual = taken;
      isAlone = !isAlone;
      phase = Phase::Settling;
    }
  }

  static constexpr double kClearGain = 0.92;
  static constexpr int kLeastWindows = 16;

  Phase phase = Phase::Steady;
  bool isAlone = false;
  int loops = 0, windowsLeft = 2;
  Time start{}, usual{};
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_SHORTLOOPS_H
