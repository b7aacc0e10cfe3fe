#include "runtime/catalog/File.h"
#include "runtime/Json.h"
#include "runtime/Spelling.h"

#include <charconv>
#include <cmath>
#include <filesystem>
#include <format>
#include <fstream>

namespace het::catalog {
namespace {

namespace fs = std::filesystem;

constexpr int FormatVersion = 1;
constexpr size_t MaxFileBytes = size_t{1} << 30;
constexpr std::string_view Conventions[] = {"daphne", "host", "launch"};

class Reader {
public:
  explicit Reader(Catalog &Into)
      : Into(Into), Folder(fs::absolute(Into.Path).parent_path()) {}

  Entry read(const json::Value &Object) {
    Entry Made;
    Made.Operation = name(required(Object, "opMnemonic"));
    Made.Symbol = Made.Name = name(required(Object, "kernelFuncName"));
    Made.Results = types(required(Object, "resTypes"));
    Made.Arguments = types(required(Object, "argTypes"));
    Made.Runs = 1 << choice(required(Object, "backend"), "backend",
                            std::views::transform(Backends, &Backend::Name));
    Made.Library = library(required(Object, "libPath"));
    if (const json::Value *Own = Object.find("het"))
      readOwn(*Own, Made);
    return Made;
  }

private:
  static const json::Value &required(const json::Value &Object,
                                     std::string_view Key) {
    if (Object.kind() != json::Kind::Object)
      Object.fail("a catalog's entry must be an object");
    if (const json::Value *Found = Object.find(Key))
      return *Found;
    std::string Hint;
    for (const json::Value &Each : Object.members())
      if (editDistance(Each.key().substr(0, 64), Key) <= 2)
        Hint = std::format("; is '{}' meant for it?", Each.key());
    Object.fail(std::format("this entry lacks '{}'{}", Key, Hint));
  }

  static size_t choice(const json::Value &Text, const char *What,
                       auto &&Names) {
    auto Found = std::ranges::find(Names, Text.string());
    if (Found == std::ranges::end(Names))
      Text.fail(
          std::format("unknown {} '{}'{}", What, Text.string(),
                      spellingHint(Text.string(), {std::from_range, Names})));
    return Found - std::ranges::begin(Names);
  }

  static std::string_view checked(const json::Value &Text) {
    std::string_view Name = Text.string();
    if (Name.empty() || std::ranges::any_of(Name, [](unsigned char Each) {
          return Each < ' ';
        }))
      Text.fail(std::format(
          "'{}' must not be empty, or hold control characters", Text.key()));
    return Name;
  }
  std::string_view name(const json::Value &Text) {
    return Into.keep(checked(Text));
  }

  std::string_view types(const json::Value &List) {
    std::string Letters;
    for (const json::Value &Each : List.elements()) {
      std::expected<Type, std::string> Found = parseType(Each.string());
      if (!Found)
        Each.fail(Found.error());
      Letters += {Found->Shape, Found->Element};
    }
    return Into.keep(Letters);
  }

  std::string_view library(const json::Value &Text) {
    if (checked(Text) != LastLibrary) {
      LastLibrary = Text.string();
      LastPath = Into.keep((Folder / LastLibrary).string());
    }
    return LastPath;
  }

  static uint8_t bits(const json::Value &List, auto Parse) {
    uint8_t All = 0;
    for (const json::Value &Each : List.elements()) {
      auto Bit = Parse(Each.string());
      if (!Bit)
        Each.fail(Bit.error());
      All |= *Bit;
    }
    return All;
  }

  static uint64_t picoseconds(const json::Value *Number) {
    if (Number && !(Number->number() >= 0 && Number->number() <= 1e15))
      Number->fail("a cost must be from 0 to 1e15 nanoseconds");
    return Number ? std::llround(Number->number() * 1000) : 0;
  }

