//===- Fiber.cpp - Stacks that take turns on one thread -------------------===//

#include "Runtime/Gpu/Simulator/Fiber.h"

using namespace tensor_opt::runtime::simulator;

/// Pushes the callee-saved registers, swaps the stack pointer with `*other`,
/// pops them, and goes to the return address found there.
extern "C" void topt_switch_stacks(void **other);

#if defined(__x86_64__)
/// The last word leaves the stack aligned as a call would.
static constexpr size_t kFrameWords = 8, kReturnWord = 6;
asm(R"(
  .pushsection .text
  .globl topt_switch_stacks
  .hidden topt_switch_stacks
topt_switch_stacks:
  .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
  .endr
  mov (%rdi), %rax
  mov %rsp, (%rdi)
  mov %rax, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
  .endr
  ret
  .popsection
)");
#elif defined(__aarch64__)
static constexpr size_t kFrameWords = 20, kReturnWord = 1;
asm(R"(
  .macro topt_move_saved op
    \op x29, x30, [sp]
    \op x19, x20, [sp, 16]
    \op x21, x22, [sp, 32]
    \op x23, x24, [sp, 48]
    \op x25, x26, [sp, 64]
    \op x27, x28, [sp, 80]
    \op d8, d9, [sp, 96]
    \op d10, d11, [sp, 112]
    \op d12, d13, [sp, 128]
    \op d14, d15, [sp, 144]
  .endm
  .pushsection .text
  .balign 4
  .globl topt_switch_stacks
  .hidden topt_switch_stacks
topt_switch_stacks:
  sub sp, sp, 160
  topt_move_saved stp
  ldr x1, [x0]
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  topt_move_saved ldp
  add sp, sp, 160
  ret
  .popsection
)");
#endif

void Fiber::reset(char *top, void (*body)()) {
  void **frame = reinterpret_cast<void **>(top) - kFrameWords;
  frame[kReturnWord] = reinterpret_cast<void *>(body);
  waiting = frame;
}

void Fiber::resume() { topt_switch_stacks(&waiting); }
void Fiber::yield() { topt_switch_stacks(&waiting); }
