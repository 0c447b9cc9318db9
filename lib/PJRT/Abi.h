//===- Abi.h - The part of PJRT's C interface that we use -----------------===//
//
// jaxlib ships no header of it. This one is also C, for the test that loads the
// plugin without Python.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_PJRT_ABI_H
#define TENSOROPT_PJRT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming): PJRT chose these names.

// Handles, whose contents are ours to choose. A device is also its description,
// a client its topology, and an executable is always loaded.
typedef struct PJRT_Buffer PJRT_Buffer;
typedef struct PJRT_Bytes PJRT_Bytes;
typedef struct PJRT_Client PJRT_Client;
typedef struct PJRT_Device PJRT_Device;
typedef struct PJRT_Error PJRT_Error;
typedef struct PJRT_Event PJRT_Event;
typedef struct PJRT_Executable PJRT_Executable;
typedef struct PJRT_Layout PJRT_Layout;
typedef struct PJRT_Memory PJRT_Memory;

enum {
  PJRT_Buffer_MemoryLayout_Type_Tiled = 0,
  PJRT_Buffer_MemoryLayout_Type_Strides = 1,
  PJRT_Buffer_Type_F32 = 11,
  PJRT_Buffer_Type_TOKEN = 23,
  PJRT_Error_Code_CANCELLED = 1,
  PJRT_Error_Code_INVALID_ARGUMENT = 3,
  PJRT_Error_Code_RESOURCE_EXHAUSTED = 8,
  PJRT_Error_Code_UNIMPLEMENTED = 12,
  PJRT_Error_Code_INTERNAL = 13,
  PJRT_Extension_Type_Layouts = 4,
  PJRT_Extension_Type_Shardings = 19,
  PJRT_HostBufferSemantics_kImmutableZeroCopy = 2,
  PJRT_HostBufferSemantics_kMutableZeroCopy = 3,
  PJRT_NamedValue_kString = 0,
  PJRT_NamedValue_kInt64 = 1,
  PJRT_NamedValue_kInt64List = 2,
};

#define PJRT_STRUCT(name, ...)                                                 \
  typedef struct PJRT_##name {                                                 \
    size_t struct_size;                                                        \
    const void *extension_start;                                               \
    __VA_ARGS__                                                                \
  } PJRT_##name;

// clang-format off
PJRT_STRUCT(Api_Version, int major_version; int minor_version;)
PJRT_STRUCT(NamedValue, const char *name; size_t name_size; int type;
    union { const char *string_value; int64_t int64_value;
            const int64_t *int64_array_value; };
    size_t value_size;)
PJRT_STRUCT(Program, char *code; size_t code_size; const char *format;
    size_t format_size;)
PJRT_STRUCT(ExecuteOptions, void *send_callbacks; void *recv_callbacks;
    size_t num_send_ops; size_t num_recv_ops; int launch_id;
    const int64_t *non_donatable_input_indices;
    size_t num_non_donatable_input_indices;)
PJRT_STRUCT(Buffer_MemoryLayout_Tiled, const int64_t *minor_to_major;
    size_t minor_to_major_size; const int64_t *tile_dims;
    const size_t *tile_dim_sizes; size_t num_tiles;)
PJRT_STRUCT(Buffer_MemoryLayout_Strides, const int64_t *byte_strides;
    size_t num_byte_strides;)
PJRT_STRUCT(Buffer_MemoryLayout, union { PJRT_Buffer_MemoryLayout_Tiled tiled;
    PJRT_Buffer_MemoryLayout_Strides strides; }; int type;)
// clang-format on

#define PJRT_FUNCTION(table, slot, name, ...)                                  \
  PJRT_STRUCT(name##_Args, __VA_ARGS__)
#include "PJRT/Functions.def"

/// Takes the `_Args` of its slot. Gives null, or an error for the caller to
/// destroy.
typedef PJRT_Error *PJRT_Function(void *args);

/// The minor version that the plugin has, and its number of slots.
enum { kPjrtMinorVersion = 102, kPjrtSlotCount = 135 };

PJRT_STRUCT(Api, PJRT_Api_Version pjrt_api_version;
            PJRT_Function * functions[kPjrtSlotCount];)

typedef struct PJRT_Extension_Base {
  size_t struct_size;
  int type;
  const struct PJRT_Extension_Base *next;
} PJRT_Extension_Base;

__attribute__((visibility("default"))) const PJRT_Api *GetPjrtApi(void);

// NOLINTEND(readability-identifier-naming)

#ifdef __cplusplus
}
#endif

#endif // TENSOROPT_PJRT_ABI_H
