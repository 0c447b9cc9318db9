//===- Event.cpp - The end of some work -----------------------------------===//

#include "PJRT/Event.h"

#include "PJRT/Serve.h"

#include <condition_variable>
#include <mutex>
#include <vector>

struct PJRT_Event {
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    bool isReady = false;
    std::vector<PJRT_Event_OnReady_Args> waiting;
  };
  /// Null if it was always ready.
  std::shared_ptr<State> state;
};

namespace tensor_opt::pjrt {

PJRT_Event *getReadyEvent() {
  // Never destroyed, as a client may use it while the process exits.
  static auto *ready = new PJRT_Event;
  return ready;
}

std::shared_ptr<void> createPendingEvent(PJRT_Event *&event) {
  event = new PJRT_Event{std::make_shared<PJRT_Event::State>()};
  return {nullptr, [state = event->state](void *) {
            {
              std::lock_guard lock(state->mutex);
              state->isReady = true;
            }
            state->changed.notify_all();
            for (const PJRT_Event_OnReady_Args &waiter : state->waiting)
              waiter.callback(nullptr, waiter.user_arg);
          }};
}

void serve(PJRT_Event_Destroy_Args &args) {
  if (args.event != getReadyEvent())
    delete args.event;
}

void serve(PJRT_Event_IsReady_Args &args) {
  args.is_ready = true;
  if (PJRT_Event::State *state = args.event->state.get()) {
    std::lock_guard lock(state->mutex);
    args.is_ready = state->isReady;
  }
}

void serve(PJRT_Event_Error_Args &) {}

void serve(PJRT_Event_Await_Args &args) {
  if (PJRT_Event::State *state = args.event->state.get()) {
    std::unique_lock lock(state->mutex);
    state->changed.wait(lock, [&] { return state->isReady; });
  }
}

void serve(PJRT_Event_OnReady_Args &args) {
  if (PJRT_Event::State *state = args.event->state.get())
    if (std::lock_guard lock(state->mutex); !state->isReady)
      return state->waiting.push_back(args);
  args.callback(nullptr, args.user_arg);
}

} // namespace tensor_opt::pjrt
