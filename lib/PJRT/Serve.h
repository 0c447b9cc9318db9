//===- Serve.h - How a function of PJRT is written ------------------------===//

#ifndef TENSOROPT_PJRT_SERVE_H
#define TENSOROPT_PJRT_SERVE_H

#include "PJRT/Abi.h"
#include "Support/Failure.h"

struct PJRT_Error {
  int code;
  std::string message;
};

/// Bytes that the caller frees.
struct PJRT_Bytes {
  std::string bytes;
};

namespace tensor_opt::pjrt {

// Each reads and fills its arguments. It fails by throwing a `PJRT_Error`.
#define PJRT_FUNCTION(table, slot, name, ...)                                  \
  void serve(PJRT_##name##_Args &args);
#include "PJRT/Functions.def"

void check(llvm::Error error);

template <typename T>
T valueOf(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

template <typename... Args>
[[noreturn]] void refuse(int code, const char *format, const Args &...args) {
  throw PJRT_Error{code, llvm::formatv(format, args...)};
}

template <typename... Args>
void require(bool condition, const char *format, const Args &...args) {
  if (!condition)
    refuse(PJRT_Error_Code_INVALID_ARGUMENT, format, args...);
}

/// Points the caller at items that outlive the call.
template <typename Items, typename Pointer>
void lend(const Items &items, Pointer &first, size_t &count) {
  first = std::data(items);
  count = std::size(items);
}

inline void give(std::string bytes, const char *&first, size_t &count,
                 PJRT_Bytes *&owner, void (*&deleter)(PJRT_Bytes *)) {
  owner = new PJRT_Bytes{std::move(bytes)};
  deleter = [](PJRT_Bytes *given) { delete given; };
  lend(owner->bytes, first, count);
}

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_SERVE_H