  void markArguments(const json::Value *List, Entry &Made,
                     std::string_view From, std::string_view To) {
    if (!List)
      return;
    std::string Letters(Made.Arguments);
    for (const json::Value &Each : List->elements()) {
      size_t At = 2 * Each.integer(0, std::ssize(Letters) / 2 - 1);
      if (!From.contains(Letters[At]))
        Each.fail("this argument is not of a type that can be " +
                  std::string(List->key()));
      Letters[At] = To[From.find(Letters[At])];
    }
    Made.Arguments = Into.keep(Letters);
  }

  void readOwn(const json::Value &Own, Entry &Made) {
    if (const json::Value *Format = Own.find("format");
        Format && Format->integer(1, INT32_MAX) > FormatVersion)
      Format->fail(std::format(
          "this entry has a newer format; this hetcc reads version {}",
          FormatVersion));
    static const std::vector<std::string_view> Keys = {
        "format",  "id",       "convention", "devices",
        "written", "sorted",   "alignment",  "bpfGroups",
        "version", "priority", "fixedNs",    "itemNs"};
    Own.allowOnly(Keys);
    if (const json::Value *Id = Own.find("id"))
      Made.Symbol = name(*Id);
    if (const json::Value *How = Own.find("convention"))
      Made.How = Convention(choice(*How, "convention", Conventions));
    if (const json::Value *List = Own.find("devices");
        List && !(Made.Runs = bits(*List, parseDevices)))
      List->fail("an entry needs a device");
    if (const json::Value *List = Own.find("bpfGroups"))
      Made.Groups = bits(*List, parseGroups);
    markArguments(Own.find("written"), Made, "am", "AM");
    markArguments(Own.find("sorted"), Made, "a", "o");
    if (const json::Value *Bytes = Own.find("alignment");
        Bytes && !std::has_single_bit(Made.Alignment =
                                          Bytes->integer(1, abi::MemoryAlign)))
      Bytes->fail("an alignment must be a power of two");
    if (const json::Value *Number = Own.find("version"))
      Made.Version = Number->integer(0, UINT32_MAX);
    if (const json::Value *Number = Own.find("priority"))
      Made.Priority = Number->integer(INT32_MIN, INT32_MAX);
    const json::Value *Fixed = Own.find("fixedNs"), *Item = Own.find("itemNs");
    if (Fixed || Item) {
      Made.FixedPicoseconds = picoseconds(Fixed);
      Made.ItemPicoseconds = picoseconds(Item);
    }
  }

