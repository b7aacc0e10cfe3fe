// Makes optimised code safe to run: checks each access, and lets the executor
// interrupt each loop and call.
//
//   %x = load i32, ptr addrspace(1) %p     %at = ptrtoint %p
//                                          if %at >= State.WindowLimits[2]
//                                            %at = locate(%at, 4) - %window
//                                            if State.Stopped: return
//                                          %x = load i32, (%window + %at)
//
// A vector takes one check. Whatever else could touch the program's memory is
// refused, so safety does not rest on what the optimiser has made.

#include "targets/bpf/translator/Steps.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace het::bpf::translator {
namespace {

using abi::executor::Region;

/// Both take the operands of State::Serve, and save the registers that they
/// use, so that the path that does not call them keeps its own.
struct SlowPaths {
  explicit SlowPaths(Module &M)
      : Ask(create(M, "ask")), Locate(create(M, "locate")) {
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &Ask));
    B.CreateRet(serve(B, B.CreateTrunc(Ask.getArg(1), B.getInt32Ty()),
                      Ask.getArg(2), Ask.getArg(3), Ask.getArg(4)));

    auto NewBlock = [&] {
      return BasicBlock::Create(M.getContext(), "", &Locate);
    };
    B.SetInsertPoint(NewBlock());
    Value *Writes = B.CreateICmpEQ(Locate.getArg(1),
                                   B.getInt64(std::to_underlying(Call::Write)));
    Value *Sizes =
        B.CreateSelect(Writes, fieldAt(B, offsetof(Region, WritableSize)),
                       fieldAt(B, offsetof(Region, Size)));
    for (size_t Index = 0; Index < abi::executor::RecentRegions; ++Index) {
      size_t At = offsetof(State, Recent) + Index * sizeof(Region);
      Value *Offset = B.CreateSub(Locate.getArg(2),
                                  loadWord(B, At + offsetof(Region, Start)));
      Value *Size =
          B.CreateLoad(B.getInt64Ty(), B.CreatePtrAdd(Sizes, B.getInt64(At)));
      BasicBlock *Found = NewBlock(), *Next = NewBlock();
      B.CreateCondBr(B.CreateICmpULE(Locate.getArg(3),
                                     B.CreateBinaryIntrinsic(
                                         Intrinsic::usub_sat, Size, Offset)),
                     Found, Next);
      B.SetInsertPoint(Found);
      B.CreateRet(
          B.CreateAdd(loadWord(B, At + offsetof(Region, Host)), Offset));
      B.SetInsertPoint(Next);
    }
    B.CreateRet(
        call(B, Ask, SmallVector<Value *>(make_pointer_range(Locate.args()))));
  }

  static Function &create(Module &M, StringRef Name) {
    Function &F = createFunction(M, Name, 4);
    F.setCallingConv(CallingConv::PreserveMost);
    return F;
  }
  static Value *call(IRBuilderBase &B, Function &Callee,
                     ArrayRef<Value *> Words) {
    CallInst *Made = B.CreateCall(&Callee, Words);
    Made->setCallingConv(Callee.getCallingConv());
    return Made;
  }

  Function &Ask, &Locate;
};

class Confiner {
public:
  Confiner(Function &F, const SlowPaths &Slow)
      : F(F), Slow(Slow), B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()),
        Weight(1 + F.getInstructionCount() / 256),
        Window(loadWord(B, offsetof(State, WindowHost))) {}

  Error run() {
    std::vector<CheckedLoop> Checked = hoistChecks(F, Window);
    Stop = BasicBlock::Create(F.getContext(), "stop", &F);
    ReturnInst::Create(F.getContext(), B.getInt64(0), Stop);
    addFuel(Checked);
    unroll(F, Checked);
    splitMaskedAccesses();
    // Backwards, so that no split moves much of a block.
    SmallVector<Instruction *> All(make_pointer_range(instructions(F)));
    for (Instruction *I : reverse(All)) {
      if (!I->mayReadOrWriteMemory() ||
          none_of(I->operands(), isProgramPointer))
        continue;
      if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I) ||
          !check(*I))
        return createStringError(
            "the optimiser made an access that cannot be checked");
    }
    for (auto [Access, Before] : Masked)
      Access->insertBefore(Before->getIterator());
    // Falling off the code would be the one way left to escape.
    for (BasicBlock &Block : F)
      if (isa<UnreachableInst>(Block.getTerminator()))
        ReplaceInstWithInst(Block.getTerminator(), BranchInst::Create(Stop));
    return Error::success();
  }

