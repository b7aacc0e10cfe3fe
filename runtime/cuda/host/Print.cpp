#include "runtime/cuda/host/Print.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <unistd.h>

namespace het::runtime::cudart {
namespace {

/// One call's text.
class Formatter {
public:
  Formatter(uint64_t FormatAt, uint64_t Packed,
            const std::function<char(uint64_t)> &Read, std::string &Text)
      : Packed(Packed), Read(Read), Text(Text) {
    const std::string Whole = stringAt(FormatAt, MaxLineBytes);
    const char *Format = Whole.c_str();
    while (const char *Percent = std::strchr(Format, '%')) {
      Text.append(Format, Percent);
      Format = convert(Percent);
    }
    Text.append(Format);
  }

  int Arguments = 0;

private:
  /// What one call prints beyond this is dropped.
  static constexpr size_t MaxLineBytes = 16 << 20;

  std::string stringAt(uint64_t Address, size_t Longest) const {
    std::string Found;
    for (char Next = 0; Found.size() < Longest && (Next = Read(Address++));)
      Found += Next;
    return Found;
  }

  template <class T> T take() {
    Offset = (Offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    std::array<char, sizeof(T)> Value{};
    for (char &Each : Value)
      Each = Packed ? Read(Packed + Offset++) : '\0';
    ++Arguments;
    return std::bit_cast<T>(Value);
  }

  template <class T> void append(const std::string &Specifier, T Value) {
    int Size = std::snprintf(nullptr, 0, Specifier.c_str(), Value);
    if (Size <= 0 || Text.size() + Size > MaxLineBytes)
      return;
    Text.resize(Text.size() + Size);
    std::snprintf(&Text[Text.size() - Size], Size + 1, Specifier.c_str(),
                  Value);
  }

  /// Flags, width and precision, with each * filled in.
  std::string readShape(const char *&Next) {
    std::string Shape = "%";
    for (; *Next && std::strchr("-+ #.*0123456789", *Next); ++Next) {
      if (*Next != '*')
        Shape += *Next;
      else if (int Value = take<int>(); Value < 0 && Shape.back() == '.')
        Shape.pop_back();
      else
        Shape += std::to_string(Value);
    }
    return Shape;
  }

  /// Returns the end of the specifier at \p Percent. One that CUDA does not
  /// have, such as %n, is printed as it stands.
  const char *convert(const char *Percent) {
    const char *Next = Percent + 1;
    std::string Shape = readShape(Next);
    std::string_view Size(Next, std::strspn(Next, "hlzjt"));
    Next += Size.size();
    char Type = *Next;
    Next += Type != 0;
    auto IsAmong = [&](const char *Types) {
      return Type && std::strchr(Types, Type);
    };
    if (Type == '%') {
      Text += '%';
    } else if (IsAmong("diouxX") && !Size.empty() && Size.front() != 'h') {
      append(Shape + "ll" + Type, take<long long>());
    } else if (IsAmong("diouxX")) {
      append(Shape.append(Size.empty()   ? ""
                          : Size == "hh" ? "hh"
                                         : "h") +
                 Type,
             take<int>());
    } else if (Type == 'c') {
      append(Shape + Type, take<int>());
    } else if (IsAmong("aAeEfFgG")) {
      append(Shape + Type, take<double>());
    } else if (Type == 'p') {
      append(Shape + Type, take<const void *>());
    } else if (Type == 's') {
      // With a precision, it need not end in a NUL.
      size_t Dot = Shape.find('.'), Longest = MaxLineBytes;
      if (Dot != std::string::npos)
        Longest = std::min<size_t>(Longest,
                                   std::strtoul(&Shape[Dot + 1], nullptr, 10));
      auto Address = take<uint64_t>();
      append(Shape + Type,
             Address ? stringAt(Address, Longest).c_str() : "(null)");
    } else {
      Text.append(Percent, Next);
    }
    return Next;
  }

  const uint64_t Packed;
  const std::function<char(uint64_t)> &Read;
  std::string &Text;
  size_t Offset = 0;
};

class Output {
public:
  static Output &instance() {
    static auto *Instance = new Output;
    return *Instance;
  }

  /// Whether there is anything to flush, without making the instance.
  static inline std::atomic<bool> Waiting = false;
  /// Launches may still finish after the last flush.
  static inline std::atomic<bool> Exiting = false;

  void add(const std::string &More) {
    std::unique_lock Lock(Mutex);
    Text += More;
    Waiting = true;
    bool Full = Text.size() >= Capacity;
    Lock.unlock();
    if (Full || Exiting)
      flush();
  }

  void flush() {
    if (getpid() != Owner)
      return;
    std::scoped_lock Lock(Mutex);
    std::fwrite(Text.data(), 1, Text.size(), stdout);
    Text.clear();
    Waiting = false;
  }

private:
  static constexpr size_t Capacity = 1 << 20;

  const pid_t Owner = getpid();
  std::mutex Mutex;
  std::string Text;
};

[[gnu::destructor]] void flushAtExit() {
  Output::Exiting = true;
  flushKernelOutput();
}

} // namespace

int formatForKernel(uint64_t Format, uint64_t Packed,
                    const std::function<char(uint64_t)> &Read,
                    std::string &Text) {
  return Format ? Formatter(Format, Packed, Read, Text).Arguments : -1;
}

void addKernelOutput(const std::string &Text) { Output::instance().add(Text); }

int printFromKernel(const char *Format, const void *Packed) {
  std::string Text;
  int Count = formatForKernel(
      std::bit_cast<uintptr_t>(Format), std::bit_cast<uintptr_t>(Packed),
      [](uint64_t Address) { return *std::bit_cast<const char *>(Address); },
      Text);
  addKernelOutput(Text);
  return Count;
}

void flushKernelOutput() {
  if (Output::Waiting)
    Output::instance().flush();
}

} // namespace het::runtime::cudart
