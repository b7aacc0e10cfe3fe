#include "runtime/catalog/Call.h"
#include "runtime/DeviceTable.h"
#include "runtime/Handles.h"
#include "runtime/Trace.h"
#include "runtime/catalog/Invoke.h"

#include <forward_list>
#include <pthread.h>

namespace het::catalog {

using runtime::Error;
using runtime::Handle;
using runtime::OpenDevice;

static std::string joinLines(const std::vector<std::string> &Lines,
                             std::string_view Between) {
  return {std::from_range, std::views::join_with(Lines, Between)};
}

/// With no device named: the CPU, the default and whichever are open.
static std::vector<OpenDevice *> devicesFor(OpenDevice *Named, bool HasArrays) {
  if (Named)
    return {Named};
  std::vector<OpenDevice *> All = {&runtime::openDevice("cpu")};
  if (HasArrays)
    runtime::openDevice("");
  for (OpenDevice *Each : runtime::openedDevices())
    if (Each != All.front())
      All.push_back(Each);
  return All;
}

struct Call::Plan {
  Plan(std::shared_ptr<const Snapshot> Entries, Query Asked, OpenDevice *Named)
      : Entries(std::move(Entries)),
        Devices(devicesFor(Named, Asked.hasArrays())),
        Choices(this->Entries->All, std::move(Asked), places(), *Table) {
    for (OpenDevice *Each : Devices)
      Transfers.push_back(Table->ofTransfer(Each->Name));
  }

  std::vector<Place> places() const {
    return {std::from_range,
            std::views::transform(Devices, [](OpenDevice *Each) {
              return Place{Each->Name, Each->Driver->bpfGroups()};
            })};
  }

  std::shared_ptr<const Snapshot> Entries;
  std::shared_ptr<const Costs> Table = currentCosts();
  uint64_t Opened = runtime::OpenedCount;
  std::vector<OpenDevice *> Devices;
  Selection Choices;
  std::vector<Curve> Transfers;
};

struct Call::Table {
  std::forward_list<Call> Buckets[64];

  /// Not a thread_local object, which would be gone in static destructors.
  static inline thread_local Table *Own = nullptr;

