//===- Profile.h - The time that each step of a program takes -------------===//

#ifndef TENSOROPT_RUNTIME_PROFILE_H
#define TENSOROPT_RUNTIME_PROFILE_H

#include <chrono>
#include <cstdint>
#include <vector>

namespace tensor_opt::runtime {

/// The library function that code compiled for profiling calls on each side of
/// a step. Its parameters are the step's number, and whether it has ended.
inline constexpr const char *kMarkStep = "topt_mark_step";

class Profile {
public:
  using Clock = std::chrono::steady_clock;

  struct Step {
    int64_t runs = 0;
    Clock::duration time{};
    Clock::time_point start;
    /// The time is of so many steps, from this one on, that are one launch.
    int64_t covered = 1;
  };

  /// While it lives, a profile adds up the steps of this thread's calls.
  class Scope {
  public:
    explicit Scope(Profile &profile);
    ~Scope();
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

  private:
    Profile *outer;
  };

  void add(const Profile &other);
  void mark(size_t number, bool hasEnded);
  /// For a step that something else has timed. It goes to the `Scope`'s.
  static void addRun(size_t number, int64_t covered, Clock::duration time);
  Step getStep(size_t number) const {
    return number < steps.size() ? steps[number] : Step();
  }

private:
  std::vector<Step> steps;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_PROFILE_H
