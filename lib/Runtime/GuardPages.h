//===- GuardPages.h - Buffers that expose a stray access --------*- C++ -*-===//

#ifndef TENSOROPT_RUNTIME_GUARDPAGES_H
#define TENSOROPT_RUNTIME_GUARDPAGES_H

#include <cstddef>

namespace tensor_opt::runtime {

/// Whether TOPT_GUARD_PAGES is set. `allocate` then gives guarded buffers.
bool usesGuardPages();

/// A buffer full of junk between two pages that cannot be read or written. It
/// lies against one of the two, chosen by chance. Null if memory is short.
void *allocateGuarded(size_t bytes);

/// Aborts if anything was written in the gaps between buffer and guard pages.
void releaseGuarded(void *buffer);

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_GUARDPAGES_H
