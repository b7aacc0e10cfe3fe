// read_csv("x.csv") opens its file with __het_storage_named. Where a function
// does that in a loop or more than once, its reads get one descriptor:
//
//   for (...) { d = named(s); ... }
//
// becomes
//
//   slot = null; for (...) { d = share(s, &slot); ... } unshare(&slot)
//
// with the unshare on every way out, unwinding too. The first read still does
// the opening, so a loop that never runs opens nothing, and errors stay where
// they were. Another process may replace the file, so share checks for that.

#include "passes/Steps.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

using namespace llvm;

namespace het {
namespace {

using Opens = SmallVector<CallInst *, 2>;

bool repeats(const Opens &Calls) {
  SmallVector<BasicBlock *> Next(successors(Calls.front()->getParent()));
  return Calls.size() > 1 ||
         (!Next.empty() && isPotentiallyReachableFromMany(
                               Next, Calls.front()->getParent(), nullptr));
}

void share(Function &F, const MapVector<Value *, Opens> &ByName) {
  Module &M = *F.getParent();
  IRBuilder<> B(&F.getEntryBlock().front());
  auto Declare = [&](StringRef Name, Type *Result, auto... Parameters) {
    return M.getOrInsertFunction(
        Name,
        AttributeList::get(M.getContext(), AttributeList::FunctionIndex,
                           {Attribute::NoUnwind}),
        Result, Parameters...);
  };
  SmallVector<Value *> Slots;
  for (const auto &[Name, Calls] : ByName) {
    if (!repeats(Calls))
      continue;
    B.SetInsertPoint(&F.getEntryBlock().front());
    Value *Slot = Slots.emplace_back(B.CreateAlloca(B.getPtrTy()));
    B.CreateStore(ConstantPointerNull::get(B.getPtrTy()), Slot);
    OptimizationRemarkEmitter(&F).emit([&] {
      return OptimizationRemark("het-share-files", "Shared", Calls.front())
             << "the file is opened once for all its reads in this function, "
                "and closed on every path";
    });
    for (CallInst *Call : Calls) {
      B.SetInsertPoint(Call);
      Call->replaceAllUsesWith(
          B.CreateCall(Declare("__het_storage_share", B.getInt64Ty(),
                               B.getPtrTy(), B.getPtrTy()),
                       {Call->getArgOperand(0), Slot}));
      Call->eraseFromParent();
    }
  }
  if (Slots.empty())
    return;
  EscapeEnumerator Exits(F, "het.unshare");
  while (IRBuilder<> *AtExit = Exits.Next())
    for (Value *Slot : Slots)
      AtExit->CreateCall(
          Declare("__het_storage_unshare", B.getVoidTy(), B.getPtrTy()), Slot);
}

} // namespace

void shareFiles(Module &M, const CodeOptions &Options) {
  // C's read_csv finds its kernels there.
  if (constexpr StringLiteral Name = "__het_library_dir";
      M.getFunction("het_read_csv") && !M.getNamedValue(Name)) {
    Constant *Text =
        ConstantDataArray::getString(M.getContext(), Options.LibraryDir);
    M.insertGlobalVariable(new GlobalVariable(
        Text->getType(), true, GlobalValue::WeakAnyLinkage, Text, Name));
  }
  Function *Named = M.getFunction("__het_storage_named");
  if (!Named || !Options.optimizesAcrossBoundary())
    return;
  MapVector<Function *, MapVector<Value *, Opens>> All;
  for (User *Each : Named->users())
    if (auto *Call = dyn_cast<CallInst>(Each);
        Call && Call->getCalledFunction() == Named && Call->arg_size() == 1 &&
        Call->getType()->isIntegerTy(64) &&
        Call->getArgOperand(0)->getType()->isPointerTy()) {
      // The names that are not constants have one slot, since share compares
      // them.
      Value *Name = Call->getArgOperand(0);
      All[Call->getFunction()][isa<Constant>(Name) ? Name : nullptr].push_back(
          Call);
    }
  for (auto &[F, ByName] : All)
    if (!F->callsFunctionThatReturnsTwice())
      share(*F, ByName);
}

} // namespace het
