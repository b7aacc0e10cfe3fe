#include "targets/bpf/service/Session.h"

#include <format>

namespace het::runtime::service {
namespace {

/// Each block of such a launch takes a thread.
constexpr uint64_t MaxCooperativeBlocks = 256;
constexpr uint64_t MaxSharedBytes = 1 << 30;

template <class T> std::string bytesOf(const std::vector<T> &Values) {
  return {reinterpret_cast<const char *>(Values.data()),
          Values.size() * sizeof(T)};
}

bool isSound(const abi::Shape &Size) {
  int64_t Total = 1;
  auto Fits = [&](uint64_t Each) {
    return Each && !__builtin_mul_overflow(Total, Each, &Total);
  };
  return std::ranges::all_of(Size.Block, Fits) &&
         std::cmp_less_equal(Total, abi::MaxBlockThreads) &&
         std::ranges::all_of(Size.Grid, Fits) &&
         Size.SharedBytes <= MaxSharedBytes;
}

} // namespace

Session::Session(const Settings &Given, WorkQueue &Queue, uint32_t Pasid,
                 const Hello &Greeting)
    : Owner(Given, Queue, Pasid), Device(Owner, Greeting.SharesAddresses) {}

Welcome Session::welcome() const {
  Welcome Made{Magic,
               Version,
               {},
               Owner.base(),
               Owner.Bytes,
               Owner.Pasid,
               Device.threadCount(),
               Device.bpfGroups(),
               bool(Owner.Given.Root),
               {},
               {}};
  bpf::TargetName.copy(Made.Target, sizeof Made.Target - 1);
  Device.description().copy(Made.Description, sizeof Made.Description - 1);
  return Made;
}

void Session::end() {
  Owner.Gone = true;
  for (Signal *Each :
       {&Owner.portal().Work.Submitted, &Owner.portal().Control.Submitted})
    Each->set(Each->value() + 1);
}

/// How many are there, which may be none after a second.
template <class RingType>
uint32_t Session::awaitDescriptors(RingType &Shared, uint64_t Taken) {
  uint32_t Count =
      (Shared.Submitted.await(Taken & Signal::Mask, std::chrono::seconds(1)) -
       Taken) &
      Signal::Mask;
  if (Count > RingType::Slots)
    end();
  return Owner.Gone ? 0 : Count;
}

/// A descriptor with no good place for its completion has no effect.
template <class Handler>
void Session::complete(const WorkDescriptor &Work, uint64_t Number,
                       Handler Handle) {
  auto *Record = reinterpret_cast<Completion *>(
      Owner.find(Work.Completion, sizeof(Completion)));
  if (!Record || Work.Completion % alignof(Completion))
    return;
  std::byte *Destination = Owner.find(Work.Destination, ReplyBytes);
  Status Outcome = Status::Success;
  std::string Reply;
  try {
    if (!Destination)
      throw badDescriptor("its destination is not the client's");
    Reply = Handle();
  } catch (const Error &Cause) {
    Outcome = Cause.FaultAddress ? Status::Fault : statusOf(Cause.code());
    Record->FaultAddress = Cause.FaultAddress.value_or(0);
    Reply = Cause.what();
  } catch (const std::exception &Cause) {
    Outcome = statusOf(HET_ERROR_OUT_OF_MEMORY);
    Reply = std::string("hetd has run out of resources: ") + Cause.what();
  }
  Record->Bytes =
      Destination
          ? Reply.copy(reinterpret_cast<char *>(Destination), ReplyBytes)
          : 0;
  Record->State.set(Completion::stateOf(Number, Outcome));
}

std::span<std::byte> Session::sourceOf(const WorkDescriptor &Work) const {
  std::byte *Start = Owner.find(Work.Source, Work.Size);
  if (!Start)
    throw badDescriptor("its source is not the client's");
  return {Start, Work.Size};
}

void Session::serveWork() {
  WorkRing &Shared = Owner.portal().Work;
  WorkDescriptor Batch[WorkQueue::MaxBatch];
  for (uint64_t Taken = 0; !Owner.Gone;) {
    uint32_t Waiting = awaitDescriptors(Shared, Taken);
    if (!Waiting) {
      Device.rest();
      continue;
    }
    std::span Admitted(Batch, Owner.Queue.admit(Waiting));
    for (uint64_t Number = Taken; WorkDescriptor &Each : Admitted) {
      Each = Shared.Descriptors[Number++ % WorkRing::Slots];
      Each.Pasid = Owner.Pasid;
    }
    WorkQueue::Turn Engine(Owner.Queue, Owner.Pasid);
    for (const WorkDescriptor &Each : Admitted) {
      Owner.Queue.dispatched();
      complete(Each, Taken, [&] { return work(Each, Taken); });
      ++Taken;
    }
  }
}

std::string Session::work(const WorkDescriptor &Work, uint64_t Number) {
  ChainHasFailed &= !(Work.Flags & WorkDescriptor::NewChain);
  if (Work.Operation == Opcode::Stamp)
    return bytesOf(std::vector{WorkQueue::Clock::now()});
  if (Work.Operation != Opcode::Execute)
    throw badDescriptor("the work ring has no such operation");
  bool IsChained = Work.Flags & WorkDescriptor::Chained;
  try {
    if (!(Work.Flags & WorkDescriptor::Skip) && !(IsChained && ChainHasFailed))
      execute(Work, Number);
  } catch (...) {
    ChainHasFailed |= IsChained;
    throw;
  }
  return {};
}

void Session::execute(const WorkDescriptor &Work, uint64_t Number) {
  std::shared_ptr<ActiveKernel> Kernel = Code.find(Work.Id);
  std::span Source = sourceOf(Work);
  abi::Shape Size;
  if (Source.size() != sizeof Size + Kernel->Info.ArgumentBytes)
    throw badDescriptor("its arguments are not the kernel's");
  std::memcpy(&Size, Source.data(), sizeof Size);
  auto [First, End, Cooperative] = Work.Operands;
  if (!isSound(Size) || First >= End || End > Size.blocks() ||
      (Cooperative && End - First != Size.blocks()))
    throw badDescriptor("its shape is impossible");
  if (Cooperative && Size.blocks() > MaxCooperativeBlocks)
    throw Kernel->Code->error(
        HET_ERROR_QUOTA, std::format("cannot run more than {} blocks together",
                                     MaxCooperativeBlocks));

  Execution Job(*Kernel->Code, Size, Source.data() + sizeof Size,
                Owner.portal().Work.Cancelled[Number % WorkRing::Slots],
                Number);
  Job.Cooperative = Cooperative;
  Job.First = First;
  Job.End = End;
  Device.execute(Job, Kernel->Cost);
}

void Session::serveControl() {
  ControlRing &Shared = Owner.portal().Control;
  for (uint64_t Taken = 0; !Owner.Gone;) {
    if (!awaitDescriptors(Shared, Taken))
      continue;
    WorkDescriptor Work = Shared.Descriptors[Taken % ControlRing::Slots];
    Work.Pasid = Owner.Pasid;
    complete(Work, Taken++, [&] { return control(Work); });
  }
}

std::string Session::control(const WorkDescriptor &Work) {
  auto Copy = [&] {
    std::span Source = sourceOf(Work);
    Owner.charge(Source.size());
    Owner.refund(Source.size());
    return std::string(reinterpret_cast<const char *>(Source.data()),
                       Source.size());
  };
  switch (Work.Operation) {
  case Opcode::Allocate:
    return bytesOf(allocate(sourceOf(Work)));
  case Opcode::Release:
    if (!Work.Source)
      Device.freeKernelHeap();
    else if (!Device.releaseRegion(Work.Source))
      throw badDescriptor("its source is not a region of the client's");
    return {};
  case Opcode::Load:
    return bytesOf(Code.load(Copy()));
  case Opcode::Activate:
    return bytesOf(std::vector<uint64_t>{Code.activate(Work.Id, Copy())});
  case Opcode::Unload:
    Code.unload(Work.Id);
    return {};
  case Opcode::Count:
    return bytesOf(std::vector{Device.counters()});
  case Opcode::Open:
    return bytesOf(std::vector<uint64_t>{Files.open(Copy(), Work.Operands[0])});
  case Opcode::Close:
    Files.close(Work.Id);
    return {};
  case Opcode::Describe:
    return bytesOf(std::vector{Files[Work.Id].describe()});
  case Opcode::Read:
  case Opcode::Write:
    return bytesOf(std::vector{transfer(Work)});
  case Opcode::Flush:
    Files[Work.Id].flush();
    return {};
  default:
    throw badDescriptor("the control ring has no such operation");
  }
}

uint64_t Session::transfer(const WorkDescriptor &Work) {
  auto *Start = reinterpret_cast<char *>(sourceOf(Work).data());
  if (Work.Operation == Opcode::Read)
    return Files[Work.Id].read(Work.Operands[0], {Start, Work.Size});
  Files[Work.Id].write(Work.Operands[0], {Start, Work.Size});
  return Work.Size;
}

std::vector<uint64_t> Session::allocate(std::span<const std::byte> Sizes) {
  if (Sizes.size() % sizeof(uint64_t) || Sizes.size() > ReplyBytes)
    throw badDescriptor("its source is not a list of sizes");
  std::vector<uint64_t> Made;
  Made.reserve(Sizes.size() / sizeof(uint64_t));
  try {
    for (uint64_t Size; !Sizes.empty(); Sizes = Sizes.subspan(sizeof Size)) {
      std::memcpy(&Size, Sizes.data(), sizeof Size);
      Made.push_back(Device.allocateRegion(Size));
    }
  } catch (...) {
    for (uint64_t Address : Made)
      Device.releaseRegion(Address);
    throw;
  }
  return Made;
}

} // namespace het::runtime::service
