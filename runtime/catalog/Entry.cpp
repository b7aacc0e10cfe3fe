#include "runtime/catalog/Entry.h"
#include "runtime/Spelling.h"

#include <bit>
#include <map>

namespace het::catalog {

/// RFC 9669's conformance groups, in the order of their bits.
constexpr std::string_view GroupNames[] = {"base32",   "base64",   "atomic32",
                                           "atomic64", "divmul32", "divmul64",
                                           "packet"};

static std::expected<uint8_t, std::string>
parseBits(std::string_view List, const char *What,
          const std::vector<std::string_view> &Names) {
  uint8_t Bits = 0;
  for (auto Part : std::views::split(List, ',')) {
    std::string Word(std::from_range, Part);
    std::erase(Word, ' ');
    auto Found = std::ranges::find(Names, Word);
    if (Found == Names.end())
      return std::unexpected(std::string("unknown ") + What + " '" + Word +
                             "'" + spellingHint(Word, Names));
    Bits |= 1 << (Found - Names.begin());
  }
  return Bits;
}

static std::string describeBits(uint8_t Bits,
                                std::span<const std::string_view> Names) {
  std::string List;
  for (auto [Index, Name] : std::views::enumerate(Names))
    if (Bits >> Index & 1)
      List.append(List.empty() ? "" : ",").append(Name);
  return List;
}

static std::vector<std::string_view> deviceNames() {
  return {std::from_range, std::views::transform(Backends, &Backend::Device)};
}

std::expected<uint8_t, std::string> parseDevices(std::string_view List) {
  return parseBits(List, "kind of device", deviceNames());
}

std::expected<uint8_t, std::string> parseGroups(std::string_view List) {
  return parseBits(List, "BPF group", {std::from_range, GroupNames});
}

std::string describeGroups(uint8_t Groups) {
  return describeBits(Groups, GroupNames);
}

Devices kindOf(std::string_view Name) {
  const Backend *Found = std::ranges::find(
      Backends, Name.substr(0, Name.find(':')), &Backend::Device);
  // A device service runs BPF.
  return Found == std::end(Backends) ? Bpf : Found->Bit;
}

void dropRepeats(std::vector<const Entry *> &Entries) {
  std::map<std::pair<std::string_view, void *>, const Entry **> Seen;
  for (const Entry *&Each : Entries) {
    if (Each->How == Convention::Daphne)
      continue;
    auto [First, IsNew] = Seen.try_emplace({Each->Symbol, Each->Code}, &Each);
    if (IsNew)
      continue;
    if (Each->Priority > (*First->second)->Priority)
      *First->second = Each;
    Each = nullptr;
  }
  std::erase(Entries, nullptr);
}

bool Entry::isValid() const {
  return std::ranges::all_of(typesOf(Arguments), &Type::isValid) &&
         std::ranges::all_of(typesOf(Results), &Type::isValid) &&
         How <= Convention::Launch && Runs && Runs < 2 * Fpga &&
         std::has_single_bit(Alignment);
}

bool Entry::takesArrays() const {
  return !std::ranges::all_of(typesOf(Arguments), &Type::isScalar);
}

bool Entry::isCallable() const {
  // The reals must all travel in registers.
  constexpr ptrdiff_t MaxReals = 8;
  auto IsReal = [](Type Each) {
    return Each.Element == 'f' || Each.Element == 'd';
  };
  return Arguments.size() / 2 <= MaxArguments && Results.size() <= 2 &&
         std::ranges::all_of(typesOf(Results), &Type::isScalar) &&
         (How != Convention::Daphne ||
          (!takesArrays() && !Arguments.contains('S') &&
           !Results.contains('S') &&
           std::ranges::count_if(typesOf(Arguments), IsReal) <= MaxReals));
}

bool Entry::needsCopies(std::string_view Given) const {
  return std::ranges::contains(
      std::views::zip_transform(needsCopy, typesOf(Given), typesOf(Arguments)),
      true);
}

std::string_view Entry::backend() const {
  return Backends[std::countr_zero(Runs)].Name;
}

std::string Entry::devices() const { return describeBits(Runs, deviceNames()); }

std::string Entry::signature() const {
  return "(" + describe(Arguments) + ")" +
         (Results.empty() ? "" : " -> " + describe(Results));
}

} // namespace het::catalog
