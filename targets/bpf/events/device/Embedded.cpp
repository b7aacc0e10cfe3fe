#include "targets/bpf/events/device/Embedded.h"

#include "runtime/Registry.h"

namespace het::runtime::bpf::events {

Error damaged(std::string_view Lacking) {
  return {HET_ERROR_DEVICE, "the image of an event program is damaged: it "
                            "lacks " +
                                std::string(Lacking)};
}

Embedded::Embedded(const void *Id) : Id(Id) {
  RegisteredKernel Kernel = Registry::instance().find(Id).front();
  Name = "event program '" + std::string(Kernel.Info->Name) + "'";
  if (Kernel.Images.empty())
    throw damaged(Name);
  Entry = Kernel.Info->Entry;
  Elf = Kernel.Images.front().first->Bytes;
}

abi::events::Manifest Embedded::decode(std::string_view Section) {
  if (auto All = abi::decode<abi::events::Manifest>(Section))
    return *All;
  throw damaged("its manifest");
}

const abi::events::ProgramPlan &
Embedded::planIn(const abi::events::Manifest &All) const {
  for (const abi::events::ProgramPlan &Plan : All.Programs)
    if (Plan.Entry == Entry)
      return Plan;
  throw damaged(Entry);
}

Map &Embedded::mapFor(const abi::events::MapBinding &Binding,
                      const void *Captures) const {
  const void *Place = Captures;
  if (Binding.Root) {
    const auto *Bound = static_cast<const abi::events::BoundVariable *>(Id);
    while (Bound->Key && Bound->Key != Binding.Root)
      ++Bound;
    Place = Bound->Address;
  }
  for (uint64_t Offset : Binding.Path)
    if (Place)
      std::memcpy(static_cast<void *>(&Place),
                  static_cast<const char *>(Place) + Offset, sizeof Place);
  if (!Place)
    throw Error(HET_ERROR_INVALID,
                Name + " uses a map through a null pointer, or before the "
                       "map is constructed");
  return static_cast<Map &>(
      *static_cast<Resource *>(const_cast<void *>(Place)));
}

} // namespace het::runtime::bpf::events
