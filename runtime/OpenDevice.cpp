#include "runtime/OpenDevice.h"

#include <algorithm>
#include <set>

namespace het::runtime {
namespace {

std::string nameOf(const abi::KernelInfo &Info) {
  return "kernel '" + std::string(Info.Name) + "'";
}
std::string nameOf(const abi::VariableInfo &Info) {
  return "variable '" + std::string(Info.Name) + "'";
}

template <class Description>
Error missingImage(const std::vector<Registered<Description>> &Copies,
                   const OpenDevice &Where) {
  const Description &Info = *Copies.front().Info;
  std::string Text =
      nameOf(Info) + " has no image for device '" + Where.Name + "'";
  if constexpr (requires { Info.Unavailable; })
    if (!Info.Unavailable.empty())
      return {HET_ERROR_NO_IMAGE, Text.append(": ").append(Info.Unavailable)};
  std::set<std::string_view> Targets;
  for (const Registered<Description> &Copy : Copies)
    for (const auto &Held : Copy.Images)
      Targets.insert(Held.first->Target);
  std::string Have;
  for (std::string_view Target : Targets)
    Have.append(Have.empty() ? "" : ", ").append(Target);
  return {HET_ERROR_NO_IMAGE,
          Text + " (it was built for " + Have +
              "); rebuild with --offload-arch=" + Where.Driver->offloadArch()};
}

std::unique_ptr<LoadedKernel> prepare(Program &Loaded, const Image &Source,
                                      const abi::KernelInfo &Info,
                                      size_t Index) {
  std::unique_ptr<LoadedKernel> Kernel = Loaded.kernel(Info, Index);
  Kernel->Info = &Info;
  Kernel->Source = &Source;
  return Kernel;
}

bool holds(std::span<char> Bytes, const void *Address) {
  return reinterpret_cast<uintptr_t>(Address) -
             reinterpret_cast<uintptr_t>(Bytes.data()) <
         Bytes.size();
}

} // namespace

void OpenDevice::addHandle() {
  std::scoped_lock Lock(MemoryMutex);
  ++Handles;
}

void OpenDevice::dropHandle() {
  std::unique_lock Lock(MemoryMutex);
  if (--Handles)
    return;
  auto Remaining = std::exchange(Allocations, {});
  Lock.unlock();
  forgetLookups();
  for (auto [Memory, Bytes] : Remaining)
    Driver->release(Memory, Bytes);
}

static size_t bytesFor(size_t Count, size_t Size) {
  size_t Bytes = 0;
  if (__builtin_mul_overflow(Count, Size, &Bytes) || Bytes > PTRDIFF_MAX)
    throw Error(HET_ERROR_OUT_OF_MEMORY,
                "cannot allocate " + std::to_string(Count) + " elements of " +
                    std::to_string(Size) + " bytes: the size overflows");
  return std::max<size_t>(Bytes, 1);
}

void *OpenDevice::allocate(size_t Count, size_t Size) {
  size_t Bytes = bytesFor(Count, Size);
  void *Memory = Driver->allocate(Bytes);
  std::scoped_lock Lock(MemoryMutex);
  Allocations.emplace(Memory, Bytes);
  return Memory;
}

std::vector<void *> OpenDevice::allocateMany(std::span<const size_t> Sizes) {
  std::vector<size_t> Checked;
  for (size_t Bytes : Sizes)
    Checked.push_back(bytesFor(Bytes, 1));
  std::vector<void *> Made = Driver->allocateMany(Checked);
  std::scoped_lock Lock(MemoryMutex);
  for (size_t Index = 0; Index < Made.size(); ++Index)
    Allocations.emplace(Made[Index], Checked[Index]);
  return Made;
}

void OpenDevice::release(const void *Memory) {
  Driver->drain();
  if (!Memory)
    return;
  std::unique_lock Lock(MemoryMutex);
  auto Entry = Allocations.extract(const_cast<void *>(Memory));
  Lock.unlock();
  if (!Entry)
    throw Error(HET_ERROR_INVALID,
                "cannot free a pointer that is not a live allocation of "
                "device '" +
                    Name + "'");
  forgetLookups();
  Driver->release(Entry.key(), Entry.mapped());
}

std::span<char> OpenDevice::allocationAt(const void *Address) {
  std::scoped_lock Lock(MemoryMutex);
  auto After = Allocations.upper_bound(const_cast<void *>(Address));
  if (After == Allocations.begin())
    return {};
  std::span Bytes(static_cast<char *>(std::prev(After)->first),
                  std::prev(After)->second);
  return holds(Bytes, Address) ? Bytes : std::span<char>();
}

const Image *OpenDevice::loadBest(UnitState &State,
                                  std::vector<const Image *> Images) {
  while (const Image *Chosen = Driver->choose(Images)) {
    try {
      if (std::unique_ptr<Program> &Loaded = State.Programs[Chosen]; !Loaded)
        Loaded = Driver->load(*Chosen);
      return Chosen;
    } catch (const Error &Refusal) {
      std::erase(Images, Chosen);
      if (Refusal.code() != HET_ERROR_NO_IMAGE || !Driver->choose(Images))
        throw;
    }
  }
  return nullptr;
}

template <class Description>
OpenDevice::Place<Description>
OpenDevice::load(const std::vector<Registered<Description>> &Copies) {
  for (const Registered<Description> &Copy : Copies) {
    std::vector<const Image *> Images;
    Images.reserve(Copy.Images.size());
    for (const auto &Held : Copy.Images)
      Images.push_back(Held.first);
    UnitState &State = Units[Copy.Unit];
    if (const Image *Chosen = loadBest(State, Images))
      return {State, *State.Programs[Chosen], Chosen, Copy,
              Copy.Images[std::ranges::find(Images, Chosen) - Images.begin()]
                  .second};
  }
  throw missingImage(Copies, *this);
}

LoadedKernel &OpenDevice::kernel(const void *Id) {
  std::scoped_lock Lock(CodeMutex);
  auto Found = KernelsById.find(Id);
  if (Found != KernelsById.end())
    return *Found->second;
  std::vector<RegisteredKernel> Copies = Registry::instance().find(Id);
  auto [State, Loaded, Source, Copy, Index] = load(Copies);
  std::unique_ptr<LoadedKernel> Kernel =
      prepare(Loaded, *Source, *Copy.Info, Index);
  for (const RegisteredKernel &Version : Copy.Versions)
    for (auto [Holder, Entry] : Version.Images)
      if (Holder == Source)
        Kernel->Versions.push_back(
            prepare(Loaded, *Source, *Version.Info, Entry));
  KernelsById.emplace(Id, Kernel.get());
  return *(State.Kernels[Id] = std::move(Kernel));
}

std::span<char> OpenDevice::variable(const void *Id) {
  std::scoped_lock Lock(CodeMutex);
  auto Found = VariablesById.find(Id);
  if (Found != VariablesById.end())
    return Found->second;
  std::vector<RegisteredVariable> Copies =
      Registry::instance().findVariable(Id);
  auto [State, Loaded, Source, Copy, Index] = load(Copies);
  std::span Bytes(static_cast<char *>(Loaded.variable(*Copy.Info, Index)),
                  Copy.Info->Size);
  State.VariableIds.push_back(Id);
  return VariablesById[Id] = Bytes;
}

std::span<char> OpenDevice::variableAt(const void *Address) {
  std::scoped_lock Lock(CodeMutex);
  for (const auto &[Unit, State] : Units)
    for (const auto &[Source, Loaded] : State.Programs)
      for (size_t Index = 0; Loaded && Index < Source->Variables.size();
           ++Index) {
        const abi::VariableInfo &Info = *Source->VariableInfos[Index];
        std::span Bytes(static_cast<char *>(Loaded->variable(Info, Index)),
                        Info.Size);
        if (holds(Bytes, Address))
          return Bytes;
      }
  return {};
}

void OpenDevice::restoreVariables() {
  std::vector<const abi::Unit *> Stale;
  std::unique_lock Lock(CodeMutex);
  for (const auto &[Unit, State] : Units)
    for (const auto &[Source, Loaded] : State.Programs)
      if (Loaded && !Source->Variables.empty() && !Loaded->restoreVariables())
        Stale.push_back(Unit);
  Lock.unlock();
  for (const abi::Unit *Unit : Stale)
    forget(*Unit);
}

void OpenDevice::forget(const abi::Unit &Unit) {
  std::unique_lock Lock(CodeMutex);
  auto State = Units.extract(&Unit);
  if (!State)
    return;
  for (const auto &Loaded : State.mapped().Kernels)
    KernelsById.erase(Loaded.first);
  for (const void *Id : State.mapped().VariableIds)
    VariablesById.erase(Id);
  Lock.unlock();
  Driver->drain();
}

} // namespace het::runtime
