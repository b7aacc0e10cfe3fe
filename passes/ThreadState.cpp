#include "passes/ThreadState.h"
#include "passes/Cuts.h"
#include "passes/Locals.h"
#include "passes/Vocabulary.h"
#include "passes/Warps.h"
#include "runtime/Abi.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;

namespace het {
namespace {

/// A value that takes more steps than this to recompute is stored instead.
constexpr unsigned MaxRecomputeSteps = 24;
/// The elements of one thread's array are this many apart. A power of two would
/// put them all in one set of the cache.
constexpr uint64_t LocalsPitch = abi::MaxBlockThreads + 16;
constexpr StringLiteral ThreadArrayName = "het.threads";

/// The block's threads are about to share the kernel's one copy of these.
void copyWrittenArguments(Function &Kernel) {
  IRBuilder<> B(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &Arg : Kernel.args()) {
    if (!Arg.hasByValAttr() || Arg.onlyReadsMemory())
      continue;
    Align Alignment = Arg.getParamAlign().valueOrOne();
    auto *Copy = new AllocaInst(Arg.getParamByValType(), 0, nullptr, Alignment,
                                "", Kernel.getEntryBlock().begin());
    Arg.replaceAllUsesWith(Copy);
    B.CreateMemCpy(Copy, Alignment, &Arg, Alignment,
                   *Copy->getAllocationSize(Kernel.getDataLayout()));
    Arg.removeAttr(Attribute::WriteOnly);
    Arg.removeAttr(Attribute::Initializes);
    Arg.addAttr(Attribute::ReadOnly);
  }
}

/// Gives each thread its own copy of each local variable.
void moveLocalsToThreadArrays(Function &Kernel, IRBuilderBase &B,
                              Value *Thread) {
  for (Instruction &I : make_early_inc_range(Kernel.getEntryBlock())) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    if (!Local)
      continue;
    for (User *U : make_early_inc_range(Local->users()))
      if (isa<LifetimeIntrinsic>(U))
        cast<Instruction>(U)->eraseFromParent();
    uint64_t Size = alignTo(*Local->getAllocationSize(Kernel.getDataLayout()),
                            Local->getAlign());
    std::optional<uint64_t> Element = spreadElements(*Local, LocalsPitch);
    GlobalVariable *All = createThreadArray(
        *Kernel.getParent(),
        ArrayType::get(B.getInt8Ty(), Element ? divideCeil(Size * LocalsPitch,
                                                           abi::MaxBlockThreads)
                                              : Size),
        Local->getAlign());
    Local->replaceAllUsesWith(B.CreateInBoundsGEP(
        ArrayType::get(B.getInt8Ty(), Element.value_or(Size)), All, Thread));
    Local->eraseFromParent();
  }
}

using BlockSet = SmallPtrSet<BasicBlock *, 16>;

bool isLiveAtWait(const ThreadState &State, const BlockSet &Live) {
  return any_of(drop_begin(State.Starts),
                [&](BasicBlock *Start) { return Live.contains(Start); });
}

/// Computes an index again wherever it is used, from the thread's indices and
/// from what all threads agree on. That also keeps its stride in view.
class Recomputation {
public:
  Recomputation(const ThreadState &State, const Divergence &Threads)
      : State(State), Threads(Threads) {}

  void run(Instruction &I) {
    Steps.clear();
    Visits = 0;
    if (!isCheap(I) || !plan(I))
      return;
    SmallDenseMap<BasicBlock *, Instruction *> Made;
    for (Use &Each : make_early_inc_range(I.uses())) {
      auto *Reader = cast<Instruction>(Each.getUser());
      auto *Phi = dyn_cast<PHINode>(Reader);
      BasicBlock *Block =
          Phi ? Phi->getIncomingBlock(Each) : Reader->getParent();
      if (Block == I.getParent())
        continue;
      Instruction *&Copy = Made[Block];
      if (!Copy)
        Copy = copyTo(*Block);
      Each.set(Copy);
    }
  }

private:
  bool isCheap(const Instruction &I) const {
    return I.getParent() != State.Prologue && I.getType()->isIntOrPtrTy() &&
           (wordOf(I) || isa<BinaryOperator, CastInst, GetElementPtrInst,
                             ICmpInst, SelectInst, MinMaxIntrinsic>(I)) &&
           isSafeToSpeculativelyExecute(&I);
  }

  bool plan(Instruction &I, unsigned Depth = 0) {
    if (I.getParent() == State.Prologue || Steps.contains(&I))
      return true;
    size_t Before = Steps.size();
    if (isCheap(I) && ++Visits <= 2 * MaxRecomputeSteps &&
        all_of(I.operand_values(),
               [&](Value *Operand) {
                 return !isa<Instruction>(Operand) ||
                        plan(*cast<Instruction>(Operand), Depth + 1);
               }) &&
        Steps.size() < MaxRecomputeSteps)
      return Steps.insert(&I);
    while (Steps.size() > Before)
      Steps.pop_back();
    return Depth && Threads.isUniform(I);
  }

  Instruction *copyTo(BasicBlock &Block) const {
    BasicBlock::iterator Place = Block.getFirstInsertionPt();
    SmallDenseMap<Value *, Value *> Copies;
    Instruction *Copy = nullptr;
    for (Instruction *Step : Steps) {
      Copies[Step] = Copy = Step->clone();
      for (Use &Operand : Copy->operands())
        Operand = Copies.lookup_or(Operand, Operand.get());
      Copy->insertBefore(Place);
    }
    return Copy;
  }

