#include "runtime/DeviceTable.h"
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
        return Names.front();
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

} // namespace

OpenDevice &openDevice(std::string_view Name) {
  std::string Asked = Name.empty() ? defaultName() : std::string(Name);
  const DeviceFamily &Family = familyOf(Asked);
  std::string FullName = Family.Resolve(Asked);

  std::scoped_lock Lock(table().Mutex);
  for (OpenDevice *Opened : table().Devices)
    if (Opened->Name == FullName)
      return *Opened;
  std::unique_ptr<Device> Driver = Family.Open(FullName);
  ++OpenedCount;
  return *table().Devices.emplace_back(
      new OpenDevice(FullName, std::move(Driver)));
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
