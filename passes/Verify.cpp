// het-verify checks that the targets of a module meet only through launches and
// registrations. It changes nothing, and takes sealed and unsealed modules.
//
//   call void @bpf.k(ptr %x)                             ; refused in host code
//   call i32 (...) @het.launch.1(ptr @bpf.k, ptr @k.id, ..., ptr %x)   ; fine
//
// This file checks every reference from one global to another.

#include "passes/Verify.h"
#include "passes/CallGraph.h"
#include "passes/Launch.h"
#include "passes/Steps.h"
#include "passes/TargetMetadata.h"
#include "passes/Targets.h"
#include "passes/Vocabulary.h"

using namespace llvm;

namespace het {
namespace {

constexpr StringLiteral CrossingRemedy =
    "targets meet only through launches: pass data as a launch's arguments, "
    "and give each target its own copy of a function";

std::string describe(const GlobalValue &G) {
  const char *Kind = isa<Function>(G)      ? "function"
                     : isa<GlobalAlias>(G) ? "alias"
                                           : "variable";
  return formatv("{0} '{1}' of {2}", Kind, sourceNameOf(G),
                 describeSide(targetOf(G)));
}

/// Where placed code uses the constant \p G, directly or through others.
const Instruction *findPortableReader(const GlobalValue &G) {
  if (!isa<GlobalVariable>(G))
    return nullptr;
  SetVector<const User *> Users;
  Users.insert(&G);
  for (size_t Index = 0; Index < Users.size(); ++Index) {
    const auto *I = dyn_cast<Instruction>(Users[Index]);
    if (I && I->getFunction()->hasFnAttribute(PortableAttr))
      return I;
    if (!I && !isa<Function>(Users[Index]))
      Users.insert_range(Users[Index]->users());
  }
  return nullptr;
}

class ReferenceChecker {
public:
  ReferenceChecker(Module &M, het::ErrorList &Errors) : M(M), Errors(Errors) {
    for (const TargetEntry &Entry : targetsOf(M))
      Triples[Entry.Name] = Triple(Entry.Triple);
    Triples[""] = M.getTargetTriple();
  }

  void run() {
    for (GlobalValue &G : M.global_values()) {
      checkDefinition(G);
      if (auto *F = dyn_cast<Function>(&G))
        for (Instruction &I : instructions(*F))
          check(I);
    }
  }

private:
  static bool crosses(const GlobalValue &From, const GlobalValue &To) {
    return targetOf(From) != targetOf(To) && !isCommon(To);
  }

  /// An initialiser, an aliasee, or a function's personality and the like.
  void checkDefinition(GlobalValue &G) {
    // Registrations are checked with the launches. Sealing lists device code as
    // used.
    if (Registration::from(&G) || G.getName() == "llvm.compiler.used")
      return;
    forEachGlobalIn(G, [&](GlobalValue &To) {
      if (!crosses(G, To) && (!isCommon(To) || targetOf(G).empty()))
        return;
      if (const Instruction *Reader = findPortableReader(G);
          Reader && targetOf(To).empty() && !isCommon(To))
        return Errors.add(hostSymbolError(*Reader, To));
      const char *Through = isa<GlobalAlias>(G) ? "" : "the initialiser of ";
      Errors.add(errorAt(G,
                         Through + describe(G) + " refers to " + describe(To),
                         CrossingRemedy));
    });
  }

  void check(Instruction &I) {
    const Function &Owner = *I.getFunction();
    std::optional<Launch> AsLaunch = Launch::from(&I);
    for (Use &Operand : I.operands()) {
      if (auto *To = dyn_cast<GlobalValue>(Operand)) {
        bool IsKernel = AsLaunch && targetOf(Owner).empty() &&
                        Operand.getOperandNo() < AsLaunch->kernelCount();
        if (!IsKernel && crosses(Owner, *To))
          reportUse(I, Operand, *To);
        else if (isCommon(*To))
          checkCommon(I, Operand, *cast<Function>(To));
      } else if (auto *Expression = dyn_cast<Constant>(Operand)) {
        forEachGlobalIn(*Expression, [&](GlobalValue &To) {
          if (crosses(Owner, To) || isCommon(To))
            reportUse(I, Operand, To);
        });
      }
    }
  }

  void reportUse(Instruction &I, Use &Operand, GlobalValue &To) {
    const Function &Owner = *I.getFunction();
    if (Owner.hasFnAttribute(PortableAttr) && targetOf(To).empty())
      return Errors.add(hostSymbolError(I, To));
    auto *Call = dyn_cast<CallBase>(&I);
    std::string How = "uses ";
    if (Operand != &To)
      How = "has a constant expression that refers to ";
    else if (Call && Call->isCallee(&Operand))
      How = "makes a direct call to ";
    Errors.add(
        errorAt(I, describe(Owner) + " " + How + describe(To), CrossingRemedy));
  }

