//===- GuardPages.cpp - Buffers that expose a stray access ----------------===//

#include "Runtime/GuardPages.h"

#include "TensorOpt/Runtime/ABI.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <sys/mman.h>
#include <unistd.h>

using namespace tensor_opt;

// A mapping is a page that holds the buffer's size, a guard page, the pages of
// the buffer, and another guard page.

/// Large as a number of any type, and neither 0 nor 1 as a boolean.
static constexpr char kJunk = 0x6A;

static size_t getPageBytes() { return sysconf(_SC_PAGESIZE); }

/// The bytes between the guard pages.
static size_t getRoom(size_t bytes) {
  return (bytes + getPageBytes() - 1) / getPageBytes() * getPageBytes();
}

bool runtime::usesGuardPages() {
  static const bool isSet = std::getenv("TOPT_GUARD_PAGES") != nullptr;
  return isSet;
}

void *runtime::allocateGuarded(size_t bytes) {
  size_t page = getPageBytes(), room = getRoom(bytes);
  void *mapping = mmap(nullptr, room + 3 * page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  *static_cast<size_t *>(mapping) = bytes;
  char *start = static_cast<char *>(mapping) + 2 * page;
  std::memset(start, kJunk, room);
  mprotect(start - page, page, PROT_NONE);
  mprotect(start + room, page, PROT_NONE);

  // The parity of a count has no period for a caller to fall in step with.
  thread_local unsigned count = 0;
  bool atEnd = std::popcount(count++) % 2;
  size_t gap = atEnd ? room - bytes : 0;
  return start + gap - gap % TOPT_WORKSPACE_ALIGNMENT;
}

void runtime::releaseGuarded(void *buffer) {
  size_t page = getPageBytes();
  char *first = static_cast<char *>(buffer);
  char *start = first - reinterpret_cast<uintptr_t>(first) % page;
  void *mapping = start - 2 * page;
  size_t bytes = *static_cast<size_t *>(mapping), room = getRoom(bytes);

  auto isJunk = [](char byte) { return byte == kJunk; };
  if (!std::all_of(start, first, isJunk) ||
      !std::all_of(first + bytes, start + room, isJunk)) {
    std::fprintf(stderr, "TensorOpt wrote outside a buffer of %zu bytes\n",
                 bytes);
    std::abort();
  }
  munmap(mapping, room + 3 * page);
}
