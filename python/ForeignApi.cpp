//===- ForeignApi.cpp - What a handler of XLA's FFI may ask of us ---------===//

#include "ForeignApi.h"

#include "Runtime/Memory.h"
#include "Support/Failure.h"
#include "TensorOpt/Runtime/ABI.h"

#include <future>

using namespace tensor_opt;

struct XLA_FFI_Error {
  std::string message;
};

/// Whoever sets it destroys it.
struct XLA_FFI_Future {
  std::promise<XLA_FFI_Error *> outcome;
};

/// The outcome of the last future that this thread's handler made.
static thread_local std::future<XLA_FFI_Error *> awaited;

static XLA_FFI_Error *settle(XLA_FFI_Future *future, XLA_FFI_Error *error) {
  future->outcome.set_value(error);
  delete future;
  return nullptr;
}

namespace {
/// Handlers that were built with later headers call further functions, without
/// checking the table's size.
struct PaddedApi : XLA_FFI_Api {
  std::array<XLA_FFI_Error *(*)(void *), 32> later;
};
} // namespace

static PaddedApi makeApi() {
  using Error = XLA_FFI_Error *;
  PaddedApi api{{XLA_FFI_Api_STRUCT_SIZE}};
  api.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr,
                     XLA_FFI_API_MAJOR, XLA_FFI_API_MINOR};
  api.XLA_FFI_Error_Create = [](auto *args) {
    return new XLA_FFI_Error{args->message};
  };
  api.XLA_FFI_Error_GetMessage = [](auto *args) {
    args->message = args->error->message.c_str();
  };
  api.XLA_FFI_Error_Destroy = [](auto *args) { delete args->error; };

  auto lack = [](auto *) {
    return new XLA_FFI_Error{"TensorOpt has no stream, user data, extension or "
                             "registry for a handler"};
  };
  api.later.fill(lack);
  api.XLA_FFI_Handler_Register = lack;
  api.XLA_FFI_Type_Register = lack;
  api.XLA_FFI_Stream_Get = lack;
  api.XLA_FFI_ExecutionContext_Get = lack;

  api.XLA_FFI_State_Set = [](auto *args) -> Error {
    args->ctx->states[args->stage] = args->state;
    return nullptr;
  };
  api.XLA_FFI_State_Get = [](auto *args) -> Error {
    args->state = args->ctx->states[args->stage];
    return args->state ? nullptr
                       : new XLA_FFI_Error{"the handler has no state"};
  };
  api.XLA_FFI_DeviceMemory_Allocate = [](auto *args) -> Error {
    args->data = args->alignment <= TOPT_WORKSPACE_ALIGNMENT
                     ? runtime::allocate(args->size)
                     : nullptr;
    return args->data ? nullptr
                      : new XLA_FFI_Error{
                            "there is no memory of that size and alignment"};
  };
  api.XLA_FFI_DeviceMemory_Free = [](auto *args) -> Error {
    runtime::release(args->data);
    return nullptr;
  };
  // Our pool runs loops, and has no queue.
  api.XLA_FFI_ThreadPool_Schedule = [](auto *args) -> Error {
    args->task(args->data);
    return nullptr;
  };
  api.XLA_FFI_ThreadPool_NumThreads = [](auto *args) -> Error {
    *args->num_threads = 1;
    return nullptr;
  };
  api.XLA_FFI_Future_Create = [](auto *args) -> Error {
    args->future = new XLA_FFI_Future;
    awaited = args->future->outcome.get_future();
    return nullptr;
  };
  api.XLA_FFI_Future_SetAvailable = [](auto *args) {
    return settle(args->future, nullptr);
  };
  api.XLA_FFI_Future_SetError = [](auto *args) {
    return settle(args->future, args->error);
  };
  api.XLA_FFI_RunId_Get = [](auto *args) -> Error {
    args->run_id = args->ctx->run;
    return nullptr;
  };
  api.XLA_FFI_DeviceOrdinal_Get = [](auto *args) -> Error {
    args->device_ordinal = 0;
    return nullptr;
  };
  return api;
}

llvm::Error python::callHandler(XLA_FFI_Handler *handler,
                                XLA_FFI_CallFrame frame) {
  static const PaddedApi api = makeApi();
  frame.api = &api;
  std::unique_ptr<XLA_FFI_Error> error(handler(&frame));
  if (!error && frame.future)
    error.reset(awaited.get());
  return error ? fail("{0}", error->message) : llvm::Error::success();
}
