// Merging. Plain llvm-link would unify same-named functions of different
// targets, join their constructor lists and mix their module flags. So each
// target's view is linked with its like alone, and put back under its tag.

#include "passes/Merge.h"
#include "passes/DeviceLink.h"
#include "passes/Messages.h"
#include "passes/Steps.h"
#include "passes/Targets.h"
#include "passes/View.h"
#include "passes/boundary/Launchers.h"

using namespace llvm;

namespace het {
namespace {

/// Kernels are external in their views, but belong to their own file. So do the
/// variables that have been given entry names.
void keepKernelsApart(const Module &Whole, Module &Source, unsigned &Renamed) {
  for (GlobalObject &G : Source.global_objects())
    if (isEntry(G) &&
        (isa<Function>(G) || unprefixedName(G).starts_with("het_")))
      while (Whole.getNamedValue(G.getName()))
        G.setName(G.getName() + "_" + Twine(++Renamed));
}

} // namespace

bool isForeign(const Module &M, const Triple &Host) {
  return !M.getTargetTriple().empty() &&
         M.getTargetTriple().getArch() != Host.getArch();
}

Error linkModules(Module &Into, std::unique_ptr<Module> Source,
                  StringSet<> *OnlyNeeded) {
  MessageCatcher Messages(Into.getContext());
  if (OnlyNeeded)
    Linker::linkModules(Into, std::move(Source), Linker::LinkOnlyNeeded,
                        [&](Module &, const StringSet<> &Linked) {
                          OnlyNeeded->insert_range(Linked.keys());
                        });
  else
    Linker::linkModules(Into, std::move(Source));
  return Messages.takeErrors();
}

Error Merger::link(Module &Into, std::unique_ptr<Module> Source) {
  MessageCatcher Messages(Into.getContext());
  Linkers.try_emplace(&Into, Into)
      .first->second.linkInModule(std::move(Source));
  return Messages.takeErrors();
}

Error Merger::addView(const std::string &Target, std::unique_ptr<Module> View) {
  if (std::unique_ptr<Module> &Known = Views[Target]; Known)
    return link(*Known, std::move(View));
  Views[Target] = std::move(View);
  return Error::success();
}

Error Merger::addForeign(std::unique_ptr<Module> Source) {
  TargetEntry Entry;
  Entry.Name = claimTarget(*Source);
  Entry.Triple = Source->getTargetTriple().str();
  auto For = createTarget(Entry, Whole.getTargetTriple());
  if (!For)
    return For.takeError();
  if (Source->getNamedMetadata(TargetsMetadata))
    return createStringError("its host is '" + Entry.Triple + "', not '" +
                             Whole.getTargetTriple().str() + "'");
  auto Machine = (*For)->createMachine(*Source, {});
  if (!Machine)
    return Machine.takeError();
  // As clang and llc do: the back end would refuse any other layout.
  Source->setDataLayout((*Machine)->createDataLayout());
  return addView(Entry.Name, std::move(Source));
}

/// Outside relocatable CUDA, each file has its own instances of templates and
/// of inline code on the device, which may use that file's variables.
void Merger::keepInstancesApart(Module &Source) const {
  if (AreRelocatable || Source.getModuleFlag(RelocatableFlag))
    return;
  for (const Registration &Each : kernelRegistrations(Source))
    if (const GlobalValue *Known = Whole.getNamedValue(Each.id()->getName());
        Known && !Known->isDeclaration() &&
        isCudaKernel(*cast<Function>(Each.kernels().front())) &&
        !isAddressTaken(*cast<GlobalValue>(Each.id())))
      makeIdPrivate(Each);
  for (GlobalObject &G : Source.global_objects())
    if (const auto *View = Views.find(targetOf(G).str());
        View != Views.end() && G.hasLinkOnceLinkage() && !isEntry(G) &&
        View->second->getNamedValue(unprefixedName(G))) {
      G.setLinkage(GlobalValue::InternalLinkage);
      G.setComdat(nullptr);
    }
}

Error Merger::add(std::unique_ptr<Module> Source) {
  if (isForeign(*Source, Whole.getTargetTriple()))
    return addForeign(std::move(Source));

  Source->setTargetTriple(Whole.getTargetTriple());
  Source->setDataLayout(Whole.getDataLayout());
  if (Error E = checkSeal(*Source))
    return E;
  unseal(*Source);
  if (Error E = raiseLaunches(*Source))
    return E;
  if (Error E = verifyCrossings(*Source))
    return E;
  keepKernelsApart(Whole, *Source, Renamed);
  keepInstancesApart(*Source);

  std::vector<std::pair<std::string, std::unique_ptr<Module>>> Own;
  for (const TargetEntry &Entry : targetsOf(*Source))
    Own.emplace_back(Entry.Name, takeView(*Source, Entry.Name));
  // The linker would drop what nothing refers to yet.
  if (Whole.global_values().empty() && Whole.named_metadata_empty() &&
      Whole.getModuleInlineAsm().empty())
    moveModule(Whole, std::move(*Source));
  else if (Error E = link(Whole, std::move(Source)))
    return E;
  for (auto &[Target, View] : Own)
    if (Error E = addView(Target, std::move(View)))
      return E;
  return Error::success();
}

void Merger::finish() {
  Linkers.clear();
  for (auto &[Target, View] : Views.takeVector())
    putView(Whole, Target, std::move(View));
}

} // namespace het
