//===- Declare.inc - A table of a library's functions ---------------------===//
//
// The build needs none of NVIDIA's headers. TOPT_CUDA_FILE lists what is used of
// one, and a test checks each of its lines against that header:
//
// TOPT_CUDA_FUNCTION(name, the symbol that the header makes of it, parameters)
// TOPT_CUDA_FAMILY(name, the symbols for s, d, c and z, parameters)
// TOPT_CUDA_CONSTANT(name, value)
// TOPT_CUDA_STATUS(name, value)
// TOPT_CUDA_STRUCT(name, fields)
//
// This declares them all, with the functions in the struct TOPT_CUDA_TABLE.
//
//===----------------------------------------------------------------------===//

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)
#define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters)
#define TOPT_CUDA_CONSTANT(name, value) inline constexpr int name = value;
#define TOPT_CUDA_STATUS(name, value)
#define TOPT_CUDA_STRUCT(name, ...)                                            \
  struct name {                                                                \
    __VA_ARGS__                                                                \
  };
#include TOPT_CUDA_FILE
#undef TOPT_CUDA_FUNCTION
#undef TOPT_CUDA_FAMILY
#undef TOPT_CUDA_CONSTANT
#undef TOPT_CUDA_STRUCT

#define TOPT_CUDA_CONSTANT(name, value)
#define TOPT_CUDA_STRUCT(name, ...)

struct TOPT_CUDA_TABLE {
#define TOPT_CUDA_FUNCTION(name, symbol, parameters)                           \
  int(*name) parameters = nullptr;
#define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters)                         \
  Family<int(*) parameters> name;
#include TOPT_CUDA_FILE
#undef TOPT_CUDA_FUNCTION
#undef TOPT_CUDA_FAMILY

  /// Gives a symbol that `library` lacks, or null.
  const char *bind(void *library) {
    const char *missing = nullptr;
    auto find = [&]<typename Function>(Function &function, const char *symbol) {
      function = reinterpret_cast<Function>(dlsym(library, symbol));
      if (!function)
        missing = symbol;
    };
#define TOPT_CUDA_FUNCTION(name, symbol, parameters) find(name, #symbol);
#define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters)                         \
  find(name.members[0], #s);                                                   \
  find(name.members[1], #d);                                                   \
  find(name.members[2], #c);                                                   \
  find(name.members[3], #z);
#include TOPT_CUDA_FILE
#undef TOPT_CUDA_FUNCTION
#undef TOPT_CUDA_FAMILY
#undef TOPT_CUDA_STATUS
    return missing;
  }

  /// Its name, or nothing.
  static std::string_view findStatus([[maybe_unused]] int status) {
#define TOPT_CUDA_FUNCTION(name, symbol, parameters)
#define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters)
#define TOPT_CUDA_STATUS(name, value)                                          \
  if (status == (value))                                                       \
    return #name;
#include TOPT_CUDA_FILE
    return {};
  }
};

#undef TOPT_CUDA_FUNCTION
#undef TOPT_CUDA_FAMILY
#undef TOPT_CUDA_STATUS
#undef TOPT_CUDA_CONSTANT
#undef TOPT_CUDA_STRUCT
#undef TOPT_CUDA_FILE
#undef TOPT_CUDA_TABLE