  [[gnu::noinline]] static Table &create() {
    static pthread_key_t AtExit = [] {
      pthread_key_t Made{};
      pthread_key_create(&Made,
                         [](void *) { delete std::exchange(Own, nullptr); });
      return Made;
    }();
    pthread_setspecific(AtExit, Own = new Table);
    return *Own;
  }
};

[[gnu::always_inline]] inline Call &Call::find(const Key &Wanted) {
  auto Same = [](const char *Text, const std::string &Kept) {
    return Kept.empty() ? !*Text : !std::strcmp(Text, Kept.c_str());
  };
  // A name at several addresses is at worst in every bucket.
  uintptr_t Hash = reinterpret_cast<uintptr_t>(Wanted.Identity) +
                   3 * reinterpret_cast<uintptr_t>(Wanted.Operation);
  auto &Bucket = (Table::Own ? *Table::Own : Table::create())
                     .Buckets[Hash * 0x9e3779b97f4a7c15 >> 58];
  for (Call &Each : Bucket)
    if (Each.Own.Identity == Wanted.Identity &&
        Each.Own.Device == Wanted.Device && Each.Own.Result == Wanted.Result &&
        Same(Wanted.Operation, Each.Operation) && Same(Wanted.Hint, Each.Hint))
        [[likely]]
      return Each;
  return Bucket.emplace_front(Wanted);
}

Call::Call(Key Own) : Own(Own), Operation(Own.Operation), Hint(Own.Hint) {}

bool Call::isStale() const {
  return MadeIn != Generation.load(std::memory_order_relaxed) ||
         (!Own.Device && Current->Opened != runtime::OpenedCount.load(
                                                std::memory_order_relaxed));
}

void Call::prepare(uint64_t Now, std::shared_ptr<const Snapshot> Entries,
                   Query Asked) {
  if (Asked.Arguments.size() % 2 || Asked.Arguments.size() > 2 * MaxArguments ||
      !std::ranges::all_of(typesOf(Asked.Arguments), &Type::isValid) ||
      (Asked.Result.Element != '?' && !Asked.Result.isValid()))
    throw Error(HET_ERROR_INVALID, "the types of a call of '" +
                                       Asked.Operation +
                                       "' are not valid, or more than 32");
  Arrays = 0;
  for (auto [Index, Each] : std::views::enumerate(typesOf(Asked.Arguments)))
    Arrays |= uint64_t{!Each.isScalar()} << Index;
  Current =
      std::make_shared<Plan>(std::move(Entries), std::move(Asked), Own.Device);
  Last = {0, 0};
  MadeIn = Now;
}

void Call::prepareQuery() {
  snapshot(); // The first loads the standard catalog, which is a change.
  uint64_t Now = Generation;
  prepare(Now, snapshot(),
          {Operation,
           static_cast<const char *>(Own.Identity),
           Hint,
           {'s', Own.Result ? Own.Result : '?'}});
}

Call &Call::of(const het_query &Asked, Handle *Device) {
  Call &Found =
      find({Asked.types, Device ? &Device->unchecked() : nullptr, Asked.result,
            Asked.operation, Asked.hint ? Asked.hint : ""});
  if (Found.isStale()) [[unlikely]]
    Found.prepareQuery();
  return Found;
}

Call &Call::of(const Unit &Site, Handle *Device) {
  Call &Found = find({&Site, Device ? &Device->unchecked() : nullptr});
  if (Found.isStale()) [[unlikely]] {
    auto Record = readUnit<SiteRecord>(Site);
    auto File = std::make_shared<Catalog>();
    File->Entries = std::move(Record.Entries);
    auto Entries = std::make_shared<Snapshot>(
        std::vector<std::shared_ptr<const Catalog>>{File});
    for (const Entry &Each : File->Entries)
      Entries->All.push_back(&Each);
    Found.prepare(Generation, Entries,
                  {std::string(Record.Operation),
                   std::string(Record.Arguments),
                   std::string(Record.Hint),
                   {'s', Record.Result}});
  }
  return Found;
}

size_t Call::indexOf(const Entry &Kernel) const {
  return &Kernel - Current->Entries->All.front();
}

const Option *Call::chooseAnew(const Data &Given) {
  const Selection &Choices = Current->Choices;
  const Option *Before = std::exchange(Chosen, Choices.choose(Given));
  bool IsFirst =
      !std::exchange(Last, {Given.Elements, Given.Alignment}).Alignment;
  if (!IsFirst && Chosen == Before)
    return Chosen;
  bool IsDirect = Chosen && Chosen->Kernel->How != Convention::Daphne &&
                  !Chosen->Kernel->needsCopies(Choices.Asked.Arguments);
  Direct =
      IsDirect ? reinterpret_cast<het_thunk_ *>(Chosen->Kernel->Code) : nullptr;
  if (runtime::Trace *Log = runtime::Trace::instance(); Log && Chosen)
    Log->note(Choices.Asked.spelling() + ": " +
                  std::string(Chosen->Kernel->Name),
              joinLines(Choices.explain(*Chosen, Given), "\n"));
  return Chosen;
}

std::vector<double> Call::transfersOf(const het_value *Arguments,
                                      bool Waits) const {
  std::vector<double> Times(Current->Devices.size());
  for (Type Each : typesOf(Current->Choices.Asked.Arguments)) {
    const het_value &Array = *Arguments++;
    if (Each.isScalar())
      continue;
    // The CPU is first, and owns whatever no other device does.
    size_t Owner = Times.size() - 1;
    while (Owner && !Current->Devices[Owner]->allocationOf(Array.is.data))
      --Owner;
    if (Waits)
      Current->Devices[Owner]->Driver->drain();
    auto Bytes = double(elementsOf(Array) * Each.elementBytes() *
                        (1 + Each.isWritten()));
    for (size_t Where = 0; Where < Times.size(); ++Where) {
      if (Where != Owner && Where)
        Times[Where] += Current->Transfers[Where].at(Bytes);
      // Only a GPU's memory is far from the host.
      if (Where != Owner && kindOf(Current->Devices[Owner]->Name) == Cuda)
        Times[Where] += Current->Transfers[Owner].at(Bytes);
    }
  }
  return Times;
}

const Option &Call::require(const Option *Found, const Data &Given) const {
  if (!Found)
    throw Error(HET_ERROR_NO_IMAGE,
                joinLines(Current->Choices.explainFailure(Given), "\n  "));
  return *Found;
}

void Call::runSlowly(Handle *Device, const het_value *Arguments,
                     het_value &Result) {
  Data Given = measure(Arguments);
  if (!Device && Arrays)
    return runAnywhere(Given, Arguments, Result);
  const Option &Best = require(choose(Given.Elements, Given.Alignment), Given);
  if (!Device && Best.Kernel->How == Convention::Launch)
    return runAnywhere(Given, Arguments, Result);
  if (Direct)
    return Direct(reinterpret_cast<het_device *>(Device), Arguments, &Result);
  // The kernel may load a catalog, and make this call again.
  std::shared_ptr<const Plan> Held = Current;
  invoke(*Best.Kernel, Held->Choices.Asked.Arguments, Device, false, Arguments,
         Result);
}

void Call::runAnywhere(Data Given, const het_value *Arguments,
                       het_value &Result) {
  std::vector<double> Transfers = transfersOf(Arguments, /*Waits=*/true);
  Given.Transfers = Transfers;
  const Option &Best = require(chooseAnew(Given), Given);
  if (Direct && Best.Kernel->How == Convention::Host)
    return Direct(nullptr, Arguments, &Result);
  std::shared_ptr<const Plan> Held = Current;
  std::unique_ptr<Handle, decltype([](Handle *Own) { Own->close(); })> Device(
      new Handle(*Held->Devices[Best.Where]));
  invoke(*Best.Kernel, Held->Choices.Asked.Arguments, Device.get(),
         Best.Where != 0, Arguments, Result);
  Device->wait();
}

std::string Call::explain(const het_value *Arguments) const {
  Data Given = measure(Arguments);
  std::vector<double> Transfers;
  if (!Own.Device)
    Given.Transfers = Transfers = transfersOf(Arguments, /*Waits=*/false);
  const Option &Best = require(Current->Choices.choose(Given), Given);
  return std::string(Best.Kernel->Name) + "\n" +
         joinLines(Current->Choices.explain(Best, Given), "\n");
}

} // namespace het::catalog
