//===- Profile.cpp - The time that each step of a program takes -----------===//

#include "Runtime/Profile.h"

#include "TensorOpt/Runtime/ABI.h"

#include <utility>

using tensor_opt::runtime::Profile;

static thread_local Profile *current = nullptr;

Profile::Profile() : outer(std::exchange(current, this)) {}

Profile::~Profile() { current = outer; }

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

extern "C" void topt_mark_step(ToptContext *context, void *const *buffers,
                               const int64_t *parameters) {
  if (current)
    current->mark(parameters[0], parameters[1] != 0);
}
