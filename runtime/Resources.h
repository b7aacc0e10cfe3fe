// Owners of Linux's resources.
#pragma once

#include <bit>
#include <cerrno>
#include <cstdint>
#include <string>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace het::runtime {

inline std::string errorText(int Number = errno) {
  return std::generic_category().message(Number);
}

class Descriptor {
public:
  /// A negative \p Number gives an empty descriptor.
  explicit Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept
      : Number(std::exchange(Other.Number, -1)) {}
  Descriptor &operator=(Descriptor &&Other) noexcept {
    std::swap(Number, Other.Number);
    return *this;
  }
  ~Descriptor() {
    if (*this)
      close(Number);
  }

  explicit operator bool() const { return Number >= 0; }
  int get() const { return Number; }

private:
  int Number;
};

class Mapping {
public:
  /// Throws std::system_error on failure.
  Mapping(size_t Size, int Protection, int Flags, int File = -1,
          uint64_t Offset = 0, uintptr_t Hint = 0)
      : Start(mmap(std::bit_cast<void *>(Hint), Size, Protection, Flags, File,
                   static_cast<off_t>(Offset))),
        Size(Size) {
    if (Start == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "mmap");
  }
  /// Exactly there, unless something else is.
  struct At {
    uintptr_t Address;
  };
  Mapping(At Place, size_t Size, int Protection, int Flags, int File = -1)
      : Mapping(Size, Protection, Flags, File, 0, Place.Address) {
    if (reinterpret_cast<uintptr_t>(Start) != Place.Address)
      throw std::system_error(EEXIST, std::generic_category(), "mmap");
  }
  /// At a multiple of a power of two, near the hint if there is room.
  struct Aligned {
    size_t Multiple;
    uintptr_t Hint = 0;
  };
  Mapping(Aligned Place, size_t Bytes, int Protection, int Flags, int File)
      : Mapping(Bytes + Place.Multiple, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0,
                Place.Hint) {
    Skipped = -reinterpret_cast<uintptr_t>(Start) % Place.Multiple;
    if (mmap(data(), Bytes, Protection, Flags | MAP_FIXED, File, 0) ==
        MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "mmap");
  }
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping() {
    if (Start)
      munmap(Start, Size);
  }

  std::byte *data() const { return static_cast<std::byte *>(Start) + Skipped; }

  /// Replaces what is at \p Place in one step, and gives up ownership.
  void moveTo(void *Place) {
    if (mremap(Start, Size, Size, MREMAP_MAYMOVE | MREMAP_FIXED, Place) ==
        MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "mremap");
    Start = nullptr;
  }

private:
  void *Start;
  size_t Size, Skipped = 0;
};

} // namespace het::runtime
