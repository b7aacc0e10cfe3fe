// The check of barriers under -fsanitize=undefined. A thread that has returned
// holds up no barrier, so it tells three mistakes from an early return:
//
//   if (t < 16) barrier(); else barrier();    threads wait at different ones
//   if (t < 16) { barrier(); }                some jump over it
//   for (..) { if (x) break; barrier(); }     one statement runs both before a
//   out[t] = 0;                               barrier and after it
//
// Shared memory has the number of the user's line at which each thread waits,
// and counts the block's barriers. The last two mistakes lie in the "tail", the
// code that stands after all from which a barrier can be reached: a place there
// notes that count, and all threads must find the same. It runs before any
// optimisation, while blocks are in the source's order.

#include "passes/CheckBarriers.h"
#include "passes/CallGraph.h"
#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/Kernel.h"
#include "passes/Portable.h"
#include "passes/ThreadState.h"
#include "passes/Vocabulary.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace het {
namespace {

bool isBarrier(const Instruction &I) {
  return wordOf(I) == Word::Barrier || wordOf(I) == Word::BarrierCount;
}

/// Whether \p I is part of a statement, rather than of leaving a scope.
bool isUsersEffect(const Instruction &I) {
  if (!usersLocationOf(I) || !I.mayWriteToMemory() || isa<LifetimeIntrinsic>(I))
    return false;
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(Store->getPointerOperand());
  const auto *Call = dyn_cast<CallInst>(&I);
  return !Call || !StringRef(demangle(Call->getCalledOperand()->getName()))
                       .contains("::~");
}

class BarrierChecker {
public:
  explicit BarrierChecker(Module &View)
      : View(View), B(View.getContext()),
        Waiting(functionsReaching(View, isBarrier)) {}

  void run() {
    if (Waiting.empty())
      return;
    // All places are found before any is changed.
    for (Function &F : View)
      if (Waiting.contains(&F))
        survey(F);
    Type *Word = B.getInt64Ty();
    Own = createSharedVariable(View, ArrayType::get(Word, abi::MaxBlockThreads),
                               "het.sites");
    Site = createSharedVariable(View, Word, "het.barrier");
    Count = createSharedVariable(View, Word, "het.barriers");
    Seen = createSharedVariable(View, ArrayType::get(Word, Effects.size() + 1),
                                "het.tails");
    defineFailure();
    for (auto [From, To] : Skips)
      noteCount(*SplitBlockPredecessors(To, From, "")->getTerminator(),
                SkipSlot);
    for (auto [Number, Call] : enumerate(Sites))
      noteSite(*Call, Number + 1);
    for (Instruction *Barrier : Barriers)
      checkMeeting(*Barrier);
    for (auto [Number, Effect] : enumerate(Effects))
      noteCount(*Effect, Number + 1);
    for (Function &F : View)
      if (isKernel(F) && Waiting.contains(&F))
        frame(F);
  }

private:
  static constexpr unsigned SkipSlot = 0;

  bool mayWait(const Instruction &I) const {
    const auto *Call = dyn_cast<CallInst>(&I);
    return Call && (isBarrier(I) || Call->isIndirectCall() ||
                    Waiting.contains(Call->getCalledFunction()));
  }

  /// The blocks from whose start a barrier can be reached.
  SmallSetVector<const BasicBlock *, 16> headOf(const Function &F) const {
    SmallSetVector<const BasicBlock *, 16> Head;
    for (const Instruction &I : instructions(F))
      if (mayWait(I))
        Head.insert(I.getParent());
    for (size_t Next = 0; Next < Head.size(); ++Next)
      Head.insert_range(predecessors(Head[Next]));
    return Head;
  }

  /// Whether no barrier can follow \p F's return.
  bool isLast(const Function &F) {
    // It is false meanwhile, and so for recursion.
    if (auto [Known, IsNew] = Last.try_emplace(&F, isKernel(F));
        !IsNew || Known->second)
      return Known->second;
    auto EndsCaller = [&](const User *Each) {
      const auto &Call = *cast<Instruction>(Each);
      auto Head = headOf(*Call.getFunction());
      return none_of(make_range(++Call.getIterator(), Call.getParent()->end()),
                     [&](const Instruction &I) { return mayWait(I); }) &&
             none_of(successors(Call.getParent()),
                     [&](const BasicBlock *To) { return Head.contains(To); }) &&
             isLast(*Call.getFunction());
    };
    bool Is = F.hasLocalLinkage() && !F.hasAddressTaken() &&
              all_of(F.users(), EndsCaller);
    return Last[&F] = Is;
  }

  void survey(Function &F) {
    for (Instruction &I : instructions(F)) {
      if (isBarrier(I))
        Barriers.push_back(&I);
      if (mayWait(I) && usersLocationOf(I))
        Sites.push_back(&I);
    }
    if (!isLast(F))
      return;
    auto Head = headOf(F);
    for (BasicBlock &Block : reverse(F)) {
      if (Head.contains(&Block))
        break;
      if (auto Found = find_if(Block, isUsersEffect); Found != Block.end())
        Effects.push_back(&*Found);
      for (BasicBlock *From :
           SmallSetVector<BasicBlock *, 4>(from_range, predecessors(&Block)))
        if (usersLocationOf(*From->getTerminator()) &&
            any_of(successors(From),
                   [&](BasicBlock *Other) { return Head.contains(Other); }))
          Skips.emplace_back(From, &Block);
    }
  }

