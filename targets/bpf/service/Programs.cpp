#include "targets/bpf/service/Programs.h"
#include "targets/bpf/bytecode/Check.h"

#include <format>

namespace het::runtime::service {

/// Each active kernel takes one of the service's mappings.
constexpr size_t MaxPrograms = 4096, MaxKernels = 8192;

struct LoadedProgram {
  explicit LoadedProgram(Client &Owner) : Owner(Owner) {}
  LoadedProgram(const LoadedProgram &) = delete;
  LoadedProgram &operator=(const LoadedProgram &) = delete;
  ~LoadedProgram() { Owner.refund(Charged); }

  void charge(uint64_t Bytes) {
    Owner.charge(Bytes);
    Charged += Bytes;
  }

  Client &Owner;
  uint64_t Charged = 0;
  /// What Source points into.
  std::string Record;
  Image Source;
  std::optional<bpf::BpfProgram> Code;
};

static void requireRoom(size_t Count, size_t Most, const char *What) {
  if (Count >= Most)
    throw Error(HET_ERROR_QUOTA,
                std::format("hetd's quota for a process is {} {}", Most, What));
}

std::vector<uint64_t> Programs::load(std::string Record) {
  requireRoom(Loaded.size(), MaxPrograms, "loaded programs");
  auto Made = std::make_shared<LoadedProgram>(Owner);
  Made->charge(Record.size());
  Made->Record = std::move(Record);
  auto Decoded = abi::decode<abi::ImageRecord>(Made->Record);
  if (!Decoded)
    throw badDescriptor("its source is not an image of this version");
  if (Decoded->Target != bpf::TargetName)
    throw badDescriptor("it takes BPF only, never native code");
  Made->Source = {std::move(*Decoded)};

  try {
    const bpf::ImageContents Contents(Made->Source);
    if (bpf::impersonates())
      for (const auto &Lack :
           findLacks(inventoryOf(Contents.File), Device.profile()))
        throw Error(HET_ERROR_MISSING_GROUP,
                    "hetd refuses the program: " + Lack.text() +
                        "; build it with --bpf-profile for this device");
    if (sizeof(service::Loaded) + 8 * Contents.Manifest.Variables.size() >
        ReplyBytes)
      throw Error(HET_ERROR_QUOTA,
                  "the program has too many variables for hetd");
    Made->charge(Contents.Manifest.PoolBytes);
  } catch (const Error &Cause) {
    if (Cause.code() == HET_ERROR_DEVICE)
      throw badDescriptor(Cause.what());
    throw;
  }

  const bpf::BpfProgram &Code = Made->Code.emplace(Device, Made->Source);
  auto Pool = reinterpret_cast<uintptr_t>(Code.Constants.get());
  std::vector<uint64_t> Reply{++LastId, Pool,
                              Pool + Code.Contents.Manifest.PoolBytes};
  for (uint64_t Offset : Code.Contents.Manifest.Variables)
    Reply.push_back(Pool + Offset);
  Loaded[LastId] = std::move(Made);
  return Reply;
}

std::shared_ptr<LoadedProgram> Programs::programAt(uint32_t Id) const {
  auto Found = Loaded.find(Id);
  if (Found == Loaded.end())
    throw badDescriptor(std::format("program {} is not loaded", Id));
  return Found->second;
}

uint32_t Programs::activate(uint32_t Program, std::string Record) {
  requireRoom(Active.size(), MaxKernels, "active kernels");
  auto Made = std::make_shared<ActiveKernel>();
  Made->Parent = programAt(Program);
  Made->Record = std::move(Record);
  auto Decoded = abi::decode<abi::KernelsRecord>(Made->Record);
  if (!Decoded || Decoded->Kernels.size() != 1 ||
      Decoded->Kernels.front().ArgumentBytes > abi::MaxArgumentBytes)
    throw badDescriptor("its source does not describe a kernel");
  Made->Info = std::move(Decoded->Kernels.front());
  Made->Code = Made->Parent->Code->kernel(Made->Info, 0);
  Made->Code->Info = &Made->Info;
  Made->Code->Source = &Made->Parent->Source;
  static_cast<bpf::BpfKernel &>(*Made->Code).prepare();
  Made->Parent->charge(Made->Record.size());
  std::scoped_lock Lock(Mutex);
  Active[++LastId] = std::move(Made);
  return LastId;
}

void Programs::unload(uint32_t Program) {
  std::shared_ptr<LoadedProgram> Gone = programAt(Program);
  auto IsOwn = [&](const auto &Entry) { return Entry.second->Parent == Gone; };
  std::scoped_lock Lock(Mutex);
  for (const auto &Entry : Active)
    if (IsOwn(Entry) && Entry.second.use_count() > 1)
      throw badDescriptor(std::format("program {} is running", Program));
  std::erase_if(Active, IsOwn);
  Loaded.erase(Program);
}

std::shared_ptr<ActiveKernel> Programs::find(uint32_t Kernel) {
  std::scoped_lock Lock(Mutex);
  auto Found = Active.find(Kernel);
  if (Found == Active.end())
    throw badDescriptor(std::format("kernel {} is not active", Kernel));
  return Found->second;
}

} // namespace het::runtime::service