  void checkCommon(Instruction &I, Use &Operand, const Function &Common) {
    if (std::optional<Word> W = wordOf(Common)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !Call->isCallee(&Operand) ||
          Call->getFunctionType() != typeOf(*W, I.getContext()) ||
          Common.getFunctionType() != Call->getFunctionType())
        Errors.add(errorAt(I, "'" + Common.getName() + "' is misused",
                           "call it directly, with its documented type"));
      return;
    }
    if (!Common.isTargetIntrinsic())
      return;
    const Function &Owner = *I.getFunction();
    auto BelongsTo = [&](StringRef Side) {
      StringRef Prefix = Triple::getArchTypePrefix(Triples[Side].getArch());
      return Common.getName().starts_with(("llvm." + Prefix + ".").str());
    };
    if (Owner.hasFnAttribute(PortableAttr) && BelongsTo(""))
      Errors.add(errorAt(I,
                         "a kernel cannot use the host's intrinsic '" +
                             Common.getName() + "'",
                         "write it in plain code, which each target vectorises "
                         "in its own way"));
    else if (!BelongsTo(targetOf(Owner)) && !Triples[targetOf(Owner)].empty())
      Errors.add(errorAt(I,
                         describe(Owner) + " calls '" + Common.getName() +
                             "', an intrinsic of another target",
                         "use the portable vocabulary, or move the call into a "
                         "function of that target"));
  }

  Module &M;
  het::ErrorList &Errors;
  StringMap<Triple> Triples;
};

/// Metadata can hold addresses too, and moves with whatever refers to it.
void verifyMetadata(Module &M, StringRef Side, het::ErrorList &Errors) {
  auto Check = [&](GlobalValue &G) {
    if (targetOf(G) != Side)
      Errors.add(createStringError("metadata of " + describeSide(Side) +
                                   " refers to " + describe(G)));
  };
  forEachMetadata(M, Side, [&](Metadata &Each) {
    auto *Wrapped = dyn_cast<ConstantAsMetadata>(&Each);
    if (!Wrapped)
      return;
    if (auto *G = dyn_cast<GlobalValue>(Wrapped->getValue()))
      Check(*G);
    else
      forEachGlobalIn(*Wrapped->getValue(), Check);
  });
}

} // namespace

std::string describeSide(StringRef Target) {
  return Target.empty() ? "the host" : ("target '" + Target + "'").str();
}

Error verifyTargets(const Module &M) {
  std::vector<TargetEntry> Entries = targetsOf(M);
  const NamedMDNode *List = M.getNamedMetadata(TargetsMetadata);
  if (List && List->getNumOperands() != Entries.size())
    return createStringError("an entry of !het.targets is not a name, a triple "
                             "and a data layout");
  het::ErrorList Errors;
  StringSet<> Names;
  for (const TargetEntry &Entry : Entries) {
    Errors.add(createTarget(Entry, M.getTargetTriple()).takeError());
    if (Error E = DataLayout::parse(Entry.DataLayout).takeError())
      Errors.add(createStringError(
          "target '" + Entry.Name +
          "' has a bad data layout: " + toString(std::move(E))));
    if (!Names.insert(Entry.Name).second)
      Errors.add(
          createStringError("!het.targets lists '" + Entry.Name + "' twice"));
  }
  for (const GlobalObject &G : M.global_objects())
    if (attributeOf(G, TargetAttr).isValid() && !Names.contains(targetOf(G)))
      Errors.add(errorAt(G,
                         "'" + sourceNameOf(G) + "' has unknown target '" +
                             targetOf(G) + "'",
                         "list the target in !het.targets"));
  for (const Function &F : M)
    if (StringRef Features =
            F.getFnAttribute("het-target-features").getValueAsString();
        !Features.empty() && any_of(split(Features, ','), [](StringRef Each) {
          return !Each.starts_with('+') && !Each.starts_with('-');
        }))
      Errors.add(errorAt(F, "'" + sourceNameOf(F) + "' has malformed features",
                         "each starts with + or -"));
  return Errors.take();
}

Error verifyCrossings(Module &M) {
  if (Error E = verifyTargets(M))
    return E;
  het::ErrorList Errors;
  ReferenceChecker(M, Errors).run();
  verifyMetadata(M, "", Errors);
  for (const TargetEntry &Entry : targetsOf(M))
    verifyMetadata(M, Entry.Name, Errors);
  verifyPortableCode(M, Errors);
  if (Errors.empty())
    verifyLaunches(M, Errors);
  return Errors.take();
}

} // namespace het
