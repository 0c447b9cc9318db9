#include <TensorOpt/Runtime/ABI.h>

#include <stdio.h>

void topt_entry_sines(ToptContext *, void *const *, void *);

enum { COUNT = 1000000 };
static float x[COUNT], y[COUNT];
static _Alignas(TOPT_WORKSPACE_ALIGNMENT) char workspace[1 << 20];

int main(void) {
  x[COUNT - 1] = 1;
  void *buffers[] = {x, y};
  const char *error = topt_call(topt_entry_sines, buffers, workspace, 2);
  printf("%s: %.4f\n", error ? error : "done", y[COUNT - 1]);
}
