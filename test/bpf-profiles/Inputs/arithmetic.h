// Arithmetic that the host and a BPF program both do.
typedef unsigned long long u64;
typedef long long s64;
typedef unsigned u32;

struct row {
  char bytes[24];
};

// y is never 0, nor -1 in its low half where it divides with a sign.
#define OPERATIONS(X)                                                          \
  X(x *y)                                                                      \
  X((u32)x *(u32)y)                                                            \
  X((u64)(u32)x *(u32)y)                                                       \
  X(x *(y & 31))                                                               \
  X(x * 10)                                                                    \
  X(x * -7)                                                                    \
  X(x * 0x9e3779b97f4a7c15)                                                    \
  X(x * 0xffffffff00000001)                                                    \
  X((u32)x * 0xcc9e2d51u)                                                      \
  X(x / y)                                                                     \
  X(x % (y + (y == 1)))                                                        \
  X((u32)x / ((u32)y | 1))                                                     \
  X((u32)x % ((u32)y | 2))                                                     \
  X((s64)x / (s64)(y & ~2ull | 1))                                             \
  X((s64)x % (s64)(y & ~4ull | 1))                                             \
  X((int)x / (int)(y & ~8ull | 2))                                             \
  X((short)x % (signed char)(y | 1))                                           \
  X(x / 7)                                                                     \
  X(x % 10)                                                                    \
  X(x / 14)                                                                    \
  X(x / 0x8000000000000001)                                                    \
  X((u32)x / 7)                                                                \
  X((u32)x % 1000000007)                                                       \
  X((s64)x / -3)                                                               \
  X((s64)x / 8)                                                                \
  X((int)x % 16)                                                               \
  X(__builtin_popcountll(x))                                                   \
  X(__builtin_popcount(x))                                                     \
  X(__builtin_bswap64(x))                                                      \
  X((s64)(signed char)x + (short)y)                                            \
  X((x < y) + 2 * ((int)x <= (int)y))                                          \
  X((u64)((struct row *)x + y))

#define COUNT(operation) +1
struct sums {
  u64 x, y, results[OPERATIONS(COUNT)];
};

static inline void calculate(struct sums *all) {
  u64 x = all->x, y = all->y, *next = all->results;
#define STORE(operation) *next++ = operation;
  OPERATIONS(STORE)
}
