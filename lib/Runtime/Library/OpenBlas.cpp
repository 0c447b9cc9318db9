//===- OpenBlas.cpp - Fortran routines, loaded on first use ---------------===//

#include "Runtime/Library/OpenBlas.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdexcept>
#include <string>

using namespace tensor_opt::runtime;

namespace {

struct OpenBlas {
  void *find(const std::string &name) const {
    return dlsym(handle, (prefix + name).c_str());
  }

  void *handle;
  /// Of every symbol.
  const char *prefix;
};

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

/// A call holds one buffer of a table whose size, NUM_BUFFERS in OpenBLAS's
/// common.h, is fixed when it is built. One caller too many gets a warning on
/// stderr, and more can crash.
static int getMostCallers(OpenBlas library) {
  auto *describe =
      reinterpret_cast<const char *(*)()>(library.find("openblas_get_config"));
  const char *build = describe ? describe() : "";
  const char *field = std::strstr(build, "MAX_THREADS=");
  // A build without threads guards the table only if it says so.
  if (!field && !std::strstr(build, "USE_LOCKING"))
    return 1;
  int threads = field ? std::atoi(std::strchr(field, '=') + 1) : 1;
  // Its own threads, which the process may have started, hold one each too.
  return std::max(50, 2 * threads) - threads;
}

/// One for the process, as OpenBLAS is.
static sem_t turns;

static void limitCallers(OpenBlas library) {
  static const int mostCallers = getMostCallers(library);
  auto reset = [] { sem_init(&turns, /*pshared=*/0, mostCallers); };
  reset();
  // The threads that hold turns do not survive a fork.
  pthread_atfork(nullptr, nullptr, reset);
}

Routine::Turn::Turn() {
  // A signal ends the wait early.
  while (sem_wait(&turns) != 0)
    continue;
}

Routine::Turn::~Turn() { sem_post(&turns); }

static OpenBlas loadOpenBlas() {
  // As it loads, OpenBLAS starts a thread for each CPU that it may use. They
  // would compete with ours, and make the rounding depend on the machine. Its
  // environment variable is no help, since setenv is not thread-safe.
  SingleCpuScope scope;
  // RTLD_LOCAL keeps its symbols from the copies in numpy and scipy.
  constexpr int mode = RTLD_LAZY | RTLD_LOCAL;
  // The wheel holds this one, on the run path of its own library.
  OpenBlas library{dlopen("libscipy_openblas.so", mode), "scipy_"};
  if (!library.handle)
    library = {dlopen("libopenblas.so.0", mode), ""};
  if (!library.handle)
    throw std::runtime_error(
        std::string("this program calls LAPACK, but OpenBLAS cannot be loaded "
                    "(on Debian, install libopenblas0): ") +
        dlerror());
  limitCallers(library);
  return library;
}

static void *findRoutine(Element element, const char *name) {
  static const OpenBlas library = loadOpenBlas();
  std::string fullName = static_cast<char>(element) + std::string(name) + '_';
  if (void *symbol = library.find(fullName))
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
