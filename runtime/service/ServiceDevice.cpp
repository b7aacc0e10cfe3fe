#include "runtime/service/ServiceDevice.h"
#include "runtime/Trace.h"
#include "runtime/cuda/host/Print.h"

#include <fcntl.h>
#include <format>

namespace het::runtime {
namespace service {

static Bytes bytesOf(std::string_view Text) {
  return as_bytes(std::span(Text));
}

class ServiceDevice::RemoteProgram final : public Program {
public:
  RemoteProgram(ServiceDevice &Owner, const Image &Source) : Owner(Owner) {
    Addresses = Owner.Calls.callFor<uint64_t>(
        {.Operation = Opcode::Load},
        bytesOf(abi::encode<abi::ImageRecord>(Source)));
    Id = Addresses.at(0);
    if (!Source.Variables.empty())
      Owner.loaded(Variables = {Addresses.at(1), Addresses.at(2)});
  }
  ~RemoteProgram() override {
    if (!Variables.empty())
      Owner.unloaded(Variables);
    Owner.Calls.giveUp({.Operation = Opcode::Unload, .Id = Id});
  }

  std::unique_ptr<LoadedKernel> kernel(const abi::KernelInfo &,
                                       size_t) override;
  void *variable(const abi::VariableInfo &, size_t Index) override {
    return std::bit_cast<void *>(
        Addresses.at(sizeof(Loaded) / sizeof(uint64_t) + Index));
  }

  ServiceDevice &Owner;
  uint32_t Id;
  abi::Extent Variables;

private:
  std::vector<uint64_t> Addresses;
};

class ServiceDevice::RemoteKernel final : public LoadedKernel {
public:
  explicit RemoteKernel(const RemoteProgram &Parent) : Parent(Parent) {}

  /// Activates it at its first use, as most versions of a kernel never run.
  uint32_t id() {
    if (uint32_t Known = Id.load(std::memory_order_relaxed))
      return Known;
    std::scoped_lock Lock(Mutex);
    if (!Id)
      Id =
          Parent.Owner.Calls
              .callFor<uint64_t>(
                  {.Operation = Opcode::Activate, .Id = Parent.Id},
                  bytesOf(abi::encode(abi::KernelsRecord{{}, {}, {*Info}, {}})))
              .at(0);
    return Id;
  }

