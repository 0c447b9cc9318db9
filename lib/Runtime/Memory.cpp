//===- Memory.cpp - Buffers for results and workspaces --------------------===//

#include "Runtime/Memory.h"

#include "Runtime/GuardPages.h"
#include "Runtime/Machine.h"
#include "TensorOpt/Runtime/ABI.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace tensor_opt;
using namespace tensor_opt::runtime;

/// Below this, malloc already reuses memory without the kernel's help.
static constexpr size_t kSmallBytes = size_t(32) << 10;
static constexpr size_t kHugePageBytes = size_t(2) << 20;
static constexpr size_t kMaxRecycledBytes = size_t(2) << 30;
static constexpr size_t kMaxRecycledBlocks = 4096;

static size_t alignUp(size_t value, size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

static char *alignUp(char *pointer, size_t alignment) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  return pointer + (alignUp(address, alignment) - address);
}

namespace {

/// Lies just before each buffer.
struct Block {
  char *base;
  /// 0 if `base` is from malloc.
  size_t mappedBytes;

  static Block *of(void *buffer) { return static_cast<Block *>(buffer) - 1; }
  char *getBuffer() { return reinterpret_cast<char *>(this + 1); }
  size_t getCapacity() { return base + mappedBytes - getBuffer(); }
};

/// The mapped blocks that nobody holds, oldest first.
class Recycler {
public:
  static Recycler &get() {
    // Never destroyed, as buffers may be released while the process exits.
    static Recycler *recycler = [] {
      pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                     [] { get().mutex.unlock(); });
      return new Recycler;
    }();
    return *recycler;
  }

  /// The newest block that fits closely, as it is likeliest to be in cache.
  Block *take(size_t bytes) {
    std::lock_guard lock(mutex);
    for (size_t i = count; i-- > 0;) {
      size_t capacity = blocks[i]->getCapacity();
      size_t slack =
          bytes < kHugePageBytes ? bytes / 4 : bytes / 4 + kHugePageBytes;
      if (bytes <= capacity && capacity - bytes <= slack)
        return remove(i);
    }
    return nullptr;
  }

  void keep(Block *block) {
    if (block->mappedBytes > maxBytes)
      return unmap(block);
    std::lock_guard lock(mutex);
    while (count == blocks.size() || keptBytes + block->mappedBytes > maxBytes)
      unmap(remove(0));
    blocks[count++] = block;
    keptBytes += block->mappedBytes;
  }

  void clear() {
    std::lock_guard lock(mutex);
    while (count)
      unmap(remove(count - 1));
  }

  size_t getKeptBytes() {
    std::lock_guard lock(mutex);
    return keptBytes;
  }

  /// Where the next buffer starts in its block. Buffers that a kernel walks in
  /// step must not share cache sets, and a store just ahead of a load, modulo
  /// 4 KiB, stalls it. Other libraries' large arrays start near offset 0.
  size_t getNextOffset(bool hugePages) {
    constexpr size_t kLine = TOPT_WORKSPACE_ALIGNMENT;
    size_t turn = 5 * mappedCount++ % 16;
    return 16 * kLine + turn * (3 * kLine + (hugePages ? 4096 : 0));
  }

private:
  static void unmap(Block *block) { munmap(block->base, block->mappedBytes); }

  Block *remove(size_t index) {
    Block *block = blocks[index];
    std::copy(blocks.begin() + index + 1, blocks.begin() + count,
              blocks.begin() + index);
    --count;
    keptBytes -= block->mappedBytes;
    return block;
  }

  std::mutex mutex;
  std::array<Block *, kMaxRecycledBlocks> blocks;
  size_t count = 0;
  size_t keptBytes = 0;
  size_t maxBytes = std::min<size_t>(kMaxRecycledBytes, getMemoryLimit() / 8);
  std::atomic<size_t> mappedCount = 0;
};

} // namespace

static void *placeBuffer(char *buffer, Block block) {
  *Block::of(buffer) = block;
  return buffer;
}

static void *mapBuffer(size_t bytes) {
  static const size_t pageBytes = sysconf(_SC_PAGESIZE);
  bool hugePages = bytes >= kHugePageBytes;
  size_t alignment = hugePages ? kHugePageBytes : pageBytes;
  size_t offset = Recycler::get().getNextOffset(hugePages);
  size_t length = alignUp(offset + bytes, pageBytes);

  size_t padded = length + alignment - pageBytes;
  void *mapping = mmap(nullptr, padded, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  char *start = static_cast<char *>(mapping);
  char *base = alignUp(start, alignment);
  if (size_t before = base - start)
    munmap(start, before);
  if (size_t after = start + padded - (base + length))
    munmap(base + length, after);
  if (hugePages)
    madvise(base, length, MADV_HUGEPAGE);
  return placeBuffer(base + offset, {base, length});
}

void *runtime::allocate(size_t bytes) {
  if (usesGuardPages() && bytes <= size_t(getMemoryLimit()))
    return allocateGuarded(bytes);
  if (bytes < kSmallBytes) {
    // Several times faster than aligned_alloc, which skips the thread's cache.
    auto *base = static_cast<char *>(
        std::malloc(sizeof(Block) + TOPT_WORKSPACE_ALIGNMENT + bytes));
    if (!base)
      return nullptr;
    return placeBuffer(alignUp(base + sizeof(Block), TOPT_WORKSPACE_ALIGNMENT),
                       {base, 0});
  }

  // The kernel might promise more, and kill the process when it is touched.
  if (bytes > size_t(getMemoryLimit()))
    return nullptr;
  if (Block *block = Recycler::get().take(bytes))
    return block->getBuffer();
  if (void *buffer = mapBuffer(bytes))
    return buffer;
  Recycler::get().clear();
  return mapBuffer(bytes);
}

void runtime::release(void *buffer) {
  if (!buffer)
    return;
  if (usesGuardPages())
    return releaseGuarded(buffer);
  Block *block = Block::of(buffer);
  if (block->mappedBytes)
    Recycler::get().keep(block);
  else
    std::free(block->base);
}

size_t runtime::getRecycledBytes() { return Recycler::get().getKeptBytes(); }
