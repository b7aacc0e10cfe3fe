// Integers of 128 bits and more.
//
// REQUIRES: bpf-kernel
// RUN: %build/bin/het++ -O2 -std=c++23 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t

#include "Inputs/check.h"

using u128 = unsigned __int128;

static u128 wide(const u64 *In) {
  return (u128(In[0]) << 64 | In[1]) >> In[2] % 128;
}
static u64 fold(u128 X) { return u64(X) + 3 * u64(X >> 64); }

int main() {
  compare("division", [](size_t I, const u64 *In) {
    u128 X = wide(In + I), Y = wide(In + I + 3) | 2;
    return fold(X / Y) ^ fold(X % Y) ^ fold(-__int128(X) / __int128(Y)) ^
           fold(-__int128(X) % __int128(Y)) ^ fold(X % 1000000007);
  });
  compare("shifts", [](size_t I, const u64 *In) {
    u128 X = ~wide(In + I);
    unsigned By = I % 128;
    return fold(X << By) ^ fold(__int128(X) >> By) ^
           fold(X << By | X >> (-By & 127));
  });
  compare("checked", [](size_t I, const u64 *In) {
    __int128 Product;
    return __builtin_mul_overflow(-__int128(wide(In + I)),
                                  __int128(wide(In + I + 3)), &Product) +
           fold(Product);
  });
  compare("wider", [](size_t I, const u64 *In) {
    auto X = static_cast<unsigned _BitInt(200)>(wide(In + I));
    return fold(u128(X * X >> I % 200));
  });
  compare("512 bits", [](size_t I, const u64 *In) {
    unsigned _BitInt(512) X, Y;
    std::memcpy(&X, In + I, sizeof X);
    std::memcpy(&Y, In + I + 16, sizeof Y);
    return fold(u128(X * Y >> I % 4 * 128));
  });
}
