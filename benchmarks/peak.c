// The most multiply-adds that a core can do: independent chains in registers.

#if defined(__AVX512F__)
enum { kBytes = 64, kChains = 24 };
#elif defined(__AVX__)
enum { kBytes = 32, kChains = 12 };
#elif defined(__aarch64__)
enum { kBytes = 16, kChains = 24 };
#else
enum { kBytes = 16, kChains = 12 };
#endif

typedef float Vector __attribute__((vector_size(kBytes)));

static volatile Vector opaque;

/// Returns the f32 operations that it did.
double multiply_and_add(long steps) {
  Vector factor = opaque, sums[kChains];
  for (int i = 0; i < kChains; ++i)
    sums[i] = opaque;
  for (long step = 0; step < steps; ++step)
#pragma GCC unroll 24
    for (int i = 0; i < kChains; ++i)
      sums[i] += sums[i] * factor;
  for (int i = 0; i < kChains; ++i)
    opaque = sums[i];
  return 2.0 * steps * kChains * kBytes / sizeof(float);
}
