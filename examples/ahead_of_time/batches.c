// One compiled model, called with batches of several sizes.

#include "rows.h"

#include <stdio.h>
#include <stdlib.h>

static void check(const char *error) {
  if (error) {
    fprintf(stderr, "%s\n", error);
    exit(1);
  }
}

static void predict(int64_t batch) {
  int64_t sizes[ROWS_RESULT0_RANK];
  check(rows_result_sizes(batch, sizes));
  size_t bytes = rows_workspace_bytes(batch);
  void *workspace = aligned_alloc(ROWS_WORKSPACE_ALIGNMENT, bytes);
  float *x = malloc(sizeof(float) * batch * ROWS_ARG0_DIM1);
  float *y = malloc(sizeof(float) * sizes[0] * sizes[1]);

  for (int64_t i = 0; i < batch * ROWS_ARG0_DIM1; ++i)
    x[i] = 1;
  check(rows(batch, x, y, workspace, bytes));
  const float *last = y + (sizes[0] - 1) * sizes[1];
  printf("row %d: %.4f %.4f %.4f\n", (int)sizes[0], last[0], last[1], last[2]);

  free(y);
  free(x);
  free(workspace);
}

int main(void) {
  predict(1);
  predict(1000);
}
