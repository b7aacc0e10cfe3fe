// Profiles to and from text: JSON, lists of groups, and the shipped ones.

#include "runtime/Json.h"
#include "runtime/Spelling.h"
#include "targets/bpf/bytecode/Profile.h"

#include <bit>
#include <filesystem>
#include <fstream>
#include <ranges>

namespace het::bpf::bytecode {
namespace {

using Names = std::vector<std::string_view>;

struct Shipped {
  std::string_view Name, Json;
};
constexpr Shipped ShippedProfiles[] = {
#include "BpfProfiles.def"
};

constexpr std::string_view LoopNames[] = {"none", "bounded", "any"},
                           OrderNames[] = {"little", "big"};

Names groupNames() {
  Names All;
  for (unsigned Each = 0; Group(Each) != Group::Extension; ++Each)
    All.push_back(nameOf(Group(Each)));
  return All;
}

std::expected<size_t, std::string>
indexOf(std::string_view Word, std::string_view What, const Names &Known) {
  if (auto Found = std::ranges::find(Known, Word); Found != Known.end())
    return Found - Known.begin();
  return std::unexpected("unknown " + std::string(What) + " '" +
                         std::string(Word) + "'" + spellingHint(Word, Known));
}

size_t choose(const json::Value &Word, std::string_view What,
              const auto &Known) {
  auto Index = indexOf(Word.string(), What, Names(std::from_range, Known));
  if (!Index)
    Word.fail(Index.error());
  return *Index;
}

Profile shipped(size_t Index) {
  return *parseProfile(ShippedProfiles[Index].Json,
                       ShippedProfiles[Index].Name);
}

void readNumber(const json::Value &Parent, std::string_view Key,
                unsigned &Field, unsigned Least, unsigned Most = INT32_MAX) {
  if (const json::Value *Given = Parent.find(Key))
    Field = Given->integer(Least, Most);
}

void readInstructions(const json::Value &Root, Profile &Result) {
  if (const json::Value *Groups = Root.find("groups")) {
    Result.Forms.reset();
    for (const json::Value &Each : Groups->elements())
      Result.add(Group(choose(Each, "group", groupNames())));
  }
  auto FormNames = std::views::transform(allForms(), &Form::Name);
  for (bool Allowed : {true, false})
    if (const json::Value *List = Root.find(Allowed ? "add" : "remove"))
      for (const json::Value &Each : List->elements())
        Result.set(allForms()[choose(Each, "instruction", FormNames)], Allowed);
}

void readOperands(const json::Value &Limits, Profile &Result) {
  Limits.allowOnly({"multiply_bits", "divide_bits", "constant_divisor"});
  for (auto [Key, Field] : {std::pair{"multiply_bits", &Result.MultiplyBits},
                            {"divide_bits", &Result.DivideBits}}) {
    readNumber(Limits, Key, *Field, 0);
    if (*Field != 32 && *Field != 64)
      Limits.find(Key)->fail("'" + std::string(Key) + "' must be 32 or 64");
  }
  if (const json::Value *Given = Limits.find("constant_divisor"))
    Result.ConstantDivisor = Given->boolean();
}

void readStack(const json::Value &Stack, Profile &Result) {
  Stack.allowOnly({"bytes", "frame_alignment", "call_depth"});
  readNumber(Stack, "bytes", Result.StackBytes, 0, 1 << 20);
  readNumber(Stack, "frame_alignment", Result.FrameAlignment, 1, 4096);
  if (!std::has_single_bit(Result.FrameAlignment))
    Stack.find("frame_alignment")
        ->fail("'frame_alignment' must be a power of two");
  readNumber(Stack, "call_depth", Result.CallDepth, 1, 1024);
}

/// "all", an array of Linux's names, or an object of the device's own numbers.
void readFeatures(const json::Value *Given, std::string_view What,
                  FeatureSet &Set) {
  if (!Given)
    return;
  if (Given->kind() == json::Kind::String && Given->string() == "all") {
    Set.Listed.reset();
    return;
  }
  Set.Listed.emplace();
  if (Given->kind() == json::Kind::Object) {
    for (const json::Value &Each : Given->members())
      if (!Set.Listed->emplace(Each.integer(0, UINT32_MAX), Each.key()).second)
        Each.fail("this number is given twice");
    return;
  }
  for (const json::Value &Each : Given->elements())
    Set.Listed->emplace(choose(Each, What, linuxNames(Set.Of)), Each.string());
}

Profile read(const json::Value &Root, std::string_view FileName) {
  const json::Value *Format = Root.find("format");
  if (Format && Format->integer(1, INT32_MAX) > Profile::FormatVersion)
    Format->fail("this profile is for a newer hetcc; this one reads format " +
                 std::to_string(Profile::FormatVersion));
  Root.allowOnly({"format", "name", "description", "base", "groups", "add",
                  "remove", "byte_order", "operands", "stack",
                  "max_instructions", "loops", "helpers", "maps",
                  "map_entry_bytes", "program_types"});
  Profile Result;
  if (const json::Value *Base = Root.find("base"))
    Result = shipped(choose(*Base, "profile", shippedProfileNames()));
  else if (!Root.find("groups"))
    Root.fail("a profile needs 'groups', or a 'base' to start from");

  const json::Value *Name = Root.find("name"),
                    *About = Root.find("description");
  Result.Name = Name ? Name->string() : FileName;
  Result.Description = About ? About->string() : "";
  readInstructions(Root, Result);
  if (const json::Value *Order = Root.find("byte_order"))
    Result.BigEndian = choose(*Order, "byte order", OrderNames);
  if (const json::Value *Limits = Root.find("operands"))
    readOperands(*Limits, Result);
  if (const json::Value *Stack = Root.find("stack"))
    readStack(*Stack, Result);
  readNumber(Root, "max_instructions", Result.MaxInstructions, 1);
  if (const json::Value *Loops = Root.find("loops"))
    Result.Loops = LoopKind(choose(*Loops, "kind of loops", LoopNames));
  readFeatures(Root.find("helpers"), "helper", Result.Helpers);
  readFeatures(Root.find("maps"), "kind of map", Result.MapKinds);
  readNumber(Root, "map_entry_bytes", Result.MapEntryBytes, 0);
  readFeatures(Root.find("program_types"), "program type", Result.ProgramTypes);
  return Result;
}

ProfileOrError readFile(const std::string &Path) {
  constexpr size_t MaxBytes = 1 << 20;
  std::string Text(MaxBytes + 1, 0);
  std::ifstream File(Path, std::ios::binary);
  File.read(Text.data(), Text.size());
  if (!File.is_open() || File.bad())
    return std::unexpected("cannot read the BPF profile '" + Path +
                           "': " + std::generic_category().message(errno));
  if (!File.eof())
    return std::unexpected("'" + Path + "' is too large to be a BPF profile");
  Text.resize(File.gcount());
  return parseProfile(Text, Path);
}

/// \p Items between \p Brackets, in lines of about 80 columns.
std::string enclose(const std::vector<std::string> &Items,
                    std::string_view Brackets = "[]") {
  std::string Text(1, Brackets.front());
  size_t Column = 20;
  for (const std::string &Each : Items) {
    bool Wraps = (Column += Each.size() + 2) > 80;
    if (Text.size() > 1)
      Text += Wraps ? ",\n    " : ", ";
    if (Wraps)
      Column = Each.size() + 6;
    Text += Each;
  }
  return Text + Brackets.back();
}

std::string member(std::string_view Key, const std::string &Value) {
  return json::quote(Key) + ": " + Value;
}

std::string member(std::string_view Key, unsigned Value) {
  return member(Key, std::to_string(Value));
}

std::string toJson(const FeatureSet &Set) {
  if (!Set.Listed)
    return "\"all\"";
  std::span Linux = linuxNames(Set.Of);
  bool AsLinux = std::ranges::all_of(*Set.Listed, [&](const auto &Each) {
    return Each.first < Linux.size() && Linux[Each.first] == Each.second;
  });
  std::vector<std::string> Items;
  for (const auto &[Number, Name] : *Set.Listed)
    Items.push_back(AsLinux ? json::quote(Name) : member(Name, Number));
  return enclose(Items, AsLinux ? "[]" : "{}");
}

} // namespace

std::vector<std::string_view> shippedProfileNames() {
  return {std::from_range,
          std::views::transform(ShippedProfiles, &Shipped::Name)};
}

const Profile &linuxProfile() {
  static const Profile &Linux = *new Profile(*findProfile("linux"));
  return Linux;
}

ProfileOrError parseProfile(std::string_view Json, std::string_view FileName) {
  try {
    return read(json::Document(Json, std::string(FileName)).root(), FileName);
  } catch (const json::Error &Problem) {
    return std::unexpected(Problem.what());
  }
}

ProfileOrError profileOfGroups(std::string_view List) {
  Profile Result = linuxProfile();
  Result.Name = List;
  Result.Description.clear();
  Result.Forms.reset();
  for (auto Part : std::views::split(List, ',')) {
    std::string_view Word(Part);
    Word.remove_prefix(std::min(Word.find_first_not_of(' '), Word.size()));
    Word = Word.substr(0, Word.find_last_not_of(' ') + 1);
    auto Index = indexOf(Word, "BPF conformance group", groupNames());
    if (!Index)
      return std::unexpected(Index.error());
    Result.add(Group(*Index));
  }
  if (List.empty())
    return std::unexpected("the list of BPF conformance groups is empty" +
                           spellingHint("", groupNames()));
  return Result;
}

ProfileOrError findProfile(std::string_view Text) {
  auto Index = indexOf(Text, "BPF profile", shippedProfileNames());
  if (Index)
    return shipped(*Index);
  if (std::ranges::contains(groupNames(), Text))
    return profileOfGroups(Text);
  std::error_code Ignored;
  if (Text.contains('/') || Text.contains('.') ||
      std::filesystem::exists(Text, Ignored))
    return readFile(std::string(Text));
  if (Text.contains(','))
    return profileOfGroups(Text);
  return std::unexpected(Index.error());
}

std::optional<ProfileOrError> profileOfFlag(std::string_view Word) {
  std::string_view Flag = Word.substr(0, Word.find('='));
  if (Flag != "--bpf-profile" && Flag != "--bpf-groups")
    return std::nullopt;
  if (Flag == Word)
    return std::unexpected(std::string(Flag) + " needs '=' and a value");
  std::string_view Value = Word.substr(Flag.size() + 1);
  return Flag == "--bpf-groups" ? profileOfGroups(Value) : findProfile(Value);
}

std::string toJson(const Profile &Device) {
  Profile Whole;
  std::vector<std::string> Groups, Others;
  for (unsigned Index = 0; std::string_view Name : groupNames())
    if (auto Each = Group(Index++); Device.has(Each)) {
      Whole.add(Each);
      Groups.push_back(json::quote(Name));
    }
  for (const Form &Each : allForms())
    if (Device.allows(Each) && !Whole.allows(Each))
      Others.push_back(json::quote(Each.Name));

  std::string Text;
  for (const std::string &Line :
       {member("format", Profile::FormatVersion),
        member("name", json::quote(Device.Name)),
        member("description", json::quote(Device.Description)),
        member("groups", enclose(Groups)), member("add", enclose(Others)),
        member("byte_order", json::quote(OrderNames[Device.BigEndian])),
        member("operands",
               enclose({member("multiply_bits", Device.MultiplyBits),
                        member("divide_bits", Device.DivideBits),
                        member("constant_divisor",
                               Device.ConstantDivisor ? "true" : "false")},
                       "{}")),
        member("stack",
               enclose({member("bytes", Device.StackBytes),
                        member("frame_alignment", Device.FrameAlignment),
                        member("call_depth", Device.CallDepth)},
                       "{}")),
        member("max_instructions", Device.MaxInstructions),
        member("loops", json::quote(LoopNames[size_t(Device.Loops)])),
        member("helpers", toJson(Device.Helpers)),
        member("maps", toJson(Device.MapKinds)),
        member("map_entry_bytes", Device.MapEntryBytes),
        member("program_types", toJson(Device.ProgramTypes))})
    Text += (Text.empty() ? "{\n  " : ",\n  ") + Line;
  return Text + "\n}\n";
}

} // namespace het::bpf::bytecode
