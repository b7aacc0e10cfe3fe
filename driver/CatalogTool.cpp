#include "driver/CatalogTool.h"
#include "passes/catalog/Files.h"
#include "runtime/DeviceTable.h"
#include "runtime/Spelling.h"
#include "runtime/catalog/File.h"
#include "runtime/catalog/Select.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <format>

using namespace llvm;

namespace het {
namespace {

using namespace catalog;
using catalog::Type;

constexpr StringLiteral Usage =
    R"(usage: het catalog [OPTION...] FILE[:PRIORITY]...

Lists the kernels of JSON catalogs, objects, libraries and programs.

  --json                     As DAPHNE's JSON
  --check                    Also checks that each library has its symbols
  --standard                 Adds the standard catalog, as does naming no file
  --select 'OP(TYPE, ...)'   Prints the kernel that this call would get, and why.
                             '-> TYPE' may follow
    --hint NAME              Only the kernel of this name
    --device NAME            On this device; by default, the cheapest
    --size N                 For arrays of N elements
    --alignment N            For arrays that are aligned to N bytes
    --bpf-groups LIST        For a BPF device with these groups
  --calibrate                Times the kernels on this machine, and saves the costs
)";

struct Command {
  std::map<std::string_view, StringRef> Options;
  std::vector<std::string> Paths;

  bool has(std::string_view Name) const { return Options.contains(Name); }
  StringRef operator[](std::string_view Name) const {
    return has(Name) ? Options.at(Name) : "";
  }
};

Expected<Command> parseCommand(ArrayRef<const char *> Words) {
  constexpr size_t Switches = 5;
  const std::vector<std::string_view> Known = {
      "--json", "--check",     "--standard",  "--calibrate",
      "--help", "--select",    "--hint",      "--device",
      "--size", "--alignment", "--bpf-groups"};
  Command Made;
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    auto [Name, Value] = Word.split('=');
    auto Found = std::ranges::find(
        Known, std::string_view(Name == "-h" ? "--help" : Name));
    if (!Word.starts_with("-"))
      Made.Paths.push_back(Word.str());
    else if (Found == Known.end())
      return createStringError("unknown option '" + Name + "'" +
                               spellingHint(Name, Known));
    else if (Found < Known.begin() + Switches || Name != Word)
      Made.Options[*Found] = Value;
    else if (Words.empty())
      return createStringError(Name + " needs a value");
    else
      Made.Options[*Found] = Words.consume_front();
  }
  return Made;
}

Expected<Type> typeNamed(StringRef Text) {
  std::expected<Type, std::string> Found = parseType(Text.trim());
  if (!Found)
    return createStringError(Twine(Found.error()));
  return *Found;
}

Expected<Query> parseQuery(StringRef Text) {
  auto [Call, Result] = Text.split("->");
  auto [Operation, List] = Call.trim().split('(');
  if (Operation.trim().empty() || !List.consume_back(")"))
    return createStringError(
        "'" + Text +
        "' is not a call; write one like 'sum(DenseMatrix<double>)'");
  Query Made{Operation.trim().str(), "", "", {'s', '?'}, /*Calls=*/false};
  for (List = List.trim(); !List.empty();) {
    // A comma inside angle brackets belongs to the type.
    int Depth = 0;
    StringRef Name = List.take_until([&](char Each) {
      return !(Depth += (Each == '<') - (Each == '>')) && Each == ',';
    });
    Expected<Type> Argument = typeNamed(Name);
    if (!Argument)
      return Argument.takeError();
    Made.Arguments += {Argument->Shape, Argument->Element};
    List = List.substr(Name.size() + 1);
  }
  if (Error E = Result.empty() ? Error::success()
                               : typeNamed(Result).moveInto(Made.Result))
    return E;
  return Made;
}

Expected<std::vector<Place>> placesOf(const Command &Given) {
  std::vector<Place> Places = {
      {Given.has("--device") ? Given["--device"].str() : "cpu"}};
  if (!Given.has("--device") && runtime::defaultDevice() != "cpu")
    Places.push_back({runtime::defaultDevice()});
  StringRef Kind = StringRef(Places.front().Name).split(':').first;
  auto Known = parseDevices(Kind == "unix" ? "bpf" : Kind),
       Groups = parseGroups(Given["--bpf-groups"]);
  if (!Known || !Groups)
    return createStringError(Twine(Known ? Groups.error() : Known.error()));
  // Each 64-bit group includes the 32-bit one, whose bit is just below.
  if (Given.has("--bpf-groups"))
    Places.back().Groups = *Groups | (*Groups & 0b101010) >> 1;
  return Places;
}

