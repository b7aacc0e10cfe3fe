#include "passes/sequence/HostPaths.h"
#include "passes/boundary/Launchers.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"

using namespace llvm;

namespace het {
namespace {

/// A longer copy would hold up a launch.
constexpr uint64_t MaxQuietBytes = 4096;
constexpr unsigned MaxComparedDepth = 8;

SmallVector<Instruction *> walk(SmallVector<Instruction *> Starts,
                                InstructionTest Passes) {
  SmallSetVector<Instruction *, 8> Stops;
  SmallPtrSet<BasicBlock *, 16> Seen;
  for (size_t Next = 0; Next < Starts.size(); ++Next) {
    Instruction *At = Starts[Next];
    while (!At->isTerminator() && Passes(*At))
      At = At->getNextNode();
    if (isa<UnreachableInst>(At))
      continue;
    if (!At->isTerminator() || !At->getNumSuccessors() || !Passes(*At)) {
      Stops.insert(At);
      continue;
    }
    // An invoke's first successor is where it returns to.
    for (unsigned Index : seq(isa<InvokeInst>(At) ? 1 : At->getNumSuccessors()))
      if (Seen.insert(At->getSuccessor(Index)).second)
        Starts.push_back(&*At->getSuccessor(Index)->getFirstNonPHIIt());
  }
  return to_vector_of<Instruction *>(Stops);
}

/// Whether nothing but this thread's own loads and stores can reach \p Place.
bool staysPrivate(const Value &Place) {
  return all_of(Place.uses(), [](const Use &U) {
    const User *By = U.getUser();
    if (isa<GEPOperator>(By))
      return staysPrivate(*By);
    if (isa<StoreInst>(By))
      return U.getOperandNo() == StoreInst::getPointerOperandIndex();
    const auto *Call = dyn_cast<CallBase>(By);
    return isa<LoadInst, MemIntrinsic, LifetimeIntrinsic>(By) ||
           (Call && Call->isArgOperand(&U) &&
            (Call->isByValArgument(U.getOperandNo()) || receivesAllocation(U) ||
             libraryCallOf(*Call) == "__cudaPopCallConfiguration"));
  });
}

bool seemSame(const Value *A, const Value *B, ArrayRef<const Value *> Changed,
              unsigned Depth) {
  if (A == B)
    return true;
  const auto *X = dyn_cast<Instruction>(A), *Y = dyn_cast<Instruction>(B);
  if (!X || !Y || !Depth || isa<PHINode, AllocaInst>(X) ||
      !X->isSameOperationAs(Y, Instruction::CompareIgnoringAlignment))
    return false;
  // An accessor has only its object to go by, or also an index.
  if (const auto *Call = dyn_cast<CallBase>(X);
      Call && !Call->doesNotAccessMemory() &&
      (!Call->getCalledFunction() ||
       !Quiet({.Loop = true, .Write = true})(const_cast<CallBase &>(*Call))))
    return false;
  if (const auto *Load = dyn_cast<LoadInst>(X);
      Load && any_of(Changed, [&](const Value *Address) {
        return seemSame(Address, Load->getPointerOperand(), {}, Depth - 1);
      }))
    return false;
  return all_of(zip(X->operand_values(), Y->operand_values()), [&](auto Pair) {
    auto [Mine, Theirs] = Pair;
    return isa<BasicBlock>(Mine) || seemSame(Mine, Theirs, Changed, Depth - 1);
  });
}

} // namespace

SmallVector<Instruction *> stopsAfter(Instruction &From,
                                      InstructionTest Passes) {
  auto *Invoke = dyn_cast<InvokeInst>(&From);
  return walk({Invoke ? &*Invoke->getNormalDest()->getFirstNonPHIIt()
                      : From.getNextNode()},
              Passes);
}

SmallVector<Instruction *> stopsIn(Function &F, InstructionTest Passes) {
  return walk({&F.getEntryBlock().front()}, Passes);
}

bool Quiet::closesLoop(const Instruction &I) {
  auto [Entry, IsNew] = Latches.try_emplace(I.getFunction());
  if (IsNew) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Edges;
    FindFunctionBackedges(*I.getFunction(), Edges);
    Entry->second.insert_range(make_first_range(Edges));
  }
  return Entry->second.contains(I.getParent());
}

bool Quiet::allows(const Value *Address, bool Writes) const {
  if (!(Writes ? Forbidden.Write : Forbidden.Read))
    return true;
  const Value *Object = getUnderlyingObject(Address);
  if (const auto *Variable = dyn_cast<GlobalVariable>(Object))
    return Variable->isConstant();
  return isa<AllocaInst>(Object) && staysPrivate(*Object);
}

