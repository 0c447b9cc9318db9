//===- Callbacks.cpp - Custom calls that Python serves --------------------===//

#include "Callbacks.h"

#include "Arrays.h"
#include "Ffi.h"
#include "ForeignHandler.h"

#include <atomic>
#include <pthread.h>
#include <thread>

using namespace tensor_opt;
using namespace tensor_opt::python;
using mlir::topt::HostCallSite;
using mlir::topt::HostFunction;
namespace nb = nanobind;

// jaxlib drops executables on a thread of its own, and Python ends a thread
// that asks for the GIL while it shuts down, which aborts the process.
static std::atomic<bool> isExiting;
static std::atomic<int> threadsDropping;

void python::stopDroppingAtExit() {
  pthread_atfork(nullptr, nullptr, [] { threadsDropping = 0; });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    isExiting = true;
    nb::gil_scoped_release released;
    while (threadsDropping > 0)
      std::this_thread::yield();
  }));
}

std::shared_ptr<nb::object> python::share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object *last) {
            ++threadsDropping;
            if (!isExiting) {
              nb::gil_scoped_acquire acquired;
              delete last;
            }
            --threadsDropping;
          }};
}

/// With the GIL. An exception becomes an error with its traceback.
template <typename Work>
static auto inPython(const Work &work) -> decltype(work()) {
  nb::gil_scoped_acquire acquired;
  try {
    return work();
  } catch (const nb::python_error &error) {
    llvm::Error failure = fail("{0}", error.what());
    // The caller is to get this one itself, and not an error that it may catch.
    if (error.matches(PyExc_KeyboardInterrupt))
      PyErr_SetInterrupt();
    return failure;
  } catch (const std::exception &error) {
    return fail("{0}", error.what());
  }
}

/// The arguments are copies, since the function may keep them.
static void callPython(nb::handle function, const Signature &signature,
                       void *const *buffers) {
  nb::list arguments;
  for (const Shape &shape : signature.arguments) {
    Array array = allocateResult(shape);
    std::memcpy(array.data, *buffers++, *countBytes(shape));
    arguments.append(array.object);
  }
  nb::object results = function(*arguments);
  Signature returned{signature.name, signature.results};
  for (auto [i, shape] : llvm::enumerate(signature.results))
    if (size_t bytes = *countBytes(shape))
      std::memcpy(buffers[i], toArgument(results[i], returned, i).data, bytes);
}

static llvm::Expected<HostFunction> bindPython(nb::object function,
                                               const HostCallSite &site) {
  Signature signature{"callback"};
  for (auto [types, shapes] : {std::pair(site.operands, &signature.arguments),
                               std::pair(site.results, &signature.results)})
    for (mlir::Type type : types) {
      std::optional<Shape> shape = toShape(type);
      if (!shape)
        return fail("cannot pass {0} to Python", type);
      shapes->push_back(std::move(*shape));
    }
  return
      [signature, shared = share(std::move(function))](void *const *buffers) {
        return inPython([&]() -> llvm::Error {
          callPython(*shared, signature, buffers);
          return llvm::Error::success();
        });
      };
}

static llvm::Expected<HostFunction> resolveCall(nb::handle resolve, int64_t key,
                                                const HostCallSite &site) {
  if (!site.attributes)
    return HostFunction();
  if (site.target == kOfferTarget)
    return bindOffer(site);
  return inPython([&]() -> llvm::Expected<HostFunction> {
    auto index = site.attributes.getAs<mlir::IntegerAttr>("index");
    nb::object found = resolve(
        key, nb::str(site.target.data(), site.target.size()),
        index ? nb::cast(index.getValue().getLimitedValue()) : nb::none());
    if (found.is_none())
      return HostFunction();
    if (nb::isinstance<nb::dict>(found))
      return bindForeignHandler(nb::cast<nb::dict>(found), site);
    return bindPython(found, site);
  });
}

mlir::topt::HostCallResolver
python::makeResolver(std::shared_ptr<nb::object> resolve, int64_t key) {
  return [resolve = std::move(resolve), key](const HostCallSite &site) {
    return resolveCall(*resolve, key, site);
  };
}