  /// It takes the number of a site.
  void defineFailure() {
    Failure = Function::Create(
        FunctionType::get(B.getVoidTy(), {B.getInt32Ty()}, false),
        GlobalValue::InternalLinkage, "het.barrier_failure", View);
    Failure->addFnAttr(PortableAttr);
    Failure->addFnAttr(Attribute::Cold);
    auto Case = [&](const std::string &Line) {
      IRBuilder<> Fail(BasicBlock::Create(B.getContext(), "", Failure));
      emitFailure(Fail, "undefined behaviour (a barrier that not all threads "
                        "reach)" +
                            (Line.empty() ? "" : " at " + Line));
      return Fail.CreateUnreachable()->getParent();
    };
    IRBuilder<> Entry(BasicBlock::Create(B.getContext(), "", Failure));
    SwitchInst *Switch = Entry.CreateSwitch(Failure->getArg(0), Case(""));
    for (auto [Number, Call] : enumerate(Sites))
      Switch->addCase(B.getInt32(Number + 1), Case(sourceLineOf(*Call)));
  }

  Value *load(Value *From) { return B.CreateLoad(B.getInt64Ty(), From); }
  Value *own() { return B.CreateGEP(B.getInt64Ty(), Own, emitThreadNumber(B)); }
  Value *slot(unsigned Number) {
    return B.CreateConstGEP1_32(B.getInt64Ty(), Seen, Number);
  }

  void failIf(Value *Wrong) {
    IRBuilder<> Then(
        SplitBlockAndInsertIfThen(Wrong, B.GetInsertPoint(), true));
    Then.SetCurrentDebugLocation(B.getCurrentDebugLocation());
    Then.CreateCall(Failure,
                    Then.CreateTrunc(Then.CreateLoad(B.getInt64Ty(), Site),
                                     B.getInt32Ty()));
    B.SetInsertPoint(&*B.GetInsertPoint());
  }

  /// The number goes in the low half, and a hash of the callers' in the high.
  void noteSite(Instruction &Call, uint32_t Number) {
    B.SetInsertPoint(&Call);
    // Another file's kernel has not set it.
    Value *Outer =
        Call.getFunction()->hasLocalLinkage() ? load(own()) : B.getInt64(0);
    Value *Hash = B.CreateMul(B.CreateXor(Outer, B.CreateLShr(Outer, 31)),
                              B.getInt64(uint64_t{0x9e3779b1} << 32));
    B.CreateStore(B.CreateOr(Hash, Number), own());
    B.SetInsertPoint(Call.getNextNode());
    B.CreateStore(Outer, own());
  }

  void checkMeeting(Instruction &Barrier) {
    B.SetInsertPoint(&Barrier);
    Value *Mine = load(own()), *Before = load(Count);
    B.CreateStore(Mine, Site);
    callWord(B, Word::Barrier, {});
    B.CreateStore(B.CreateAdd(Before, B.getInt64(1)), Count);
    failIf(B.CreateICmpNE(load(Site), Mine));
  }

  void checkCount(unsigned Slot) {
    Value *Noted = load(slot(Slot));
    failIf(B.CreateAnd(B.CreateIsNotNull(Noted),
                       B.CreateICmpNE(Noted, load(Count))));
  }

  void noteCount(Instruction &At, unsigned Slot) {
    B.SetInsertPoint(&At);
    checkCount(Slot);
    B.CreateStore(load(Count), slot(Slot));
  }

  void frame(Function &Kernel) {
    for (BasicBlock *Block : to_vector(make_pointer_range(Kernel)))
      if (isa<ReturnInst>(Block->getTerminator())) {
        B.SetInsertPoint(Block->getTerminator());
        checkCount(SkipSlot);
      }
    Instruction *Start = &*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    B.SetInsertPoint(Start);
    B.CreateStore(B.getInt64(0), own());
    B.CreateStore(B.getInt64(1), Count);
    B.CreateMemSet(Seen, B.getInt8(0), 8 * (Effects.size() + 1), Align(8));
    callWord(B, Word::Barrier, {});
  }

  Module &View;
  IRBuilder<> B;
  const DenseSet<const Function *> Waiting;
  SmallVector<Instruction *> Barriers, Sites, Effects;
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> Skips;
  DenseMap<const Function *, bool> Last;
  /// Each thread's site, the block's, its count, and the counts in tails.
  GlobalVariable *Own = nullptr, *Site = nullptr, *Count = nullptr,
                 *Seen = nullptr;
  Function *Failure = nullptr;
};

} // namespace

void checkBarriers(Module &View) { BarrierChecker(View).run(); }

} // namespace het
