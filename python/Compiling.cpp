//===- Compiling.cpp - The compiler beside other threads ------------------===//

#include "Compiling.h"

#include <mutex>

using namespace tensor_opt::python;
namespace nb = nanobind;

namespace {
struct Locks {
  /// Shared by compilers, and exclusive to a fork.
  std::shared_mutex compilers;
  /// Keeps new compilers from overtaking a fork that waits.
  std::mutex entrance;
};
} // namespace

/// Never destroyed, as a thread may be compiling while the process exits.
static Locks *locks;

static std::shared_lock<std::shared_mutex> enter() {
  std::lock_guard entrance(locks->entrance);
  return std::shared_lock(locks->compilers);
}

CompilingScope::CompilingScope() : forkHeldOff(enter()) {}

void CompilingScope::initialize() {
  locks = new Locks;
  auto before = [] {
    nb::gil_scoped_release released;
    locks->entrance.lock();
    locks->compilers.lock();
  };
  auto inParent = [] {
    locks->compilers.unlock();
    locks->entrance.unlock();
  };
  // The child's thread is not the one that took the locks.
  auto inChild = [] { new (locks) Locks; };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function(inParent),
      nb::arg("after_in_child") = nb::cpp_function(inChild));
}
