//===- Symbols.cpp - What compiled code may call --------------------------===//

#include "Runtime/Symbols.h"

#include "Runtime/Float16.h"
#include "TensorOpt/Runtime/ABI.h"

#include <bit>
#include <string_view>

#include <dlfcn.h>

using namespace tensor_opt;
using namespace tensor_opt::runtime;

#define TOPT_LIBRARY_FUNCTION(name)                                            \
  extern "C" void name(ToptContext *, void *const *, const int64_t *);
#include "Runtime/Library/Functions.def"

// LLVM calls these where the CPU lacks an instruction, and libgcc lacks some of
// them. A 16-bit float travels in the low bits of a float's register.
template <const Float16Format &Format, typename Wide>
static float narrow(Wide value) {
  return std::bit_cast<float>(uint32_t(Format.narrow(value)));
}

template <const Float16Format &Format, typename Wide>
static Wide widen(float bits) {
  return Wide(Format.widen(uint16_t(std::bit_cast<uint32_t>(bits))));
}

static void *findOwnSymbol(std::string_view wanted) {
#define TOPT_SYMBOL(name, ...)                                                 \
  if (wanted == #name)                                                         \
    return reinterpret_cast<void *>(&__VA_ARGS__);
  TOPT_SYMBOL(topt_parallel_for, topt_parallel_for)
  TOPT_SYMBOL(topt_thread_count, topt_thread_count)
  TOPT_SYMBOL(topt_fail, topt_fail)
  TOPT_SYMBOL(__truncsfhf2, narrow<kF16, float>)
  TOPT_SYMBOL(__truncdfhf2, narrow<kF16, double>)
  TOPT_SYMBOL(__truncsfbf2, narrow<kBF16, float>)
  TOPT_SYMBOL(__truncdfbf2, narrow<kBF16, double>)
  TOPT_SYMBOL(__extendhfsf2, widen<kF16, float>)
  TOPT_SYMBOL(__extendhfdf2, widen<kF16, double>)
  TOPT_SYMBOL(__extendbfsf2, widen<kBF16, float>)
#define TOPT_LIBRARY_FUNCTION(name) TOPT_SYMBOL(name, name)
#include "Runtime/Library/Functions.def"
#undef TOPT_SYMBOL
  return nullptr;
}

void *runtime::findSymbol(const std::string &name) {
  if (void *address = findOwnSymbol(name))
    return address;
  // By name, since the process may hold other functions called the same. libm
  // brings libc. The libraries stay loaded for the code that calls them.
  for (const char *file : {"libm.so.6", "libmvec.so.1", "libgcc_s.so.1"})
    if (void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL))
      if (void *address = dlsym(library, name.c_str()))
        return address;
  return nullptr;
}