private:
  /// Leaves the builder in a block that runs only if \p Condition holds.
  void rarely(Value *Condition) {
    DebugLoc At = B.getCurrentDebugLocation();
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        Condition, B.GetInsertPoint(), false,
        MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
    B.SetCurrentDebugLocation(At);
  }

  void returnIfStopped() {
    Instruction *Rest = &*B.GetInsertPoint();
    rarely(B.CreateIsNotNull(loadWord(B, offsetof(State, Stopped))));
    B.GetInsertPoint()->setSuccessor(0, Stop);
    B.SetInsertPoint(Rest);
  }

  Value *ask(Function &Path, Call What, Value *First, uint64_t Second) {
    Value *Answer =
        SlowPaths::call(B, Path,
                        {F.getArg(0), B.getInt64(std::to_underlying(What)),
                         First, B.getInt64(Second), slotOf(B)});
    returnIfStopped();
    return Answer;
  }

  /// The fuel is in a register, except across calls.
  void addFuel(ArrayRef<CheckedLoop> Checked) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    FindFunctionBackedges(F, BackEdges);
    // Where fuel is spent, and for how many turns more than one.
    MapVector<Instruction *, Value *> Ticks;
    for (auto [From, To] : BackEdges) {
      const auto *Own = std::ranges::find(Checked, To, &CheckedLoop::Header);
      if (Own != Checked.end())
        Ticks[Own->Entry] = Own->Turns;
      else
        Ticks[&*const_cast<BasicBlock *>(To)->getFirstInsertionPt()] =
            B.getInt64(0);
    }
    SmallVector<Instruction *> Leaving;
    for (Instruction &I : instructions(F))
      if ((isa<ReturnInst>(I) && I.getParent() != Stop) ||
          (isa<CallInst>(I) && !isa<IntrinsicInst>(I)))
        Leaving.push_back(&I);

    AllocaInst *Fuel =
        IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(B.getInt64Ty());
    auto Reload = [&] {
      B.CreateStore(loadWord(B, offsetof(State, Fuel)), Fuel);
    };
    B.SetInsertPoint(cast<Instruction>(Window)->getNextNode());
    Reload();
    if (F.getName() != EntryName)
      Ticks[&*B.GetInsertPoint()] = B.getInt64(0);
    for (auto [I, More] : Ticks) {
      B.SetInsertPoint(I);
      Value *Cost =
          B.CreateMul(B.CreateAdd(More, B.getInt64(1)), B.getInt64(Weight));
      Value *Left = B.CreateSub(B.CreateLoad(B.getInt64Ty(), Fuel), Cost);
      B.CreateStore(Left, Fuel);
      rarely(B.CreateIsNeg(Left));
      ask(Slow.Ask, Call::Poll, Left, 0);
      Reload();
    }
    for (Instruction *I : reverse(Leaving)) {
      B.SetInsertPoint(I);
      B.CreateStore(B.CreateLoad(B.getInt64Ty(), Fuel),
                    fieldAt(B, offsetof(State, Fuel)));
      if (isa<ReturnInst>(I))
        continue;
      B.SetInsertPoint(I->getNextNode());
      returnIfStopped();
      Reload();
    }
    DominatorTree Dominators(F);
    PromoteMemToReg(Fuel, Dominators);
  }

  uint64_t sizeOf(Type *T) const {
    return F.getDataLayout().getTypeStoreSize(T);
  }

  /// A masked access stays one only where all its lanes are in the window.
  void splitMaskedAccesses() {
    for (Instruction *I :
         SmallVector<Instruction *>(make_pointer_range(instructions(F)))) {
      auto *Access = dyn_cast<IntrinsicInst>(I);
      bool Loads = Access && Access->getIntrinsicID() == Intrinsic::masked_load;
      if (!Access ||
          (!Loads && Access->getIntrinsicID() != Intrinsic::masked_store))
        continue;
      SmallVector<Value *> Operands(Access->args());
      Value *&Pointer = Operands[!Loads];
      Type *T = Loads ? Access->getType() : Operands[0]->getType();
      if (!isProgramPointer(Pointer))
        continue;
      B.SetInsertPoint(Access);
      Value *Offset = B.CreatePtrToInt(Pointer, B.getInt64Ty());
      Pointer = inWindow(B, Window, Offset);
      Instruction *ByLanes = nullptr, *Whole = nullptr;
      SplitBlockAndInsertIfThenElse(
          leavesWindow(B, Offset, sizeOf(T)), Access, &ByLanes, &Whole,
          MDBuilder(F.getContext()).createUnlikelyBranchWeights());
      CallInst *Direct = CallInst::Create(
          Intrinsic::getOrInsertDeclaration(
              F.getParent(), Access->getIntrinsicID(), {T, B.getPtrTy()}),
          Operands);
      Masked.emplace_back(Direct, Whole);
      if (Loads) {
        PHINode *Result = PHINode::Create(T, 2, "", Access->getIterator());
        Access->replaceAllUsesWith(Result);
        Result->addIncoming(Access, ByLanes->getParent());
        Result->addIncoming(Direct, Whole->getParent());
      }
      Access->moveBefore(ByLanes->getIterator());
    }
    // With no target, the pass takes every masked access apart.
    FunctionAnalysisManager Analyses;
    Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    Analyses.registerPass([] { return TargetIRAnalysis(); });
    Analyses.registerPass([] { return DominatorTreeAnalysis(); });
    ScalarizeMaskedMemIntrinPass().run(F, Analyses);
  }

  bool check(Instruction &Access) {
    Use &Pointer = Access.getOperandUse(isa<StoreInst>(Access));
    if (!isProgramPointer(Pointer))
      return false;
    uint64_t Size =
        sizeOf(isa<LoadInst>(Access)
                   ? Access.getType()
                   : Access.getOperand(!isa<StoreInst>(Access))->getType());
    B.SetInsertPoint(&Access);
    Value *Offset = B.CreateFreeze(B.CreatePtrToInt(Pointer, B.getInt64Ty()));
    auto Address = [&] {
      return B.CreateSub(Offset,
                         loadWord(B, offsetof(State, MinusWindowStart)));
    };
    BasicBlock *Checked = Access.getParent();
    rarely(leavesWindow(B, Offset, Size));
    Value *Host =
        ask(Slow.Locate, isa<LoadInst>(Access) ? Call::Read : Call::Write,
            Address(), Size);
    Value *Moved = B.CreateSub(Host, Window);
    BasicBlock *Located = B.GetInsertBlock();

    B.SetInsertPoint(&Access);
    PHINode *Final = B.CreatePHI(B.getInt64Ty(), 2);
    Final->addIncoming(Offset, Checked);
    Final->addIncoming(Moved, Located);
    Pointer = inWindow(B, Window, Final);
    Access.dropUnknownNonDebugMetadata();
    if (Access.isAtomic()) {
      rarely(
          B.CreateIsNotNull(B.CreateAnd(B.CreateAdd(Window, Final), Size - 1)));
      ask(Slow.Ask, Call::Misaligned, Address(), Size);
    } else {
      setLoadStoreAlignment(&Access, Align(1));
    }
    return true;
  }

  Function &F;
  const SlowPaths &Slow;
  IRBuilder<> B;
  /// What one turn of a loop costs, since it may be as long as the function.
  const uint64_t Weight;
  Value *const Window;
  BasicBlock *Stop = nullptr;
  /// Accesses that are put before those instructions at the end.
  SmallVector<std::pair<Instruction *, Instruction *>> Masked;
};

} // namespace

Error confine(Module &M) {
  SmallVector<Function *> Lifted;
  for (Function &F : M)
    if (!F.isDeclaration())
      Lifted.push_back(&F);
  SlowPaths Slow(M);
  for (Function *F : Lifted)
    if (Error E = Confiner(*F, Slow).run())
      return E;
  return Error::success();
}

} // namespace het::bpf::translator
