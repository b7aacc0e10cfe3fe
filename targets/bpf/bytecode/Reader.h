// Checked reads from an untrusted file, for the readers of ELF and BTF.
#pragma once

#include "targets/bpf/bytecode/Format.h"

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace het::bpf::bytecode {

/// Never leaves this folder: the entry points return its message.
struct Malformed : std::runtime_error {
  template <class... Types>
  explicit Malformed(std::format_string<const Types &...> Format,
                     const Types &...Values)
      : runtime_error(formatText(Format, Values...)) {}
};

/// Every member throws Malformed if it would pass the end.
struct Reader {
  std::string_view Bytes;
  bool BigEndian;
  /// As in "the symbol table".
  const char *What;

  Reader part(uint64_t Offset, uint64_t Size, const char *Name) const {
    if (Offset > Bytes.size() || Size > Bytes.size() - Offset)
      throw Malformed("{} is cut short", Name);
    return {Bytes.substr(Offset, Size), BigEndian, Name};
  }

  uint64_t number(uint64_t Offset, unsigned Size) const {
    std::string_view Digits = part(Offset, Size, What).Bytes;
    uint64_t Value = 0;
    for (unsigned I = 0; I < Size; ++I)
      Value = Value << 8 | uint8_t(Digits[BigEndian ? I : Size - 1 - I]);
    return Value;
  }
  uint8_t u8(uint64_t Offset) const { return number(Offset, 1); }
  uint16_t u16(uint64_t Offset) const { return number(Offset, 2); }
  uint32_t u32(uint64_t Offset) const { return number(Offset, 4); }
  uint64_t u64(uint64_t Offset) const { return number(Offset, 8); }

  /// A very long string loses its end, which bounds the time to read a table.
  std::string_view string(uint64_t Offset) const {
    constexpr size_t Longest = 16 << 10;
    if (Offset >= Bytes.size())
      throw Malformed("a name lies outside {}", What);
    std::string_view Rest = Bytes.substr(Offset, Longest);
    return Rest.substr(0, Rest.find('\0'));
  }
};

} // namespace het::bpf::bytecode