bool Quiet::allowsArguments(const CallBase &Call) const {
  return all_of(Call.args(), [&](const Use &Each) {
    return !Call.isByValArgument(Each.getOperandNo()) || allows(Each, false);
  });
}

bool Quiet::allowsCall(CallBase &Call) {
  if (auto *Fill = dyn_cast<MemIntrinsic>(&Call)) {
    auto *Copy = dyn_cast<MemTransferInst>(Fill);
    auto *Bytes = dyn_cast<ConstantInt>(Fill->getLength());
    return (!Forbidden.Loop ||
            (Bytes && Bytes->getLimitedValue() <= MaxQuietBytes)) &&
           allows(Fill->getDest(), true) &&
           (!Copy || allows(Copy->getSource(), false));
  }
  // Another variable may take its place on the stack.
  if (Call.isLifetimeStartOrEnd())
    return allows(Call.getArgOperand(0), true);
  if (isAssumeLikeIntrinsic(&Call))
    return true;
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Call.isMustTailCall() || !allowsArguments(Call))
    return false;
  if (Callee->isDeclaration())
    return StringSwitch<bool>(Callee->getName())
        .Cases({"__cudaPushCallConfiguration", "__cudaPopCallConfiguration",
                "__het_cuda_queue", "__het_cuda_launched", "__het_cuda_order",
                "__het_cuda_writes", "het_device_retain", "het_event_retain",
                "het_event_release"},
               true)
        .Cases({"cudaGetLastError", "cudaPeekAtLastError"}, !Forbidden.Read)
        .Default(Call.doesNotAccessMemory() && Call.doesNotThrow() &&
                 Call.willReturn());
  // False for now, which refuses recursion.
  if (!Callees.try_emplace(Callee, false).second || Callee->isInterposable())
    return Callees[Callee];
  bool Returns = all_of(stopsIn(*Callee, *this), IsaPred<ReturnInst>);
  return Callees[Callee] = Returns;
}

bool Quiet::operator()(Instruction &I) {
  if (I.isVolatile() || I.isAtomic() ||
      (I.isTerminator() && Forbidden.Loop && closesLoop(I)))
    return false;
  if (auto *Call = dyn_cast<CallBase>(&I))
    return allowsCall(*Call);
  if (const Value *Address = getLoadStorePointerOperand(&I))
    return allows(Address, isa<StoreInst>(I));
  return !I.mayReadOrWriteMemory();
}

bool isDeviceWait(const Value &V) {
  return is_contained({"cudaDeviceSynchronize", "cudaThreadSynchronize"},
                      libraryCallOf(V));
}

bool isWait(const Value &V) {
  return isDeviceWait(V) || libraryCallOf(V) == "cudaStreamSynchronize";
}

bool isTransfer(const Value &V) {
  return is_contained({"cudaMemcpy", "cudaMemset"}, libraryCallOf(V));
}

bool isInCycle(Instruction &I) {
  BasicBlock *Own = I.getParent();
  return any_of(depth_first(Own), [&](BasicBlock *Later) {
    return is_contained(successors(Later), Own);
  });
}

Value *streamOf(const Launch &Each) {
  return libraryCallOf(*Each.device()) == "__het_cuda_queue"
             ? cast<CallBase>(Each.device())->getArgOperand(0)
             : nullptr;
}

bool seemSame(const Value *A, const Value *B, ArrayRef<const Value *> Changed) {
  return seemSame(A, B, Changed, MaxComparedDepth);
}

AllocaInst *makeLocal(IRBuilderBase &B, Type *Contents) {
  IRBuilderBase::InsertPointGuard Guard(B);
  B.SetInsertPointPastAllocas(B.GetInsertBlock()->getParent());
  return B.CreateAlloca(Contents);
}

MapVector<Function *, SmallVector<Launch>>
launchesByFunction(Module &M, const CodeOptions &Options) {
  SmallPtrSet<Function *, 16> Launching;
  for (const Launch &Each : Launch::all(M))
    Launching.insert(Each.call().getFunction());
  if (Launching.empty())
    return {};
  GlobalSet Live = liveGlobals(M, Options);
  MapVector<Function *, SmallVector<Launch>> Found;
  for (Function &F : M)
    if (Launching.contains(&F) && Live.contains(&F) && !F.hasOptNone() &&
        !F.isDeclarationForLinker() && !F.isPresplitCoroutine())
      for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
        for (Instruction &I : *Block)
          if (std::optional<Launch> Each = Launch::from(&I))
            Found[&F].push_back(*Each);
  return Found;
}

} // namespace het
