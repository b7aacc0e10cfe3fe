#include "driver/BpfBytes.h"

#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <bit>
#include <cstring>

using namespace llvm;

namespace het {
namespace {

std::optional<std::string> parseNumber(StringRef Type, StringRef Digits) {
  bool IsBig = Type.consume_front("be"), IsNegative = Digits.consume_front("-");
  unsigned Bits = 0;
  uint64_t Number = 0;
  if (!(IsBig || Type.consume_front("u")) || Type.getAsInteger(10, Bits) ||
      !is_contained({8U, 16U, 32U, 64U}, Bits) ||
      Digits.getAsInteger(0, Number) ||
      Number > (IsNegative ? uint64_t{1} << (Bits - 1) : maxUIntN(Bits)))
    return std::nullopt;
  Number = IsNegative ? -Number : Number;
  std::string Bytes(reinterpret_cast<const char *>(&Number), Bits / 8);
  if (IsBig)
    std::ranges::reverse(Bytes);
  return Bytes;
}

} // namespace

std::optional<std::string> parseHex(std::string_view Text) {
  std::string Bytes;
  for (StringRef Rest = StringRef(Text).ltrim(); !Rest.empty();
       Rest = Rest.drop_front(2).ltrim()) {
    uint8_t Byte = 0;
    if (Rest.size() < 2 || !tryGetHexFromNibbles(Rest[0], Rest[1], Byte))
      return std::nullopt;
    Bytes += Byte;
  }
  return Bytes;
}

std::string parseBytes(std::string_view Text, std::string_view What) {
  std::string Bytes;
  for (StringRef Piece : split(Text, ',')) {
    if (Piece.consume_front("@")) {
      auto File = MemoryBuffer::getFile(Piece);
      if (!File)
        throw runtime::Error(HET_ERROR_INVALID,
                             formatText("{}: cannot read '{}': {}", What,
                                        Piece.str(),
                                        File.getError().message()));
      Bytes += (*File)->getBuffer();
      continue;
    }
    auto [Type, Digits] = Piece.split(':');
    std::optional<std::string> Parsed =
        Piece.contains(':') ? parseNumber(Type, Digits) : parseHex(Piece);
    if (!Parsed)
      throw runtime::Error(
          HET_ERROR_INVALID,
          formatText("{}: '{}' is not pairs of hex digits, a number that fits "
                     "its type as in u32:7 or be16:80, or @FILE",
                     What, Piece.str()));
    Bytes += *Parsed;
  }
  return Bytes;
}

std::string spellHex(std::string_view Bytes) {
  return toHex(Bytes, /*LowerCase=*/true);
}

std::string spellBytes(std::string_view Bytes) {
  uint64_t Number = 0;
  if (Bytes.size() > sizeof Number || !std::has_single_bit(Bytes.size()))
    return spellHex(Bytes);
  std::memcpy(&Number, Bytes.data(), Bytes.size());
  return formatText("u{}:{}", Bytes.size() * 8, Number);
}

} // namespace het
