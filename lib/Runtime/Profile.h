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

/// While it lives, it adds up the steps of the calls that this thread makes.
class Profile {
public:
  using Clock = std::chrono::steady_clock;

  struct Step {
    int64_t runs = 0;
    Clock::duration time{};
    Clock::time_point start;
  };

  Profile();
  ~Profile();
  Profile(const Profile &) = delete;
  Profile &operator=(const Profile &) = delete;

  void mark(size_t number, bool hasEnded);
  Step getStep(size_t number) const {
    return number < steps.size() ? steps[number] : Step();
  }

private:
  std::vector<Step> steps;
  Profile *outer;
};

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_PROFILE_H
