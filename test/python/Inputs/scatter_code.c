// When preloaded, puts each mapping of LLVM's linker 4 GiB past the one before,
// and prints the address of each piece of machine code.

#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap(void *address, size_t bytes, int protection, int flags, int file,
           off_t offset) {
  static _Atomic uintptr_t count;
  if (!address)
    address = (void *)((4096 + ++count) << 32);
  return (void *)syscall(SYS_mmap, address, bytes, protection, flags, file,
                         offset);
}

int mprotect(void *address, size_t bytes, int protection) {
  if (protection & PROT_EXEC)
    fprintf(stderr, "%p\n", address);
  return (int)syscall(SYS_mprotect, address, bytes, protection);
}
