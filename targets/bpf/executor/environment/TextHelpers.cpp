// The helpers that format and compare text, in Linux's dialect of printf.

#include "targets/bpf/executor/environment/Helpers.h"

#include "targets/bpf/bytecode/Format.h"

namespace het::runtime::bpf::executor {
namespace {

constexpr size_t LongestText = 1024, MaxValues = 12;

class Formatter {
public:
  Formatter(Invocation &Run, std::string_view Format,
            std::span<const uint64_t> Values)
      : Run(Run), Rest(Format), Values(Values) {}

  /// Nothing if Linux would refuse the format.
  std::optional<std::string> format() {
    std::string Text;
    while (!Rest.empty()) {
      if (skip("%%")) {
        Text += '%';
      } else if (!skip("%")) {
        auto Next = static_cast<unsigned char>(Rest.front());
        if (Next > 127 || !(std::isprint(Next) || std::isspace(Next)))
          return std::nullopt;
        Text += take(1);
      } else if (std::optional<std::string> Field = convert()) {
        Text += *Field;
      } else {
        return std::nullopt;
      }
    }
    return Text;
  }

private:
  std::string_view take(size_t Size) {
    std::string_view Taken = Rest.substr(0, Size);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  std::string_view takeAll(std::string_view Of) {
    return take(Rest.find_first_not_of(Of));
  }
  bool skip(std::string_view Word) {
    return Rest.starts_with(Word) && !take(Word.size()).empty();
  }

  std::optional<std::string> convert() {
    if (Values.empty())
      return std::nullopt;
    uint64_t Value = Values.front();
    Values = Values.subspan(1);
    std::string_view Flags = takeAll("0+- ");
    size_t Width = 0;
    for (char Digit : takeAll("0123456789"))
      Width = std::min(Width * 10 + Digit - '0', LongestText);
    bool IsNumber = !Rest.starts_with('s') && !Rest.starts_with('c') &&
                    !Rest.starts_with('p');
    std::optional<std::string> Field =
        IsNumber ? number(Value, Flags) : other(Value);
    if (!Field || Field->size() >= Width)
      return Field;
    size_t Missing = Width - Field->size();
    if (Flags.contains('-'))
      return Field->append(Missing, ' ');
    if (IsNumber && Flags.contains('0'))
      return Field->insert(Field->find_first_not_of("+- "), Missing, '0');
    return Field->insert(0, Missing, ' ');
  }

  std::optional<std::string> number(uint64_t Value, std::string_view Flags) {
    bool IsLong = skip("ll") || skip("l");
    if (skip("d") || skip("i")) {
      int64_t Signed = IsLong ? int64_t(Value) : int32_t(Value);
      return (Signed < 0            ? ""
              : Flags.contains('+') ? "+"
              : Flags.contains(' ') ? " "
                                    : "") +
             std::to_string(Signed);
    }
    Value = IsLong ? Value : uint32_t(Value);
    if (skip("u"))
      return std::to_string(Value);
    if (skip("x"))
      return formatText("{:x}", Value);
    if (skip("X"))
      return formatText("{:X}", Value);
    return std::nullopt;
  }

  std::optional<std::string> other(uint64_t Value) {
    if (skip("c"))
      return std::string(1, char(Value));
    if (skip("s") || skip("pks") || skip("pus"))
      return Run.string(Value, LongestText).value_or("");
    if (skip("pI4"))
      return address(Value, "{}", 4, 1, ".");
    if (skip("pi4"))
      return address(Value, "{:03}", 4, 1, ".");
    if (skip("pI6"))
      return address(Value, "{:02x}", 16, 2, ":");
    if (skip("pi6"))
      return address(Value, "{:02x}", 16, 1, "");
    for (std::string_view Word : {"pK", "px", "ps", "pS", "pB", "p"})
      if (skip(Word))
        break;
    return formatText("{:016x}", Value);
  }

  std::string address(uint64_t At, std::format_string<const uint8_t &> Byte,
                      size_t Size, size_t Group, std::string_view Between) {
    std::string Bytes(Run.tryRead(At, Size).value_or("")), Text;
    Bytes.resize(Size);
    for (size_t Index = 0; Index < Size; ++Index)
      Text.append(Index && Index % Group == 0 ? Between : "")
          .append(formatText(Byte, uint8_t(Bytes[Index])));
    return Text;
  }

  Invocation &Run;
  std::string_view Rest;
  std::span<const uint64_t> Values;
};

/// Nothing if they are not whole words, or too many.
std::optional<std::vector<uint64_t>> valuesAt(Invocation &Run, uint64_t Address,
                                              uint32_t Size) {
  if (Size % 8 || Size > MaxValues * 8)
    return std::nullopt;
  std::vector<uint64_t> Values(Size / 8);
  Run.read(Address, Size).copy(reinterpret_cast<char *>(Values.data()), Size);
  return Values;
}

int64_t print(Invocation &Run, const Registers &R,
              std::span<const uint64_t> Values) {
  std::string_view Format = Run.read(R[0], uint32_t(R[1]));
  size_t End = Format.find('\0');
  std::optional<std::string> Text =
      Formatter(Run, Format.substr(0, End), Values).format();
  if (!Text || End == Format.npos)
    return -EINVAL;
  Run.Loaded.Options.Print(Text->substr(0, LongestText - 1));
  return Text->size();
}

int64_t printk(Invocation &Run, const Registers &R) {
  return print(Run, R, std::span(R).subspan(2));
}

int64_t vprintk(Invocation &Run, const Registers &R) {
  auto Values = valuesAt(Run, R[2], R[3]);
  return Values ? print(Run, R, *Values) : -EINVAL;
}

std::string constantString(Invocation &Run, uint64_t Address) {
  std::optional<std::string> Text = Run.string(Address, UINT32_MAX);
  if (!Text)
    Run.stop("is given a string that runs outside the program's memory");
  return *Text;
}

int64_t snprintf(Invocation &Run, const Registers &R) {
  std::string Format = constantString(Run, R[2]);
  std::optional<std::string> Text =
      valuesAt(Run, R[3], R[4]).and_then([&](const auto &Values) {
        return Formatter(Run, Format, Values).format();
      });
  if (!Text)
    return -EINVAL;
  Run.putString(R[0], R[1], *Text);
  return Text->size() + 1;
}

int64_t strncmp(Invocation &Run, const Registers &R) {
  std::string_view First = Run.read(R[0], uint32_t(R[1]));
  int Order = First.substr(0, First.find('\0'))
                  .compare(constantString(Run, R[2]).substr(0, First.size()));
  return std::clamp(Order, -1, 1);
}

} // namespace

std::span<const Helper> textHelpers() {
  static constexpr Helper All[] = {{"trace_printk", printk},
                                   {"trace_vprintk", vprintk},
                                   {"snprintf", snprintf},
                                   {"strncmp", strncmp}};
  return All;
}

} // namespace het::runtime::bpf::executor
