//===- FfiHandlers.cpp - Handlers as users of jax.ffi write them ----------===//

#include <xla/ffi/api/ffi.h>

#include <thread>

namespace ffi = xla::ffi;
using Floats = ffi::Buffer<ffi::F32>;

static ffi::Error affine(Floats x, ffi::Result<Floats> y, float scale,
                         ffi::Span<const int64_t> offsets,
                         std::string_view mode) {
  if (mode != "add")
    return ffi::Error::InvalidArgument("unknown mode");
  for (size_t i = 0; i < x.element_count(); ++i)
    y->typed_data()[i] =
        scale * x.typed_data()[i] + float(offsets[i % x.dimensions().back()]);
  return ffi::Error::Success();
}

/// Adds 100 times its place in memory to each element.
static ffi::Error numberInPlace(Floats x, ffi::Result<Floats> y) {
  if (x.typed_data() != y->typed_data())
    return ffi::Error::Internal("not in place");
  for (size_t i = 0; i < x.element_count(); ++i)
    y->typed_data()[i] += float(100 * i);
  return ffi::Error::Success();
}

static ffi::Future failLater(Floats, ffi::Result<Floats>) {
  ffi::Promise promise;
  ffi::Future future(promise);
  std::thread([promise = std::move(promise)]() mutable {
    promise.SetError(ffi::Error::Internal("failed on another thread"));
  }).detach();
  return future;
}

static auto bindUnary() { return ffi::Ffi::Bind().Arg<Floats>().Ret<Floats>(); }

XLA_FFI_DEFINE_HANDLER_SYMBOL(Affine, affine,
                              bindUnary()
                                  .Attr<float>("scale")
                                  .Attr<ffi::Span<const int64_t>>("offsets")
                                  .Attr<std::string_view>("mode"));
XLA_FFI_DEFINE_HANDLER_SYMBOL(NumberInPlace, numberInPlace, bindUnary());
XLA_FFI_DEFINE_HANDLER_SYMBOL(FailLater, failLater, bindUnary());
