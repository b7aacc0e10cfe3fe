#include "runtime/catalog/Loaded.h"
#include "runtime/Error.h"
#include "runtime/Installation.h"
#include "runtime/SharedLibrary.h"
#include "runtime/catalog/File.h"

#include <filesystem>
#include <mutex>
#include <pthread.h>

namespace het::catalog {
namespace {

using runtime::Error;

struct State {
  std::mutex Mutex;
  std::vector<const Unit *> Units;
  std::vector<std::shared_ptr<const Catalog>> Files;
  std::map<const link_map *, int> Priorities;
  std::shared_ptr<const Snapshot> Latest;
  std::shared_ptr<const Costs> Table;
  std::once_flag StandardLoaded;

  void changed() {
    Latest.reset();
    ++Generation;
  }
};

State &state() {
  static State *Instance = [] {
    constexpr auto Unlock = [] { state().Mutex.unlock(); };
    pthread_atfork([] { state().Mutex.lock(); }, Unlock, Unlock);
    return new State;
  }();
  return *Instance;
}

const link_map *ownerOf(const Unit &Own) {
  Dl_info Symbol{};
  link_map *Owner = nullptr;
  dladdr1(&Own, &Symbol, reinterpret_cast<void **>(&Owner), RTLD_DL_LINKMAP);
  return Owner;
}

struct Close {
  void operator()(void *Library) const { dlclose(Library); }
};
using Library = std::unique_ptr<void, Close>;

/// Its constructors add its units, so the lock must not be held.
void loadLibrary(const std::string &Path, int Priority) {
  std::string Why;
  Library Opened(runtime::openSharedLibrary(
      std::filesystem::absolute(Path).c_str(), RTLD_NOW, Why));
  if (!Opened)
    throw Error(HET_ERROR_INVALID,
                "cannot load the catalog of '" + Path + "': " + Why);
  link_map *Loaded = nullptr;
  dlinfo(Opened.get(), RTLD_DI_LINKMAP, static_cast<void *>(&Loaded));
  std::scoped_lock Lock(state().Mutex);
  if (std::ranges::none_of(state().Units, [&](const Unit *Each) {
        return ownerOf(*Each) == Loaded;
      }))
    throw Error(HET_ERROR_INVALID,
                "'" + Path +
                    "' has no catalog; register its kernels with HET_CATALOG, "
                    "or load a JSON file that lists them");
  state().Priorities[Loaded] = Priority;
  state().changed();
  std::ignore = Opened.release();
}

void bind(Catalog &File) {
  std::map<std::string_view, Library> Libraries;
  for (Entry &Each : File.Entries) {
    Library &Opened = Libraries[Each.Library];
    std::string Why;
    if (!Opened)
      Opened.reset(
          runtime::openSharedLibrary(Each.Library.data(), RTLD_LAZY, Why));
    if (!Opened)
      throw Error(HET_ERROR_INVALID,
                  brokenEntry(File, Each, "cannot load its library: " + Why));
    if (!(Each.Code = dlsym(Opened.get(), Each.Symbol.data())))
      throw Error(HET_ERROR_INVALID,
                  brokenEntry(File, Each, missingSymbol(Each)));
  }
  for (auto &[Path, Opened] : Libraries)
    std::ignore = Opened.release();
}

std::shared_ptr<const Catalog> catalogOf(const Unit &Own) {
  auto Made = std::make_shared<Catalog>();
  const link_map *Owner = ownerOf(Own);
  Made->Path = Owner ? Owner->l_name : "";
  Made->Entries = readUnit<CatalogRecord>(Own).Entries;
  for (Entry &Each : Made->Entries) {
    Each.Library = Made->Path;
    Each.Priority += state().Priorities[Owner];
  }
  return Made;
}

void loadStandard() {
  std::string Folder;
  if (std::scoped_lock Lock(state().Mutex); !state().Units.empty())
    Folder = readUnit<CatalogRecord>(*state().Units.front()).LibraryDir;
  // A program that has been moved, or is static, has only its own kernels.
  std::string Why;
  if (std::string Path = runtime::findInstalledFile(StandardLibrary, Folder);
      !Path.empty())
    runtime::openSharedLibrary(Path.c_str(), RTLD_NOW, Why);
}

template <class Body> auto asUsersError(Body Run) try {
  return Run();
} catch (const Error &) {
  throw;
} catch (const std::runtime_error &Cause) {
  throw Error(HET_ERROR_INVALID, Cause.what());
}

} // namespace

void addUnit(const Unit &Own) {
  std::scoped_lock Lock(state().Mutex);
  state().Units.push_back(&Own);
  state().changed();
}

void removeUnit(const Unit &Own) {
  std::scoped_lock Lock(state().Mutex);
  std::erase(state().Units, &Own);
  state().changed();
}

void load(const std::string &Path, int Priority) {
  std::string Text = asUsersError([&] { return readFile(Path); });
  if (isElf(Text))
    return loadLibrary(Path, Priority);
  std::unique_ptr<Catalog> File =
      asUsersError([&] { return parseCatalog(Text, Path, Priority); });
  bind(*File);
  File->Path = std::filesystem::weakly_canonical(Path);
  std::scoped_lock Lock(state().Mutex);
  std::erase_if(state().Files,
                [&](const auto &Old) { return Old->Path == File->Path; });
  state().Files.push_back(std::move(File));
  state().changed();
}

std::shared_ptr<const Snapshot> snapshot() {
  std::call_once(state().StandardLoaded, loadStandard);
  std::scoped_lock Lock(state().Mutex);
  if (state().Latest)
    return state().Latest;
  auto Made = std::make_shared<Snapshot>();
  for (const Unit *Each : state().Units)
    Made->Files.push_back(catalogOf(*Each));
  Made->Files.append_range(state().Files);
  for (const auto &File : Made->Files)
    for (const Entry &Each : File->Entries)
      Made->All.push_back(&Each);
  dropRepeats(Made->All);
  return state().Latest = Made;
}

std::shared_ptr<const Costs> currentCosts() {
  std::scoped_lock Lock(state().Mutex);
  if (!state().Table)
    state().Table = std::make_shared<Costs>(asUsersError(Costs::load));
  return state().Table;
}

void forgetCosts() {
  std::scoped_lock Lock(state().Mutex);
  state().Table.reset();
  ++Generation;
}

} // namespace het::catalog
