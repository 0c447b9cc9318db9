// Loads the plugin that its argument names, and squares a donated array.

#include "PJRT/Abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
#define PJRT_FUNCTION(table, slot, name, ...) name = slot,
#include "PJRT/Functions.def"
};

static const PJRT_Api *api;

/// Prints the error, if there is one.
static void *call(int slot, void *args) {
  PJRT_Error *error = api->functions[slot](args);
  if (error) {
    PJRT_Error_Message_Args text = {sizeof text, .error = error};
    api->functions[Error_Message](&text);
    printf("%.*s\n", (int)text.message_size, text.message);
    PJRT_Error_Destroy_Args destroy = {sizeof destroy, .error = error};
    api->functions[Error_Destroy](&destroy);
  }
  return args;
}

#define CALL(name, ...)                                                        \
  ((PJRT_##name##_Args *)call(                                                 \
      name, &(PJRT_##name##_Args){sizeof(PJRT_##name##_Args), __VA_ARGS__}))

static PJRT_Executable *compile(PJRT_Client *client, char *text,
                                const char *options) {
  PJRT_Program program = {sizeof program, NULL, text, strlen(text), "mlir", 4};
  return CALL(Client_Compile, .client = client, .program = &program,
              .compile_options = options,
              .compile_options_size = strlen(options))
      ->executable;
}

int main(int argc, char **argv) {
  const PJRT_Api *(*getApi)(void) =
      dlsym(dlopen(argv[1], RTLD_NOW), "GetPjrtApi");
  api = getApi();
  CALL(Plugin_Initialize);
  PJRT_Client *client = CALL(Client_Create)->client;
  char square[] =
      "func.func @main(%x: tensor<3xf32> {tf.aliasing_output = 0 : i32})"
      "    -> tensor<3xf32> {"
      "  %y = stablehlo.multiply %x, %x : tensor<3xf32>"
      "  return %y : tensor<3xf32> }";
  PJRT_Executable *executable = compile(client, square, "");

  float values[] = {1, 2, 3};
  int64_t size = 3;
  PJRT_Buffer *x =
      CALL(Client_BufferFromHostBuffer, .client = client, .data = values,
           .type = PJRT_Buffer_Type_F32, .dims = &size, .num_dims = 1)
          ->buffer;
  void *address = CALL(Buffer_UnsafePointer, .buffer = x)->buffer_pointer;
  PJRT_Buffer *y = NULL, *const *arguments = &x, **results = &y;
  CALL(LoadedExecutable_Execute, .executable = executable,
       .argument_lists = &arguments, .num_devices = 1, .num_args = 1,
       .output_lists = &results);
  PJRT_Event *copied = CALL(Buffer_ToHostBuffer, .src = y, .dst = values,
                            .dst_size = sizeof values)
                           ->event;
  CALL(Event_Await, .event = copied);
  CALL(Event_Destroy, .event = copied);
  bool isInPlace =
      CALL(Buffer_IsDeleted, .buffer = x)->is_deleted &&
      CALL(Buffer_UnsafePointer, .buffer = y)->buffer_pointer == address;
  printf("%g %g %g, %s\n", values[0], values[1], values[2],
         isInPlace ? "in place" : "copied");

  compile(client, square, "\x1a\x02\x20\x02"); // Two replicas.
  compile(client, "nonsense", "");
  CALL(Buffer_Destroy, .buffer = x);
  CALL(Buffer_Destroy, .buffer = y);
  CALL(LoadedExecutable_Destroy, .executable = executable);
  CALL(Client_Destroy, .client = client);
}
