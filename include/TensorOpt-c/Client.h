//===- Client.h - Compiling and running programs, from C ----------*- C -*-===//
//
// A function that can fail returns null, or else an error that the caller
// destroys. Any number of threads may run one executable at once.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_C_CLIENT_H
#define TENSOROPT_C_CLIENT_H

#include "TensorOpt/Runtime/ABI.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ToptError ToptError;
typedef struct ToptArray ToptArray;
typedef struct ToptExecutable ToptExecutable;

typedef enum ToptElementType {
  // clang-format off
  TOPT_PRED,
  TOPT_S8, TOPT_S16, TOPT_S32, TOPT_S64,
  TOPT_U8, TOPT_U16, TOPT_U32, TOPT_U64,
  TOPT_F16, TOPT_BF16, TOPT_F32, TOPT_F64,
  TOPT_C64, TOPT_C128,
  // Each of these takes a byte, and is its low bits.
  TOPT_S2, TOPT_S4, TOPT_U2, TOPT_U4,
  TOPT_F4E2M1FN, TOPT_F6E2M3FN, TOPT_F6E3M2FN,
  TOPT_F8E3M4, TOPT_F8E4M3, TOPT_F8E4M3B11FNUZ, TOPT_F8E4M3FN, TOPT_F8E4M3FNUZ,
  TOPT_F8E5M2, TOPT_F8E5M2FNUZ, TOPT_F8E8M0FNU
  // clang-format on
} ToptElementType;

/// A size of -1 is one that each call chooses. The sizes of a shape that is
/// returned belong to the array or executable that it came from.
typedef struct ToptShape {
  ToptElementType element_type;
  size_t rank;
  const int64_t *sizes;
} ToptShape;

/// As `Status::Code` in C++. Later releases may add codes.
typedef enum ToptErrorCode {
  TOPT_INVALID_PROGRAM = 1,
  TOPT_INVALID_ARGUMENT,
  TOPT_UNAVAILABLE,
  TOPT_OUT_OF_MEMORY,
  TOPT_EXECUTION_FAILED
} ToptErrorCode;

ToptErrorCode topt_error_code(const ToptError *error);
const char *topt_error_message(const ToptError *error);
void topt_error_destroy(ToptError *error);

/// Copies dense row-major `elements`, or if that is null holds zeros.
ToptError *topt_array_create(ToptShape shape, const void *elements,
                             ToptArray **array);
ToptShape topt_array_shape(const ToptArray *array);
void *topt_array_data(ToptArray *array);
void topt_array_destroy(ToptArray *array);

typedef struct ToptCustomCall {
  const char *name;
  ToptLibraryFunction function;
} ToptCustomCall;

/// An argument that will not change: a copy of `array`, or if that is null the
/// array called `name` in a .safetensors `file`, which is mapped.
typedef struct ToptBoundArgument {
  int32_t number;
  const ToptArray *array;
  const char *file;
  const char *name;
} ToptBoundArgument;

/// As `CompileOptions` in C++. A field that is 0 has its default, and later
/// releases may add fields at the end:
///
///   ToptCompileOptions options = {sizeof options, .threads = 1};
typedef struct ToptCompileOptions {
  size_t struct_size;
  /// "cpu", "gpu-sim" or "cuda".
  const char *target;
  const char *function;
  int32_t threads;
  bool no_optimize;
  bool no_structure;
  bool assume_finite;
  const char *cache_dir;
  const ToptCustomCall *custom_calls;
  size_t custom_call_count;
  const char *cpu;
  /// `topt_run` may give a result the memory of such an argument, which is then
  /// left with no elements. The caller still destroys it.
  const int32_t *donated_arguments;
  size_t donated_argument_count;
  const char *schedules;
  /// Only their sizes count.
  const ToptShape *estimates;
  size_t estimate_count;
  bool line_tables;
  /// The executable takes only the other arguments.
  const ToptBoundArgument *bound_arguments;
  size_t bound_argument_count;
} ToptCompileOptions;

/// `program` is `size` bytes of StableHLO as JAX prints it, or of `topt` as
/// text or bytecode. `options` may be null.
ToptError *topt_compile(const char *program, size_t size,
                        const ToptCompileOptions *options,
                        ToptExecutable **executable);
void topt_executable_destroy(ToptExecutable *executable);

size_t topt_parameter_count(const ToptExecutable *executable);
size_t topt_result_count(const ToptExecutable *executable);
/// `index` is below the count.
ToptShape topt_parameter_shape(const ToptExecutable *executable, size_t index);
ToptShape topt_result_shape(const ToptExecutable *executable, size_t index);

/// Compiles code for just these arguments, which calls with them then run.
ToptError *topt_executable_specialize(const ToptExecutable *executable,
                                      const ToptShape *arguments,
                                      size_t argument_count);

/// Whether a call with these arguments runs the code that serves every size.
/// If `arguments` is null, whether there is such code.
bool topt_executable_is_general(const ToptExecutable *executable,
                                const ToptShape *arguments,
                                size_t argument_count);

/// Unless it fails, fills `results` with arrays that the caller destroys.
ToptError *topt_run(const ToptExecutable *executable,
                    ToptArray *const *arguments, size_t argument_count,
                    ToptArray **results, size_t result_count);

#ifdef __cplusplus
}
#endif

#endif // TENSOROPT_C_CLIENT_H
