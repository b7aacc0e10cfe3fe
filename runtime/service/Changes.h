// Bringing back what a kernel wrote to a copy of the host's memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>

namespace het::runtime::service {

/// Copies the bytes in which \p Now differs from \p Before. Other threads may
/// be using the rest of \p To.
inline void mergeChanges(std::byte *To, const std::byte *Now,
                         const std::byte *Before, size_t Size) {
  constexpr size_t Block = 256;
  constexpr uint64_t Ones = 0x0101010101010101, Tops = 0x80 * Ones;
  auto Load = [](const std::byte *From) {
    uint64_t Word;
    std::memcpy(&Word, From, sizeof Word);
    return Word;
  };
  for (size_t At = 0; At < Size;) {
    auto Address = reinterpret_cast<uintptr_t>(To + At);
    if (Address % Block == 0 && Size - At >= Block &&
        std::memcmp(Now + At, Before + At, Block) == 0) {
      At += Block;
    } else if (Address % 8 || Size - At < 8) {
      if (Now[At] != Before[At])
        To[At] = Now[At];
      ++At;
    } else {
      uint64_t New = Load(Now + At), Differs = New ^ Load(Before + At);
      uint64_t Changed =
          (((((Differs & ~Tops) + ~Tops) | Differs) & Tops) >> 7) * 0xff;
      std::atomic_ref Word(*reinterpret_cast<uint64_t *>(To + At));
      for (uint64_t Old = New ^ Differs;
           Changed &&
           !Word.compare_exchange_weak(Old, (Old & ~Changed) | (New & Changed),
                                       std::memory_order_relaxed);)
        ;
      At += 8;
    }
  }
}

} // namespace het::runtime::service
