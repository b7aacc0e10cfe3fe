#include "runtime/Registry.h"

#include <algorithm>
#include <cstdio>

namespace het::runtime {
namespace {

template <class Record> Record decodeLoaded(const char *Start) {
  if (auto Value = abi::decode<Record>({Start, abi::headerOf(Start).Size}))
    return *Value;
  throw Error(HET_ERROR_INVALID, "an object's kernel table is damaged");
}

Image readImage(const abi::ImageRef &Ref, const abi::KernelsRecord &Unit) {
  Image Read{decodeLoaded<abi::ImageRecord>(Ref.Record), Ref.Code};
  for (std::string_view Entry : Read.Variables) {
    auto Info =
        std::ranges::find(Unit.Variables, Entry, &abi::VariableInfo::Entry);
    if (Info == Unit.Variables.end())
      throw Error(HET_ERROR_INVALID, "an object's variable table is damaged");
    Read.VariableInfos.push_back(&*Info);
  }
  return Read;
}

bool isVersion(const abi::KernelInfo &Info) { return !Info.Conditions.empty(); }
bool isVersion(const abi::VariableInfo &) { return false; }

} // namespace

Registry &Registry::instance() {
  static auto *Instance = new Registry;
  return *Instance;
}

void Registry::add(const abi::Unit &Unit) {
  std::scoped_lock Lock(Mutex);
  Unread.push_back(&Unit);
}

void Registry::remove(const abi::Unit &Unit) {
  std::scoped_lock Lock(Mutex);
  if (std::erase(Unread, &Unit))
    return;
  Units.remove_if([&](const ReadUnit &Read) {
    if (Read.Unit != &Unit)
      return false;
    const void *const *Id = Unit.Ids;
    auto Erase = [&](auto &From, size_t Count) {
      for (; Count; --Count)
        for (auto [It, End] = From.equal_range(*Id++); It != End;)
          It = It->second.Unit == &Unit ? From.erase(It) : std::next(It);
    };
    Erase(Kernels, Read.Record.Kernels.size());
    Erase(Variables, Read.Record.Variables.size());
    return true;
  });
}

void Registry::read(const abi::Unit &Unit) {
  if (Unit.Version != abi::Version)
    throw Error(HET_ERROR_INVALID, "an object has format version " +
                                       std::to_string(Unit.Version) +
                                       ", and this runtime reads version " +
                                       std::to_string(abi::Version));
  if (!Unit.Images)
    throw Error(HET_ERROR_INVALID,
                "an object's kernels call device functions in other files, "
                "and it was not linked by hetcc");
  ReadUnit Decoded{&Unit, decodeLoaded<abi::KernelsRecord>(Unit.Kernels), {}};
  for (const abi::ImageRef *Ref = Unit.Images; Ref->Record; ++Ref)
    Decoded.Images.push_back(readImage(*Ref, Decoded.Record));
  ReadUnit &Read = Units.emplace_back(std::move(Decoded));

  const void *const *Id = Unit.Ids;
  auto Enter = [&]<class Description>(Table<Description> &Into,
                                      const std::vector<Description> &All,
                                      auto Held) {
    std::unordered_map<std::string_view, Registered<Description> *> ByEntry;
    std::vector<std::pair<const void *, Registered<Description>>> Entered;
    Entered.reserve(All.size());
    for (const Description &Info : All)
      ByEntry[Info.Entry] =
          &Entered
               .emplace_back(*Id++, Registered<Description>{&Unit, &Info, {}})
               .second;
    for (const Image &Source : Read.Images)
      for (size_t Index = 0; Index < (Source.*Held).size(); ++Index)
        if (auto *Found = ByEntry[(Source.*Held)[Index]])
          Found->Images.emplace_back(&Source, Index);
    std::unordered_map<const void *, Registered<Description> *> ById;
    for (auto &Each : Entered)
      if (!isVersion(*Each.second.Info))
        ById[Each.first] = &Into.insert(Each)->second;
    for (auto &[Shared, Each] : Entered)
      if (isVersion(*Each.Info) && ById[Shared])
        ById[Shared]->Versions.push_back(Each);
  };
  Enter(Kernels, Read.Record.Kernels, &Image::Entries);
  Enter(Variables, Read.Record.Variables, &Image::Variables);
}

void Registry::readAll() {
  for (const abi::Unit *Unit : std::exchange(Unread, {})) {
    try {
      read(*Unit);
    } catch (const Error &E) {
      Unreadable = E.what();
    }
  }
}

std::vector<const Image *> Registry::images() {
  std::scoped_lock Lock(Mutex);
  readAll();
  std::vector<const Image *> All;
  for (const ReadUnit &Each : Units)
    for (const Image &Source : Each.Images)
      All.push_back(&Source);
  return All;
}

template <class Description>
std::vector<Registered<Description>>
Registry::find(const Table<Description> &Among, const void *Id,
               const char *Otherwise) {
  std::scoped_lock Lock(Mutex);
  readAll();
  std::vector<Registered<Description>> Found;
  for (auto [It, End] = Among.equal_range(Id); It != End; ++It)
    Found.push_back(It->second);
  if (!Found.empty())
    return Found;

  char Address[32];
  std::snprintf(Address, sizeof Address, "%p", Id);
  std::string Text = std::string(Address) + " is not the ID of a ";
  if (Unreadable.empty())
    throw UnknownId(Text + Otherwise);
  throw Error(HET_ERROR_INVALID, Text + "kernel or variable: " + Unreadable);
}

std::vector<RegisteredKernel> Registry::find(const void *Id) {
  return find(
      Kernels, Id,
      "kernel: mark a function HET_KERNEL to launch it through a pointer");
}

std::vector<RegisteredVariable> Registry::findVariable(const void *Id) {
  return find(Variables, Id, "device variable");
}

} // namespace het::runtime
