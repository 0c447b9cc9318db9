//===- Event.h - The end of some work -------------------------------------===//

#ifndef TENSOROPT_PJRT_EVENT_H
#define TENSOROPT_PJRT_EVENT_H

#include "PJRT/Abi.h"

#include <memory>

namespace tensor_opt::pjrt {

/// Work is done, or has failed, when its function returns. So its event is
/// ready from the start, and no event has an error. On a GPU it may only be
/// queued, and whatever reads a buffer then waits and reports the faults.
PJRT_Event *getReadyEvent();

/// Makes `event`, which is ready once the result has been released.
std::shared_ptr<void> createPendingEvent(PJRT_Event *&event);

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_EVENT_H
