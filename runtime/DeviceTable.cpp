#include "runtime/DeviceTable.h"
#include "runtime/LocalRank.h"
#include "runtime/Registry.h"

#include <algorithm>
#include <cstdlib>
#include <pthread.h>

namespace het::runtime {
namespace {

/// Every family, the likeliest default first.
std::vector<const DeviceFamily *> families() {
  std::vector<const DeviceFamily *> All = {
#define HET_TARGET(Folder) &Folder##Family,
#include "Targets.def"
      &ServiceFamily,
  };
  std::ranges::sort(All, std::greater(), &DeviceFamily::DefaultRank);
  return All;
}

struct DeviceTable {
  std::mutex Mutex;
  std::vector<OpenDevice *> Devices;
};

DeviceTable &table() {
  static DeviceTable *Table = [] {
    auto Lock = [] {
      table().Mutex.lock();
      Registry::instance().Mutex.lock();
    };
    constexpr auto Unlock = [] {
      Registry::instance().Mutex.unlock();
      table().Mutex.unlock();
    };
    pthread_atfork(Lock, Unlock, [] {
      for (OpenDevice *Parents : std::exchange(table().Devices, {}))
        Parents->Inherited = true;
      ++OpenedCount;
      decltype(Unlock)()();
    });
    return new DeviceTable;
  }();
  return *Table;
}

std::string defaultName() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only a concurrent setenv is unsafe.
  if (const char *Asked = std::getenv("HET_DEVICE"); Asked && *Asked)
    return Asked;
  for (const DeviceFamily *Family : families())
    if (Family->DefaultRank)
      if (std::vector<std::string> Names = Family->List(); !Names.empty())
        return Names[LocalRank::own().Number % Names.size()];
  throw Error(HET_ERROR_NO_DEVICE, "this machine has no device");
}

const DeviceFamily &familyOf(std::string_view Name) {
  std::string Known;
  for (const DeviceFamily *Family : families()) {
    if (Family->Name == Name.substr(0, Name.find(':')))
      return *Family;
    Known.append(Known.empty() ? "" : ", ").append(Family->Name);
  }
  throw Error(HET_ERROR_NO_DEVICE, "unknown device '" + std::string(Name) +
                                       "'; the kinds of device are " + Known);
}

constexpr std::string_view ModeNames[] = {"", "dvm", "sva", "dma",
                                          "dma-serial"};

het_memory modeFromEnvironment() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only a concurrent setenv is unsafe.
  const char *Asked = std::getenv("HET_MEMORY");
  std::string Name = Asked ? Asked : "";
  for (char &Each : Name)
    Each = static_cast<char>(std::tolower(static_cast<unsigned char>(Each)));
  const auto *Found = std::ranges::find(ModeNames, Name);
  if (Found == std::end(ModeNames))
    throw Error(HET_ERROR_INVALID, "HET_MEMORY is '" + std::string(Asked) +
                                       "'; use dvm, sva, dma or dma-serial");
  return static_cast<het_memory>(Found - ModeNames);
}

/// The mode to open the device in, which is the default if Open provides it.
het_memory settleMode(const DeviceFamily &Family, const std::string &FullName,
                      het_memory Asked) {
  if (static_cast<size_t>(Asked) >= std::size(ModeNames))
    throw Error(HET_ERROR_INVALID, "there is no such memory mode");
  het_memory Mode = Asked ? Asked : modeFromEnvironment();
  if (!Mode || Family.Modes >> Mode & 1)
    return HET_MEMORY_DEFAULT;
  if (Family.OpenIn)
    return Mode;
  // A program may check the default device against another that it names.
  if (!Asked && FullName != defaultDevice())
    return HET_MEMORY_DEFAULT;
  std::string Has;
  for (unsigned Each = 1; Each < std::size(ModeNames); ++Each)
    if (Family.Modes >> Each & 1)
      Has.append(Has.empty() ? "" : " and ").append(ModeNames[Each]);
  throw Error(HET_ERROR_NO_DEVICE,
              "device '" + FullName + "' lacks the memory mode " +
                  std::string(nameOf(Mode)) + "; it has " + Has);
}

} // namespace

std::string_view nameOf(het_memory Mode) { return ModeNames[Mode]; }

OpenDevice &openDevice(std::string_view Name, het_memory Mode) {
  std::string Asked = Name.empty() ? defaultName() : std::string(Name);
  const DeviceFamily &Family = familyOf(Asked);
  std::string FullName = Family.Resolve(Asked);
  Mode = settleMode(Family, FullName, Mode);

  std::scoped_lock Lock(table().Mutex);
  for (OpenDevice *Opened : table().Devices)
    if (Opened->Name == FullName && Opened->Mode == Mode &&
        !Opened->Driver->isLost())
      return *Opened;
  std::unique_ptr<Device> Driver =
      Mode ? Family.OpenIn(FullName, Mode) : Family.Open(FullName);
  ++OpenedCount;
  return *table().Devices.emplace_back(
      new OpenDevice(FullName, Mode, std::move(Driver)));
}

std::vector<std::string> listDevices() {
  std::vector<std::string> Names;
  for (const DeviceFamily *Family : families())
    std::ranges::move(Family->List(), std::back_inserter(Names));
  return Names;
}

std::string defaultDevice() {
  std::string Asked = defaultName();
  return familyOf(Asked).Resolve(Asked);
}

std::vector<std::string> listFamily(std::string_view Name) {
  return familyOf(Name).List();
}

std::vector<OpenDevice *> openedDevices() {
  std::scoped_lock Lock(table().Mutex);
  return table().Devices;
}

} // namespace het::runtime
