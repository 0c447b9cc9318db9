//===- Interrupt.cpp - Ctrl-C during a call or a compilation --------------===//

#include <nanobind/nanobind.h>

#include "Interrupt.h"

#include "Errors.h"
#include "Support/Failure.h"

#include <pthread.h>

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

static unsigned long mainThread;
static volatile int32_t interrupted;
static struct sigaction previous;
/// A callback may compile or call, inside another scope.
static bool isWatching;

static void noteInterrupt(int signal, siginfo_t *info, void *context) {
  interrupted = 1;
  if (previous.sa_flags & SA_SIGINFO)
    previous.sa_sigaction(signal, info, context);
  else
    previous.sa_handler(signal);
}

void InterruptScope::initialize() {
  mainThread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr,
                 [] { mainThread = PyThread_get_thread_ident(); });
}

static bool hasDefaultHandler() {
  nb::gil_scoped_acquire acquired;
  // `signal` wraps this module, and takes microseconds to look for an enum.
  static const nb::handle signal = nb::module_::import_("_signal").release();
  static const nb::handle find = nb::getattr(signal, "getsignal").release();
  static const nb::handle raising =
      nb::getattr(signal, "default_int_handler").release();
  return find(SIGINT).is(raising);
}

// For each call, since programs such as Jupyter keep replacing the handler.
InterruptScope::InterruptScope(Restart restart) {
  if (PyThread_get_thread_ident() != mainThread || isWatching ||
      (restart == Restart::Impossible && !hasDefaultHandler()))
    return;
  sigaction(SIGINT, nullptr, &previous);
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN)
    return;
  interrupted = 0;
  flag = &interrupted;
  isWatching = true;
  struct sigaction ours = previous;
  ours.sa_flags |= SA_SIGINFO;
  ours.sa_sigaction = noteInterrupt;
  sigaction(SIGINT, &ours, nullptr);
}

InterruptScope::~InterruptScope() {
  if (!flag)
    return;
  sigaction(SIGINT, &previous, nullptr);
  isWatching = false;
}

void python::raiseOrStartAgain(llvm::Error error) {
  Failure failure = Failure::from(std::move(error));
  if (failure.kind != Failure::Kind::Stopped)
    raise(llvm::make_error<Failure>(std::move(failure)));
  if (PyErr_CheckSignals() < 0)
    throw nb::python_error();
}