Error select(const Command &Given, ArrayRef<const Entry *> Entries) {
  Expected<Query> Asked = parseQuery(Given["--select"]);
  if (!Asked)
    return Asked.takeError();
  Asked->Hint = Given["--hint"];
  Expected<std::vector<Place>> Places = placesOf(Given);
  if (!Places)
    return Places.takeError();
  Data Call;
  for (auto [Name, Number] : {std::pair{"--size", &Call.Elements},
                              {"--alignment", &Call.Alignment}}) {
    double Real = 0;
    if (Given.has(Name) &&
        (Given[Name].getAsDouble(Real) || !(Real >= 0 && Real < 1e19)))
      return createStringError(Twine(Name) + " needs a number, not '" +
                               Given[Name] + "'");
    *Number = Given.has(Name) ? uint64_t(Real) : *Number;
  }

  // The arrays are taken to be in the host's memory.
  Costs Table = Costs::load();
  std::vector<double> Transfers(Places->size());
  for (Type Each : typesOf(Asked->Arguments))
    if (Places->size() > 1 && !Each.isScalar() && Each.Element != '-')
      Transfers[1] += Table.ofTransfer(Places->back().Name)
                          .at(double(Call.Elements * Each.elementBytes() *
                                     (1 + Each.isWritten())));
  Call.Transfers = Transfers;

  Selection Choices(Entries, *Asked, *Places, Table);
  const Option *Best = Choices.choose(Call);
  if (!Best)
    return createStringError(join(Choices.explainFailure(Call), "\n  "));
  outs() << Best->Kernel->Name << '\n'
         << join(Choices.explain(*Best, Call), "\n") << '\n';
  return Error::success();
}

std::string needsOf(const Entry &Each) {
  std::vector<std::string> Parts;
  if (Each.FixedPicoseconds != UnknownCost)
    Parts.push_back(std::format("{} + {}n ns",
                                double(Each.FixedPicoseconds) / 1000,
                                double(Each.ItemPicoseconds) / 1000));
  if (Each.Alignment > 1)
    Parts.push_back(std::format("aligned to {}", Each.Alignment));
  if (Each.Groups)
    Parts.push_back(describeGroups(Each.Groups));
  if (Each.Version != 1)
    Parts.push_back(std::format("version {}", Each.Version));
  return join(Parts, "; ");
}

void printTable(ArrayRef<const Entry *> Entries) {
  using Row = std::array<std::string, 7>;
  std::vector<Row> Rows = {{"OPERATION", "KERNEL", "TYPES", "DEVICES",
                            "PRIORITY", "LIBRARY", "COST AND NEEDS"}};
  for (const Entry *Each : Entries)
    Rows.push_back(
        {std::string(Each->Operation), std::string(Each->Name),
         Each->signature(), Each->devices(), std::to_string(Each->Priority),
         StringRef(Each->Library).rsplit('/').second.str(), needsOf(*Each)});
  // A few long cells must not widen every row.
  constexpr size_t Widest = 60;
  std::array<size_t, std::tuple_size_v<Row>> Widths{};
  for (const Row &Cells : Rows)
    for (auto [Width, Cell] : zip(Widths, Cells))
      Width = std::max(Width, std::min(Cell.size(), Widest));
  for (const Row &Cells : Rows) {
    std::string Line;
    for (auto [Width, Cell] : zip(Widths, Cells))
      Line += std::format("{:{}}  ", Cell, Width);
    outs() << StringRef(Line).rtrim() << '\n';
  }
}

Error calibrate(ArrayRef<std::string> Paths) {
  auto Report = [](void *, const char *Line) {
    (outs() << Line << '\n').flush();
  };
  bool Failed = any_of(Paths, [](StringRef Each) {
    auto [Path, Priority] = splitPriority(Each);
    return het_catalog_load(Path.c_str(), Priority);
  });
  if (Failed || het_catalog_calibrate(Report, nullptr))
    return createStringError(Twine(het_error_message()));
  outs() << "saved in " << Costs::path() << '\n';
  return Error::success();
}

} // namespace

Error runCatalogTool(ArrayRef<const char *> Words,
                     const std::string &LibraryDir) try {
  Expected<Command> Given = parseCommand(Words);
  if (!Given)
    return Given.takeError();
  if (Given->has("--help")) {
    outs() << Usage;
    return Error::success();
  }
  if (Given->Paths.empty() || Given->has("--standard"))
    Given->Paths.push_back(LibraryDir + "/" + std::string(StandardLibrary));
  if (Given->has("--calibrate"))
    return calibrate(Given->Paths);

  Files Catalogs;
  for (const std::string &Path : Given->Paths)
    if (Error E = Catalogs.add(Path))
      return E;
  if (Error E =
          Given->has("--check") ? Catalogs.checkLibraries() : Error::success())
    return E;
  if (Given->has("--select"))
    return select(*Given, Catalogs.entries());
  if (Given->has("--json"))
    outs() << toJson(Catalogs.entries());
  else
    printTable(Catalogs.entries());
  return Error::success();
} catch (const std::runtime_error &Cause) {
  return createStringError(Twine(Cause.what()));
}

} // namespace het
