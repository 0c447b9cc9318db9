// Times a layer's general code beside its code for one size.
//
// usage: race BATCH LENGTH < input > the results of both, and their seconds

#include "fixed.h"
#include "general.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kGeneral, kFixed, kSides, kRounds = 5 };
static const double kRoundSeconds = 0.04;

static int64_t batch, length;
static float x[FIXED_ARG0_ELEMENTS], y[kSides][FIXED_RESULT0_ELEMENTS];
static void *workspaces[kSides];
static size_t generalBytes;

static void call(int side) {
  const char *error = side == kFixed ? fixed(x, y[side], workspaces[side])
                                     : general(batch, length, x, y[side],
                                               workspaces[side], generalBytes);
  if (error) {
    fprintf(stderr, "%s\n", error);
    exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double timeRound(int side) {
  call(side);
  double start = now(), elapsed;
  int count = 0;
  do {
    call(side);
    ++count;
  } while ((elapsed = now() - start) < kRoundSeconds);
  return elapsed / count;
}

int main(int argc, char **argv) {
  if (argc != 3 || !fread(x, sizeof x, 1, stdin))
    return 2;
  batch = atoll(argv[1]);
  length = atoll(argv[2]);
  generalBytes = general_workspace_bytes(batch, length);
  workspaces[kGeneral] =
      aligned_alloc(GENERAL_WORKSPACE_ALIGNMENT, generalBytes);
  workspaces[kFixed] =
      aligned_alloc(FIXED_WORKSPACE_ALIGNMENT, FIXED_WORKSPACE_BYTES);

  // The sides alternate, so that the machine's noise falls on both alike.
  double seconds[kSides][kRounds];
  for (int round = 0; round < kRounds; ++round)
    for (int side = 0; side < kSides; ++side)
      seconds[side][round] = timeRound(side);
  fwrite(y, sizeof y, 1, stdout);
  fwrite(seconds, sizeof seconds, 1, stdout);
}
