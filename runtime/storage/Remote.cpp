// Files that hetd reads and writes, under its root.

#include "runtime/service/ServiceDevice.h"
#include "runtime/storage/Namespace.h"

namespace het::runtime::storage {
namespace {

using service::Opcode;
using service::ServiceDevice;

class RemoteFile final : public Namespace {
public:
  RemoteFile(ServiceDevice &Service, const std::string &Name, unsigned Access)
      : Namespace(Name), Service(Service),
        Id(Service.Calls
               .callFor<uint64_t>(
                   {.Operation = Opcode::Open, .Operands = {Access}},
                   as_bytes(std::span(Name)))
               .at(0)) {}
  ~RemoteFile() override {
    Service.Calls.giveUp({.Operation = Opcode::Close, .Id = Id});
  }

  het_namespace describe() override {
    return Service.Calls
        .callFor<het_namespace>({.Operation = Opcode::Describe, .Id = Id})
        .at(0);
  }

  size_t read(uint64_t Offset, Buffer Into) override {
    size_t Total = 0;
    inParts(Into.size(), [&](size_t At, Buffer Part, uint64_t Address) {
      size_t Count = move(Opcode::Read, Offset + At, Address, Part.size());
      Total += std::ranges::copy(Part.first(Count), &Into[At]).out - &Into[At];
      Service.count(/*ToDevice=*/false, Count);
      return Count == Part.size();
    });
    return Total;
  }

  /// In the other modes, the device's memory is a copy of the host's.
  std::pair<size_t, bool> load(uint64_t Offset, Buffer Into) override {
    if (Service.Mode != HET_MEMORY_DVM)
      return Namespace::load(Offset, Into);
    return {move(Opcode::Read, Offset, reinterpret_cast<uintptr_t>(Into.data()),
                 Into.size()),
            true};
  }

  void write(uint64_t Offset, std::string_view Bytes) override {
    inParts(Bytes.size(), [&](size_t At, Buffer Part, uint64_t Address) {
      Service.count(/*ToDevice=*/true,
                    Bytes.copy(Part.data(), Part.size(), At));
      return move(Opcode::Write, Offset + At, Address, Part.size()) != 0;
    });
  }

  void flush() override {
    Service.Calls.call({.Operation = Opcode::Flush, .Id = Id});
  }

  std::unique_ptr<Namespace> sibling(std::string_view Suffix) override try {
    return std::make_unique<RemoteFile>(Service, Name + std::string(Suffix),
                                        HET_OPEN_READ);
  } catch (const Error &Cause) {
    if (Cause.code() != HET_ERROR_NOT_FOUND)
      throw;
    return nullptr;
  }

private:
  size_t move(Opcode Operation, uint64_t Offset, uint64_t Address,
              size_t Size) {
    return Service.Calls
        .callFor<uint64_t>({.Operation = Operation,
                            .Source = Address,
                            .Size = static_cast<uint32_t>(Size),
                            .Id = Id,
                            .Operands = {Offset}})
        .at(0);
  }

  /// Calls \p Move with some of the service's memory for each part, while it
  /// returns true.
  void inParts(size_t Size, auto Move) {
    size_t PartBytes = std::min<size_t>(Size, 1 << 20);
    if (!Size)
      return;
    auto Release = [&](void *Memory) {
      Service.ServiceDevice::release(Memory, 0);
    };
    std::unique_ptr<void, decltype(Release)> Memory(
        Service.ServiceDevice::allocateMany({&PartBytes, 1}).at(0), Release);
    auto Address = reinterpret_cast<uintptr_t>(Memory.get());
    auto *Start = reinterpret_cast<char *>(Service.Link.at(Address));
    for (size_t At = 0;
         At < Size &&
         Move(At, Buffer(Start, std::min(PartBytes, Size - At)), Address);)
      At += PartBytes;
  }

  ServiceDevice &Service;
  const uint32_t Id;
};

} // namespace

std::unique_ptr<Namespace> openRemote(Device &Target, const std::string &Name,
                                      unsigned Access) {
  auto *Service = dynamic_cast<ServiceDevice *>(&Target);
  if (!Service || !Service->Link.welcome().HasRoot)
    return nullptr;
  return std::make_unique<RemoteFile>(*Service, Name, Access);
}

} // namespace het::runtime::storage
