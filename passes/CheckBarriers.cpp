// The check of barriers under -fsanitize=undefined. A thread that has returned
// holds up no barrier, so it tells three mistakes from an early return:
//
//   if (t < 16) barrier(); else barrier();    threads wait at different ones
//   if (t < 16) { barrier(); }                some skip to where the others go
//   for (..) { if (x) break; barrier(); }     one statement runs both before a
//   out[t] = 0;                               barrier and after it
//
// Shared memory has the number of the user's line at which each thread waits,
// and counts the block's barriers. The last two mistakes lie in a "tail", from
// which no barrier can be reached: a place there notes that count, and all
// threads must find the same. It runs before any optimisation, which would
// merge the tail of an early return with the others.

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

/// Post-dominance, but for the ways that end in a failure.
bool isOnEveryWayOut(const BasicBlock &Join, const BasicBlock &From) {
  if (isa<UnreachableInst>(Join.getTerminator()))
    return false;
  df_iterator_default_set<const BasicBlock *> Visited;
  Visited.insert(&Join);
  return none_of(depth_first_ext(&From, Visited), [](const BasicBlock *Block) {
    return isa<ReturnInst>(Block->getTerminator());
  });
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
    Type *Word = B.getInt32Ty();
    Own = createSharedVariable(View, ArrayType::get(Word, abi::MaxBlockThreads),
                               "het.sites");
    Site = createSharedVariable(View, Word, "het.barrier");
    Count = createSharedVariable(View, Word, "het.barriers");
    Seen = createSharedVariable(View, ArrayType::get(Word, Effects.size() + 1),
                                "het.tails");
    defineFailure();
    for (auto [Number, Call] : enumerate(Sites)) {
      B.SetInsertPoint(Call);
      B.CreateStore(B.getInt32(Number + 1), own());
    }
    for (Instruction *Barrier : Barriers)
      checkMeeting(*Barrier);
    for (auto [Branch, Way] : Skips) {
      Instruction *Edge =
          SplitEdge(Branch->getParent(), Branch->getSuccessor(Way))
              ->getTerminator();
      noteCount(*Edge, SkipSlot);
    }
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
  bool isLast(const Function &F, unsigned Depth = 0) const {
    constexpr unsigned MaxDepth = 16;
    if (isKernel(F))
      return true;
    if (Depth > MaxDepth || !F.hasLocalLinkage() || !F.hasOneUse() ||
        F.hasAddressTaken())
      return false;
    const auto &Call = *cast<Instruction>(F.user_back());
    auto Head = headOf(*Call.getFunction());
    return none_of(make_range(++Call.getIterator(), Call.getParent()->end()),
                   [&](const Instruction &I) { return mayWait(I); }) &&
           none_of(successors(Call.getParent()),
                   [&](const BasicBlock *To) { return Head.contains(To); }) &&
           isLast(*Call.getFunction(), Depth + 1);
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
    for (BasicBlock &Block : F) {
      auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
      if (!Head.contains(&Block)) {
        if (auto Found = find_if(Block, isUsersEffect); Found != Block.end())
          Effects.push_back(&*Found);
      } else if (Branch && Branch->isConditional() &&
                 usersLocationOf(*Branch)) {
        for (unsigned Way : {0, 1})
          if (BasicBlock *To = Branch->getSuccessor(Way);
              !Head.contains(To) &&
              Head.contains(Branch->getSuccessor(1 - Way)) &&
              isOnEveryWayOut(*To, Block))
            Skips.emplace_back(Branch, Way);
      }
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

  Value *load(Value *From) { return B.CreateLoad(B.getInt32Ty(), From); }
  Value *own() { return B.CreateGEP(B.getInt32Ty(), Own, emitThreadNumber(B)); }
  Value *slot(unsigned Number) {
    return B.CreateConstGEP1_32(B.getInt32Ty(), Seen, Number);
  }

  void failIf(Value *Wrong) {
    IRBuilder<> Then(
        SplitBlockAndInsertIfThen(Wrong, B.GetInsertPoint(), true));
    Then.SetCurrentDebugLocation(B.getCurrentDebugLocation());
    Then.CreateCall(Failure, Then.CreateLoad(B.getInt32Ty(), Site));
    B.SetInsertPoint(&*B.GetInsertPoint());
  }

  void checkMeeting(Instruction &Barrier) {
    B.SetInsertPoint(&Barrier);
    Value *Mine = load(own()), *Before = load(Count);
    B.CreateStore(Mine, Site);
    callWord(B, Word::Barrier, {});
    B.CreateStore(B.CreateAdd(Before, B.getInt32(1)), Count);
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
    B.CreateStore(B.getInt32(0), own());
    B.CreateStore(B.getInt32(1), Count);
    B.CreateMemSet(Seen, B.getInt8(0), 4 * (Effects.size() + 1), Align(4));
    callWord(B, Word::Barrier, {});
  }

  Module &View;
  IRBuilder<> B;
  const DenseSet<const Function *> Waiting;
  SmallVector<Instruction *> Barriers, Sites, Effects;
  SmallVector<std::pair<BranchInst *, unsigned>> Skips;
  /// Each thread's site, the block's, its count, and the counts in tails.
  GlobalVariable *Own = nullptr, *Site = nullptr, *Count = nullptr,
                 *Seen = nullptr;
  Function *Failure = nullptr;
};

} // namespace

void checkBarriers(Module &View) { BarrierChecker(View).run(); }

} // namespace het
