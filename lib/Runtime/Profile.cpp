//===- Profile.cpp - The time that each step of a program takes -----------===//

#include "Runtime/Profile.h"

#include "TensorOpt/Runtime/ABI.h"

#include <algorithm>
#include <utility>

using tensor_opt::runtime::Profile;

static thread_local Profile *current = nullptr;

Profile::Scope::Scope(Profile &profile)
    : outer(std::exchange(current, &profile)) {}

Profile::Scope::~Scope() { current = outer; }

void Profile::add(const Profile &other) {
  steps.resize(std::max(steps.size(), other.steps.size()));
  for (size_t i = 0; i < other.steps.size(); ++i) {
    steps[i].runs += other.steps[i].runs;
    steps[i].time += other.steps[i].time;
    steps[i].covered = std::max(steps[i].covered, other.steps[i].covered);
  }
}

void Profile::mark(size_t number, bool hasEnded) {
  if (number >= steps.size())
    steps.resize(number + 1);
  Step &step = steps[number];
  if (hasEnded) {
    step.time += Clock::now() - step.start;
    ++step.runs;
  } else {
    step.start = Clock::now();
  }
}

void Profile::addRun(size_t number, int64_t covered, Clock::duration time) {
  if (!current)
    return;
  current->steps.resize(std::max(current->steps.size(), number + 1));
  current->steps[number].time += time;
  current->steps[number].covered = covered;
  ++current->steps[number].runs;
}

extern "C" void topt_mark_step(ToptContext *context, void *const *buffers,
                               const int64_t *parameters) {
  if (current)
    current->mark(parameters[0], parameters[1] != 0);
}
