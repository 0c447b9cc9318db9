//===- OpenBlas.cpp - Fortran routines, loaded on first use ---------------===//

#include "Runtime/Library/OpenBlas.h"

#include <dlfcn.h>
#include <map>
#include <sched.h>
#include <stdexcept>
#include <string>

using namespace tensor_opt::runtime;

namespace {

/// Confines the calling thread to the CPU that it is on, while it lives.
class SingleCpuScope {
public:
  SingleCpuScope() {
    int cpu = sched_getcpu();
    if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
      return;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    confined = sched_setaffinity(0, sizeof(only), &only) == 0;
  }
  SingleCpuScope(const SingleCpuScope &) = delete;
  SingleCpuScope &operator=(const SingleCpuScope &) = delete;
  ~SingleCpuScope() {
    if (confined)
      sched_setaffinity(0, sizeof(allowed), &allowed);
  }

private:
  cpu_set_t allowed;
  bool confined = false;
};

} // namespace

static void *loadOpenBlas() {
  // As it loads, OpenBLAS starts a thread for each CPU that it may use. They
  // would compete with ours, and make the rounding depend on the machine. Its
  // environment variable is no help, since setenv is not thread-safe.
  SingleCpuScope scope;
  // RTLD_LOCAL keeps its symbols from the copies in numpy and scipy.
  void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    throw std::runtime_error(
        std::string("this program calls LAPACK, but OpenBLAS cannot be loaded "
                    "(on Debian, install libopenblas0): ") +
        dlerror());
  return library;
}

static void *findRoutine(Element element, const char *name) {
  static void *const library = loadOpenBlas();
  std::string fullName = static_cast<char>(element) + std::string(name) + '_';
  if (void *symbol = dlsym(library, fullName.c_str()))
    return symbol;
  throw std::runtime_error("this program calls LAPACK's " + fullName +
                           ", which the installed OpenBLAS lacks");
}

Routine::Routine(Element element, const char *name, const char *complexName) {
  if (complexName && isComplex(element))
    name = complexName;
  // dlsym takes a lock, on which the threads of a batch would queue.
  thread_local std::map<std::pair<Element, const char *>, void *> found;
  void *&known = found[{element, name}];
  symbol = known = known ? known : findRoutine(element, name);
}
