// Compiles a program's text and runs it, from C.

#include <TensorOpt-c/Client.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char program[] =
    "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
    "  %y = stablehlo.multiply %x, %x : tensor<?xf32>\n"
    "  return %y : tensor<?xf32>\n"
    "}";

static void check(ToptError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", topt_error_message(error));
  topt_error_destroy(error);
  exit(1);
}

int main(void) {
  ToptExecutable *square;
  check(topt_compile(program, strlen(program), /*options=*/NULL, &square));

  float elements[] = {1, 2, 3};
  int64_t size = 3;
  ToptArray *x, *y;
  check(topt_array_create((ToptShape){TOPT_F32, 1, &size}, elements, &x));
  check(topt_run(square, &x, 1, &y, 1));

  const float *squares = topt_array_data(y);
  for (int64_t i = 0; i < topt_array_shape(y).sizes[0]; ++i)
    printf("%g\n", squares[i]);

  topt_array_destroy(x);
  topt_array_destroy(y);
  topt_executable_destroy(square);
}
