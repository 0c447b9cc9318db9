// Two compiled models in one C program.

#include "layer.h"
#include "smooth.h"

#include <stdio.h>
#include <stdlib.h>

static void check(const char *error) {
  if (error) {
    fprintf(stderr, "%s\n", error);
    exit(1);
  }
}

int main(void) {
  static _Alignas(LAYER_WORKSPACE_ALIGNMENT) char room[LAYER_WORKSPACE_BYTES];
  float x[LAYER_ARG0_ELEMENTS] = {1, 1}, y[LAYER_RESULT0_ELEMENTS];
  check(layer(x, y, room));
  printf("%.4f %.4f %.4f\n", y[0], y[1], y[2]);

  static double signal[SMOOTH_ARG0_DIM0], sums[SMOOTH_RESULT0_DIM0];
  for (int i = 0; i < SMOOTH_ARG0_DIM0; ++i)
    signal[i] = i;
  void *workspace =
      aligned_alloc(SMOOTH_WORKSPACE_ALIGNMENT, SMOOTH_WORKSPACE_BYTES);
  check(smooth(signal, sums, workspace));
  printf("%.0f ... %.0f\n", sums[0], sums[SMOOTH_RESULT0_DIM0 - 1]);
  free(workspace);
}
