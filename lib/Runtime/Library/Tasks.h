//===- Tasks.h - Independent pieces of a library call ---------------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_TASKS_H
#define TENSOROPT_RUNTIME_LIBRARY_TASKS_H

#include "TensorOpt/Runtime/ABI.h"

#include <algorithm>
#include <new>
#include <stdexcept>

namespace tensor_opt::runtime {

/// Runs `body`, and ends the call with an error if it throws.
template <typename Body>
void reportingErrors(ToptContext *context, const Body &body) {
  try {
    body();
  } catch (const std::bad_alloc &) {
    topt_fail(context, "out of memory for the workspace of a library call");
  } catch (const std::exception &error) {
    topt_fail(context, error.what());
  }
}

/// Calls `body(begin, end)` on ranges that cover `count` items, on the call's
/// threads. `cost` is roughly the number of operations that one item takes.
template <typename Body>
void forEachRange(ToptContext *context, int64_t count, double cost,
                  const Body &body) {
  constexpr double taskCost = 1 << 18;
  auto grain = static_cast<int64_t>(taskCost / (cost + 1)) + 1;
  auto run = [&](int64_t task) {
    reportingErrors(context, [&] {
      body(task * grain, std::min(count, (task + 1) * grain));
    });
  };
  if (count <= grain)
    return run(0);
  auto task = [](void *closure, int64_t task, int64_t) {
    (*static_cast<decltype(run) *>(closure))(task);
  };
  topt_parallel_for(context, task, &run, (count + grain - 1) / grain);
}

/// The same, for `body(item)`.
template <typename Body>
void forEachIndex(ToptContext *context, int64_t count, double cost,
                  const Body &body) {
  forEachRange(context, count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item)
      body(item);
  });
}

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_TASKS_H
