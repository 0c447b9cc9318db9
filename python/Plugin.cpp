//===- Plugin.cpp - The PJRT plugin, for JAX ------------------------------===//

#include "Plugin.h"

#include "Arrays.h"
#include "Callbacks.h"
#include "DLPack.h"
#include "Interrupt.h"
#include "PJRT/Abi.h"
#include "PJRT/Hooks.h"

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

/// Python raises its KeyboardInterrupt as soon as it runs again.
static void runInterruptibly(pjrt::Hooks::Work work) {
  InterruptScope interrupt(InterruptScope::Restart::Impossible);
  work(interrupt.getFlag());
}

/// Takes a `resolve` as `makeResolver` does.
static nb::capsule openPlugin(nb::object resolve) {
  pjrt::Hooks &hooks = pjrt::Hooks::get();
  hooks.runStoppably = runInterruptibly;
  hooks.getResolver = std::bind_front(makeResolver, share(std::move(resolve)));
  return nb::capsule(GetPjrtApi(), "pjrt_c_api");
}

/// A DLPack capsule for numpy's view of a JAX array. numpy's own would refuse
/// bfloat16, and a borrower that cannot be told that it is read-only.
static nb::object lendView(nb::handle view) {
  Signature signature{"lend", {getShapeOf(view)}};
  const Shape &shape = signature.arguments.front();
  Array array = toArgument(view, signature, 0);
  llvm::SmallVector<size_t, 6> sizes(shape.sizes.begin(), shape.sizes.end());
  return nb::cast(nb::ndarray<>(array.data, sizes.size(), sizes.data(),
                                array.object, nullptr, toDLPack(infoOf(shape)),
                                nb::device::cpu::value),
                  nb::rv_policy::reference);
}

void python::definePlugin(nb::module_ &module) {
  module.def("open_plugin", openPlugin);
  module.def("lend_view", lendView);
}
