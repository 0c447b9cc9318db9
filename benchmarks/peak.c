// The most that a core can do: chains of multiply-adds in registers, and reads.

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

/// Defines a function that returns the operations that it did. `step` adds
/// `terms` products to each lane of `sum`.
#define DEFINE_PEAK(name, terms, step)                                         \
  double name(long steps) {                                                    \
    Vector factor = opaque, sums[kChains];                                     \
    for (int i = 0; i < kChains; ++i)                                          \
      sums[i] = opaque;                                                        \
    for (long done = 0; done < steps; ++done)                                  \
      _Pragma("GCC unroll 24") for (int i = 0; i < kChains; ++i) {             \
        Vector sum = sums[i];                                                  \
        step;                                                                  \
        sums[i] = sum;                                                         \
      }                                                                        \
    for (int i = 0; i < kChains; ++i)                                          \
      opaque = sums[i];                                                        \
    return 2.0 * (terms) * steps * kChains * kBytes / sizeof(float);           \
  }

#define FMA sum += sum * factor
#define X86(code) __asm__ volatile(code : "+v"(sum) : "v"(factor))
#define ARM(code) __asm__ volatile(code : "+w"(sum) : "w"(factor))

DEFINE_PEAK(float32, 1, FMA)

#if defined(__AVX512BF16__)
DEFINE_PEAK(bfloat16, 2, X86("vdpbf16ps %1, %1, %0"))
#elif defined(__ARM_FEATURE_BF16)
DEFINE_PEAK(bfloat16, 4, ARM("bfmmla %0.4s, %1.8h, %1.8h"))
#else
DEFINE_PEAK(bfloat16, 1, FMA)
#endif

#if defined(__AVX512VNNI__)
DEFINE_PEAK(int8, 4, X86("vpdpbusd %1, %1, %0"))
#elif defined(__AVXVNNI__)
DEFINE_PEAK(int8, 4, X86("%{vex%} vpdpbusd %1, %1, %0"))
#elif defined(__AVX2__)
// vpmaddubsw would take four terms, but saturates.
DEFINE_PEAK(int8, 2, Vector pairs; __asm__ volatile(
                "vpmaddwd %2, %2, %1; vpaddd %1, %0, %0" : "+v"(sum),
                "=&v"(pairs) : "v"(factor)))
#elif defined(__ARM_FEATURE_MATMUL_INT8)
DEFINE_PEAK(int8, 8, ARM("smmla %0.4s, %1.16b, %1.16b"))
#elif defined(__ARM_FEATURE_DOTPROD)
DEFINE_PEAK(int8, 4, ARM("sdot %0.4s, %1.16b, %1.16b"))
#else
DEFINE_PEAK(int8, 1, FMA)
#endif

/// Reads `count` bytes as several streams, which memory gives faster than one.
void read_bytes(const char *bytes, long count) {
  enum { kStreams = 4, kLine = 64, kAhead = 2048 };
  long length = count / kStreams;
  for (const volatile char *at = bytes; at < bytes + length; at += kLine)
    for (int i = 0; i < kStreams; ++i) {
      __builtin_prefetch((const char *)at + i * length + kAhead);
      at[i * length];
    }
}
