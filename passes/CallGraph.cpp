#include "passes/CallGraph.h"
#include "passes/Form.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace het {

void forEachGlobalIn(const User &U, function_ref<void(GlobalValue &)> Visit) {
  SmallPtrSet<const User *, 8> Seen;
  SmallVector<const User *, 8> Pending{&U};
  while (!Pending.empty())
    for (Value *Operand : Pending.pop_back_val()->operands()) {
      if (auto *G = dyn_cast_or_null<GlobalValue>(Operand))
        Visit(*G);
      else if (auto *C = dyn_cast_or_null<Constant>(Operand))
        if (C->getNumOperands() && Seen.insert(C).second)
          Pending.push_back(C);
    }
}

GlobalSet reachableFrom(ArrayRef<GlobalValue *> Roots,
                        function_ref<bool(const GlobalValue &)> Enter) {
  GlobalSet Found(Roots.begin(), Roots.end());
  auto Add = [&](GlobalValue &G) { Found.insert(&G); };
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    GlobalValue *G = Found[Next];
    if (Enter && !Enter(*G))
      continue;
    forEachGlobalIn(*G, Add);
    if (auto *F = dyn_cast<Function>(G))
      for (Instruction &I : instructions(*F))
        forEachGlobalIn(I, Add);
  }
  return Found;
}

CallBase *inlineCalls(Function &F, function_ref<bool(const Function &)> Wanted,
                      size_t MaxInstructions) {
  // Each site remembers the inlined call that it came from, to find recursion.
  struct Site {
    WeakVH Call;
    size_t Origin;
    Function *Callee = nullptr;
  };
  std::vector<Site> Sites{{nullptr, 0, &F}};
  for (Instruction &I : instructions(F))
    if (isa<CallBase>(I))
      Sites.push_back({&I, 0});
  auto IsRecursive = [&](size_t Index) {
    for (size_t Outer = Index; Outer;)
      if (Sites[Outer = Sites[Outer].Origin].Callee == Sites[Index].Callee)
        return true;
    return false;
  };

  size_t Size = F.getInstructionCount();
  for (size_t Index = 1; Index < Sites.size(); ++Index) {
    auto *Call = cast_or_null<CallBase>(Sites[Index].Call);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isDeclaration() || !Wanted(*Callee))
      continue;
    Sites[Index].Callee = Callee;
    Size += Callee->getInstructionCount();
    InlineFunctionInfo Info;
    if (IsRecursive(Index) || Size > MaxInstructions ||
        !InlineFunction(*Call, Info).isSuccess())
      return Call;
    for (CallBase *Inlined : Info.InlinedCallSites)
      Sites.push_back({Inlined, Index});
  }
  return nullptr;
}

DenseSet<const Function *>
functionsReaching(Module &View,
                  function_ref<bool(const Instruction &)> Wanted) {
  SetVector<const Function *> Found;
  for (const Function &F : View)
    if (any_of(instructions(F), Wanted))
      Found.insert(&F);
  for (size_t Index = 0; Index < Found.size(); ++Index)
    for (const User *U : Found[Index]->users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        Found.insert(Call->getFunction());
  return {Found.begin(), Found.end()};
}

void eraseUnusedGlobals(Module &M) {
  SmallVector<GlobalValue *> Roots;
  for (GlobalValue &G : M.global_values())
    if (!targetOf(G).empty() ||
        (!G.isDeclaration() && !G.isDiscardableIfUnused()))
      Roots.push_back(&G);

  // A comdat stays or goes as a whole.
  GlobalSet Live;
  while (!Roots.empty()) {
    GlobalSet Found =
        reachableFrom(std::exchange(Roots, {}), [&](const GlobalValue &G) {
          return !Live.contains(const_cast<GlobalValue *>(&G));
        });
    Live.insert_range(Found);
    SmallPtrSet<const Comdat *, 16> Groups;
    for (GlobalValue *G : Found)
      Groups.insert(G->getComdat());
    for (GlobalValue &G : M.global_values())
      if (G.hasComdat() && Groups.contains(G.getComdat()) && !Live.contains(&G))
        Roots.push_back(&G);
  }

  SmallVector<GlobalValue *> Dead;
  for (GlobalValue &G : M.global_values())
    if (!Live.contains(&G))
      Dead.push_back(&G);
  for (GlobalValue *G : Dead) {
    if (auto *F = dyn_cast<Function>(G))
      F->dropAllReferences();
    else
      G->dropAllReferences();
  }
  for (GlobalValue *G : Dead) {
    G->removeDeadConstantUsers();
    G->eraseFromParent();
  }
}

} // namespace het