  const ThreadState &State;
  const Divergence &Threads;
  /// Each after its operands.
  SmallSetVector<Instruction *, 16> Steps;
  unsigned Visits = 0;
};

void recomputeIndices(ThreadState &State) {
  Function &Kernel = *State.Prologue->getParent();
  Divergence Threads(Kernel, ArrayRef(State.Starts).drop_front());
  Recomputation Again(State, Threads);
  SmallVector<Instruction *> Old;
  for (BasicBlock *Block : post_order(&Kernel))
    for (Instruction &I : reverse(*Block))
      Old.emplace_back(&I);
  // Readers come first, so that what only they needed is dead by its turn.
  for (Instruction *I : Old) {
    if (isLiveAtWait(State, blocksWhereLive(*I)))
      Again.run(*I);
    if (I->getParent() != State.Prologue && isInstructionTriviallyDead(I))
      I->eraseFromParent();
  }
}

void keepLiveValues(ThreadState &State) {
  Function &Kernel = *State.Prologue->getParent();
  Divergence Threads(Kernel, ArrayRef(State.Starts).drop_front());
  State.Threads = Threads.Threads;
  for (Instruction *I :
       SmallVector<Instruction *>(make_pointer_range(instructions(Kernel)))) {
    BlockSet Live = blocksWhereLive(*I);
    if (I->getParent() == State.Prologue || !isLiveAtWait(State, Live))
      continue;
    KeptValue Kept{DemoteRegToStack(*I), nullptr, I->getParent()};
    if (!Threads.isUniform(*I))
      Kept.Array = createThreadArray(*Kernel.getParent(), I->getType(),
                                     Kept.Slot->getAlign());
    for (auto [Start, Values] : zip(State.Starts, State.Live))
      if (Live.contains(Start))
        Values.push_back(Kept);
  }
}

} // namespace

GlobalVariable *createSharedVariable(Module &M, Type *Held, StringRef Name) {
  auto *Variable =
      new GlobalVariable(M, Held, false, GlobalValue::InternalLinkage,
                         UndefValue::get(Held), Name);
  Variable->setExternallyInitialized(true);
  Variable->addAttribute(SharedAttr);
  return Variable;
}

GlobalVariable *createThreadArray(Module &M, Type *Element, Align Alignment) {
  GlobalVariable *Variable = createSharedVariable(
      M, ArrayType::get(Element, abi::MaxBlockThreads), ThreadArrayName);
  Variable->setAlignment(Alignment);
  return Variable;
}

bool isThreadArray(const Value *V) {
  return isa<GlobalVariable>(V) && V->getName().starts_with(ThreadArrayName);
}

BlockSet blocksWhereLive(Instruction &I) {
  SmallVector<BasicBlock *> Pending;
  for (Use &U : I.uses()) {
    auto *Reader = cast<Instruction>(U.getUser());
    auto *Phi = dyn_cast<PHINode>(Reader);
    Pending.push_back(Phi ? Phi->getIncomingBlock(U) : Reader->getParent());
  }
  BlockSet Live;
  while (!Pending.empty())
    if (BasicBlock *Block = Pending.pop_back_val();
        Block != I.getParent() && Live.insert(Block).second)
      append_range(Pending, predecessors(Block));
  return Live;
}

bool isInSharedMemory(const Value *Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects);
  return all_of(Objects, [](const Value *Object) {
    if (const auto *I = dyn_cast<Instruction>(Object))
      return wordOf(*I) == Word::DynamicShared;
    return isa<GlobalValue>(Object) && isShared(*cast<GlobalValue>(Object));
  });
}

ThreadState::ThreadState(Function &Kernel, bool AtWarps) {
  EliminateUnreachableBlocks(Kernel);
  copyWrittenArguments(Kernel);
  if (AtWarps)
    expandWarpOperations(Kernel, true);
  else
    expandBarrierCounts(Kernel);
  BasicBlock &Entry = Kernel.getEntryBlock();
  Prologue = Entry.splitBasicBlock(Entry.begin(), "prologue");
  Starts.push_back(Prologue->splitBasicBlock(Prologue->begin(), "start"));
  for (Instruction &I : make_early_inc_range(*Starts.front()))
    if (isa<AllocaInst>(I) && isa<Constant>(I.getOperand(0)))
      I.moveBefore(Entry.getTerminator()->getIterator());

  Cuts Waits(Kernel, AtWarps);
  BarrierCount = Waits.Barriers.size();
  Live.resize(1 + BarrierCount + Waits.WarpSyncs.size());
  if (Live.size() == 1)
    return;

  IRBuilder<> B(Prologue->getTerminator());
  B.SetCurrentDebugLocation({});
  Thread = emitThreadNumber(B);
  moveLocalsToThreadArrays(Kernel, B, Thread);
  for (Instruction *Wait :
       concat<Instruction *>(Waits.Barriers, Waits.WarpSyncs)) {
    Starts.push_back(Wait->getParent()->splitBasicBlock(Wait, "resume"));
    Wait->eraseFromParent();
  }
  recomputeIndices(*this);
  keepLiveValues(*this);
}

} // namespace het