  Catalog &Into;
  fs::path Folder;
  std::string_view LastLibrary, LastPath;
};

/// \p Words as a JSON array of strings.
std::string listOf(auto &&Words) {
  std::string List;
  for (auto &&Word : Words)
    List.append(List.empty() ? "" : ", ")
        .append(json::quote(std::string_view(Word)));
  return "[" + List + "]";
}

std::string placesOf(const Entry &Each, std::string_view Shapes) {
  std::string List;
  for (auto [Index, Argument] : std::views::enumerate(typesOf(Each.Arguments)))
    if (Shapes.contains(Argument.Shape))
      List.append(List.empty() ? "" : ", ")
          .append(std::to_string(size_t(Index)));
  return "[" + List + "]";
}

std::string ownKeysOf(const Entry &Each) {
  std::string Text;
  auto Add = [&](bool Wanted, const char *Key, const auto &Value) {
    if (Wanted)
      Text += std::format(R"(, "{}": {})", Key, Value);
  };
  Add(Each.Symbol != Each.Name, "id", json::quote(Each.Symbol));
  Add(Each.How != Convention::Daphne, "convention",
      json::quote(Conventions[size_t(Each.How)]));
  Add(!std::has_single_bit(Each.Runs), "devices",
      listOf(std::views::split(Each.devices(), ',')));
  Add(Each.Groups, "bpfGroups",
      listOf(std::views::split(describeGroups(Each.Groups), ',')));
  Add(placesOf(Each, "AM") != "[]", "written", placesOf(Each, "AM"));
  Add(placesOf(Each, "o") != "[]", "sorted", placesOf(Each, "o"));
  Add(Each.Alignment > 1, "alignment", Each.Alignment);
  Add(Each.Version != 1, "version", Each.Version);
  Add(Each.Priority, "priority", Each.Priority);
  Add(Each.FixedPicoseconds != UnknownCost, "fixedNs",
      double(Each.FixedPicoseconds) / 1000);
  Add(Each.FixedPicoseconds != UnknownCost, "itemNs",
      double(Each.ItemPicoseconds) / 1000);
  return Text.empty() ? ""
                      : std::format(",\n   \"het\": {{\"format\": {}{}}}",
                                    FormatVersion, Text);
}

} // namespace

std::string readFile(const std::string &Path) {
  std::error_code Problem;
  size_t Size = fs::file_size(Path, Problem);
  if (!Problem && Size > MaxFileBytes)
    throw std::runtime_error("cannot read '" + Path +
                             "': it is larger than 1 GiB");
  std::string Bytes;
  if (!Problem)
    Bytes.resize_and_overwrite(Size, [&](char *To, size_t) {
      return std::ifstream(Path, std::ios::binary)
          .read(To, std::streamsize(Size))
          .gcount();
    });
  if (Problem || Bytes.size() != Size)
    throw std::runtime_error(
        "cannot read '" + Path + "': " +
        (Problem ? Problem : std::error_code(errno, std::generic_category()))
            .message());
  return Bytes;
}

bool isElf(std::string_view Bytes) { return Bytes.starts_with("\177ELF"); }

std::unique_ptr<Catalog>
parseCatalog(std::string_view Text, const std::string &Path, int64_t Priority) {
  auto Made = std::make_unique<Catalog>();
  Made->Path = Path;
  Reader Entries(*Made);
  // An entry takes more than this, and what is not used costs nothing.
  constexpr size_t ShortestEntry = 80;
  Made->Entries.reserve(Text.size() / ShortestEntry);
  const json::Document File(Text, Path, [&](const json::Value &Each) {
    Made->Entries.emplace_back(Entries.read(Each)).Priority += Priority;
  });
  return Made;
}

std::string toJson(std::span<const Entry *const> Entries) {
  auto Spell = [](std::string_view Letters) {
    return listOf(std::views::transform(typesOf(Letters), &Type::spelling));
  };
  std::string Text;
  for (const Entry *Each : Entries)
    Text += std::format("{}\n  {{\"opMnemonic\": {}, \"kernelFuncName\": {},\n "
                        "  \"resTypes\": {}, \"argTypes\": {},\n"
                        "   \"backend\": \"{}\", \"libPath\": {}{}}}",
                        Text.empty() ? "" : ",", json::quote(Each->Operation),
                        json::quote(Each->Name), Spell(Each->Results),
                        Spell(Each->Arguments), Each->backend(),
                        json::quote(Each->Library), ownKeysOf(*Each));
  return "[" + Text + "\n]\n";
}

std::pair<std::string, int> splitPriority(std::string_view Text) {
  size_t Colon = Text.rfind(':');
  int Priority = 0;
  if (Colon != std::string_view::npos && !fs::exists(Text))
    if (auto [End, Problem] =
            std::from_chars(Text.begin() + Colon + 1, Text.end(), Priority);
        Problem == std::errc() && End == Text.end())
      return {std::string(Text.substr(0, Colon)), Priority};
  return {std::string(Text), 0};
}

std::string missingSymbol(const Entry &Broken) {
  return std::format("its library '{}' does not define the symbol '{}'",
                     Broken.Library, Broken.Symbol);
}

std::string brokenEntry(const Catalog &From, const Entry &Broken,
                        std::string_view Cause) {
  return std::format("{}: entry {}, kernel '{}' for {}{}: {}", From.Path,
                     &Broken - From.Entries.data() + 1, Broken.Name,
                     Broken.Operation, Broken.signature(), Cause);
}

} // namespace het::catalog