  const RemoteProgram &Parent;

private:
  std::mutex Mutex;
  std::atomic<uint32_t> Id = 0;
};

std::unique_ptr<LoadedKernel>
ServiceDevice::RemoteProgram::kernel(const abi::KernelInfo &, size_t) {
  return std::make_unique<RemoteKernel>(*this);
}

abi::Extent ServiceDevice::variablesOf(const LoadedKernel &Kernel) {
  return static_cast<const RemoteKernel &>(Kernel).Parent.Variables;
}

ServiceDevice::ServiceDevice(const std::string &Path, het_memory Mode)
    : Link(Path, Mode), Mode(Mode) {}

std::string ServiceDevice::description() const {
  return std::format("{}, {} memory", Link.welcome().Description, nameOf(Mode));
}

het_counters ServiceDevice::counters() {
  poll();
  het_counters Now =
      Calls.callFor<het_counters>({.Operation = Opcode::Count}).at(0);
  Now.bytes_to_device = BytesIn;
  Now.bytes_from_device = BytesOut;
  Now.retries = Retries;
  return Now;
}

void ServiceDevice::count(bool ToDevice, uint64_t Size, double Start) {
  (ToDevice ? BytesIn : BytesOut) += Size;
  if (Trace *Log = Trace::instance(); Log && Size && Start > 0)
    Log->transfer(ToDevice ? "to device" : "from device", Size, Start);
}

std::vector<void *> ServiceDevice::allocateMany(std::span<const size_t> Sizes) {
  constexpr size_t Most = ReplyBytes / sizeof(void *);
  if (Sizes.size() <= Most)
    return Calls.callFor<void *>({.Operation = Opcode::Allocate},
                                 as_bytes(Sizes));
  std::vector<void *> Made = ServiceDevice::allocateMany(Sizes.first(Most));
  try {
    Made.append_range(ServiceDevice::allocateMany(Sizes.subspan(Most)));
  } catch (...) {
    for (void *Memory : Made)
      ServiceDevice::release(Memory, 0);
    throw;
  }
  return Made;
}

void ServiceDevice::release(void *Memory, size_t) {
  Calls.giveUp({.Operation = Opcode::Release,
                .Source = reinterpret_cast<uintptr_t>(Memory)});
}

const Image *ServiceDevice::choose(std::span<const Image *const> Images) const {
  auto Found = std::ranges::find(Images, offloadArch(), &Image::Target);
  return Found == Images.end() ? nullptr : *Found;
}

std::unique_ptr<Program> ServiceDevice::load(const Image &Source) {
  return std::make_unique<RemoteProgram>(*this, Source);
}

bool ServiceDevice::accepts(const Launch &Work) try {
  return static_cast<RemoteKernel &>(Work.Kernel).id();
} catch (const Error &) {
  return false;
}

uint64_t ServiceDevice::execute(const std::shared_ptr<Launch> &Work,
                                uint64_t First, uint64_t End,
                                std::optional<Error> *Outcome) {
  return enqueue({.Operation = Opcode::Execute,
                  .Id = static_cast<RemoteKernel &>(Work->Kernel).id(),
                  .Operands = {First, End, Work->Cooperative}},
                 {as_bytes(std::span(&Work->Shape, 1)),
                  {Work->arguments(), Work->Kernel.Info->ArgumentBytes}},
                 {Work, Outcome, nullptr});
}

void ServiceDevice::stamp(const std::shared_ptr<Time> &Noted) {
  enqueue({.Operation = Opcode::Stamp}, {}, {nullptr, nullptr, Noted});
}

uint64_t ServiceDevice::enqueue(WorkDescriptor Order,
                                std::initializer_list<Bytes> Source,
                                Pending Entry) {
  for (;;) {
    std::unique_lock Held(Mutex);
    uint64_t Number = Launches.submitted();
    if (Number - Launches.taken() == WorkRing::Slots)
      collect();
    // With nothing in flight, this side knows of every failure.
    Order.Flags = Number == Launches.taken() ? WorkDescriptor::NewChain : 0;
    if (Entry.Work && Entry.Work->cancelsOnFailure())
      Order.Flags |= Entry.Work->cancelled() ? WorkDescriptor::Skip
                                             : WorkDescriptor::Chained;
    if (Launches.offer(Order, Source) == Channel<WorkRing>::Answer::Accepted) {
      InFlight[Number % WorkRing::Slots] = std::move(Entry);
      return Number + 1;
    }
    // Backing off for a whole batch keeps the two sides out of each other's
    // cache lines.
    ++Retries;
    Held.unlock();
    ServiceDevice::waitFor(Number - WorkRing::Slots + WorkRing::Slots / 8);
  }
}

void ServiceDevice::submit(const std::shared_ptr<Launch> &Work) {
  execute(Work, 0, Work->Shape.blocks(), nullptr);
}

/// Takes what has completed. The caller holds the lock.
void ServiceDevice::collect() {
  while (Launches.taken() < Launches.submitted() &&
         (Launches.isComplete(Launches.taken()) || Link.wasLost())) {
    auto [Work, Outcome, Noted] =
        std::exchange(InFlight[Launches.taken() % WorkRing::Slots], {});
    takeOutput();
    std::optional<Error> Failure = Launches.failure();
    if (Noted) {
      Time::value_type When;
      if (!Failure)
        Launches.reply().copy(reinterpret_cast<char *>(&When), sizeof When);
      *Noted = When;
    } else if (!Outcome) {
      Work->finish(std::move(Failure));
    } else if (!*Outcome) {
      *Outcome = std::move(Failure);
    }
    Launches.pop();
  }
}

void ServiceDevice::takeOutput() {
  Portal &Shared = Link.portal();
  uint64_t Begin = Shared.Taken, End = Shared.Printed;
  if (Begin == End)
    return;
  std::string Text(End - Begin, '\0');
  auto Start = static_cast<off_t>(OutputAt + Begin);
  if (pread(Link.file().get(), Text.data(), Text.size(), Start) > 0)
    cudart::addKernelOutput(Text);
  fallocate(Link.file().get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            OutputAt, static_cast<off_t>(End));
  Shared.Taken = End;
}

void ServiceDevice::waitFor(uint64_t Ticket) {
  while (Launches.taken() < Ticket) {
    Launches.await(Ticket - 1);
    std::scoped_lock Lock(Mutex);
    takeOutput();
    collect();
  }
}

/// The caller holds the lock.
std::optional<uint64_t> ServiceDevice::numberOf(const Launch &Work) const {
  for (uint64_t Number = Launches.submitted(); Number-- > Launches.taken();)
    if (InFlight[Number % WorkRing::Slots].Work.get() == &Work)
      return Number;
  return std::nullopt;
}

void ServiceDevice::wait(Launch &Work) {
  std::unique_lock Held(Mutex);
  std::optional<uint64_t> Number = numberOf(Work);
  Held.unlock();
  if (Number)
    waitFor(*Number + 1);
}

void ServiceDevice::cancel(Launch &Work) {
  std::scoped_lock Lock(Mutex);
  if (std::optional<uint64_t> Number = numberOf(Work))
    Launches.cancel(*Number);
}

void ServiceDevice::poll() {
  std::scoped_lock Lock(Mutex);
  if (auto Now = std::chrono::steady_clock::now(); Now > NextProbe) {
    NextProbe = Now + Patience;
    Link.isLost();
  }
  collect();
}

bool ServiceDevice::reached(uint64_t Ticket) {
  poll();
  return Launches.taken() >= Ticket;
}

void ServiceDevice::post(uint64_t Units, bool,
                         std::function<void(uint64_t, uint64_t)> Body) {
  drain();
  Body(0, Units);
}

namespace {

constexpr std::string_view Prefix = "unix:";

/// Nothing says where services listen, but the user.
std::vector<std::string> list() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only a concurrent setenv is unsafe.
  const char *Asked = std::getenv("HET_DEVICE");
  if (Asked && std::string_view(Asked).starts_with(Prefix))
    return {Asked};
  return {};
}

std::string resolve(std::string_view Name) {
  if (Name.size() <= Prefix.size())
    throw Error(HET_ERROR_NO_DEVICE,
                "name hetd's socket, as in unix:/run/user/1000/het.sock");
  return std::string(Name);
}

std::unique_ptr<Device> openIn(const std::string &Name, het_memory Mode) {
  std::string Path = Name.substr(Prefix.size());
  if (Mode == HET_MEMORY_DVM)
    return std::make_unique<ServiceDevice>(Path, Mode);
  return Mode == HET_MEMORY_SVA ? openSvaDevice(Path)
                                : openDmaDevice(Path, Mode);
}

std::unique_ptr<Device> open(const std::string &Name) {
  return openIn(Name, HET_MEMORY_DVM);
}

} // namespace
} // namespace service

const DeviceFamily ServiceFamily = {"unix",         0,
                                    service::list,  service::resolve,
                                    service::open,  1 << HET_MEMORY_DVM,
                                    service::openIn};

} // namespace het::runtime
