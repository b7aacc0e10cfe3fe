// Turns the offset of each access into a pointer into the heap's map, or fails
// the launch if it is outside.
//
//   load i32, %offset                 %p = asm goto "if %offset > %limit
//   load i32, (%offset + 4)                            goto %fail
//                                                    %offset += %heap"
//                                     load i32, %p
//                                     load i32, (%p + 4)
//
// The check is also the verifier's proof. It is assembly so that the register
// that is compared is the one that is added. It serves an array and an arena
// alike.

#include "passes/Diagnostic.h"
#include "targets/bpf/compile/Program.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Fit.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace het::bpf {
namespace {

/// Each takes a register for as long as it is used.
constexpr size_t MaxOpenGroups = 32;

/// An access, at Start + Index + Distance of its group.
struct Member {
  Instruction *Access;
  /// Null, or an address in a table whose index Linux knows to be small.
  GetElementPtrInst *Indexed = nullptr;
  /// The most bytes past its start that it touches.
  uint64_t Reach = 0;
  uint64_t Distance = 0;

  explicit Member(Instruction &Access);
  Value *start() const {
    return Indexed ? Indexed->getPointerOperand() : addressOf(*Access)->get();
  }
};

/// The largest that \p V can be, by a reasoning that the verifier shares.
uint64_t plainBoundOf(Value *V) {
  using namespace PatternMatch;
  Value *Inner = nullptr;
  uint64_t Constant = 0;
  unsigned Bits = V->getType()->getIntegerBitWidth();
  if (match(V, m_ZExt(m_Value(Inner))))
    return plainBoundOf(Inner);
  if (match(V, m_And(m_Value(), m_ConstantInt(Constant))))
    return Constant;
  if (match(V, m_LShr(m_Value(), m_ConstantInt(Constant))) && Constant < Bits)
    return maxUIntN(Bits) >> Constant;
  return maxUIntN(Bits);
}

Member::Member(Instruction &Access)
    : Access(&Access),
      Reach(Access.getDataLayout().getTypeStoreSize(accessedTypeOf(Access))) {
  auto *Step = dyn_cast<GetElementPtrInst>(addressOf(Access)->get());
  if (!Step || Access.isAtomic() || Step->getNumIndices() != 1 ||
      Step->hasAllConstantIndices() ||
      !Step->getOperand(1)->getType()->isIntegerTy(64))
    return;
  uint64_t Most = SaturatingMultiplyAdd<uint64_t>(
      plainBoundOf(Step->getOperand(1)),
      Access.getDataLayout().getTypeAllocSize(Step->getSourceElementType()),
      Reach);
  if (Most <= abi::bpf::CheckedBytes) {
    Indexed = Step;
    Reach = Most;
  }
}

/// Accesses that share the check of the first, which dominates them.
struct Group {
  const SCEV *Start;
  SmallVector<Member> Accesses;
};

/// The distance from \p G's start at which \p New can join it.
std::optional<uint64_t> distanceIn(const Group &G, const Member &New,
                                   ScalarEvolution &Evolution) {
  // Linux wants proof that an atomic is aligned, so each has its own check.
  if (New.Access->isAtomic())
    return std::nullopt;
  std::optional<APInt> Distance = Evolution.computeConstantDifference(
      Evolution.getSCEV(New.start()), G.Start);
  if (!Distance || Distance->ugt(abi::bpf::CheckedBytes - New.Reach))
    return std::nullopt;
  return Distance->getZExtValue();
}

std::vector<Group> groupAccesses(Function &F) {
  TargetLibraryInfoImpl NoLibrary(F.getParent()->getTargetTriple());
  TargetLibraryInfo Library(NoLibrary);
  AssumptionCache Assumptions(F);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  ScalarEvolution Evolution(F, Library, Assumptions, Dominators, Loops);

  std::vector<Group> Groups;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    for (Instruction &I : *Block) {
      Use *Address = addressOf(I);
      if (!Address || getUnderlyingObject(*Address, 1) == F.getArg(0))
        continue;
      Member New(I);
      auto Join = [&](Group &G) {
        const BasicBlock *Checked = G.Accesses.front().Access->getParent();
        if (!Dominators.dominates(Checked, Block) ||
            Loops.getLoopFor(Checked) != Loops.getLoopFor(Block))
          return false;
        std::optional<uint64_t> Distance = distanceIn(G, New, Evolution);
        if (Distance)
          G.Accesses.emplace_back(New).Distance = *Distance;
        return Distance.has_value();
      };
      if (none_of(reverse(MutableArrayRef(Groups).take_back(MaxOpenGroups)),
                  Join))
        Groups.push_back({Evolution.getSCEV(New.start()), {New}});
    }
  }
  return Groups;
}

class Checker {
public:
  Checker(Function &F, ObjectFile &Object)
      : F(F), Object(Object), B(&F.getEntryBlock().front()) {
    Limit = readLimit(offsetof(abi::bpf::HeapLimit, LastOffset));
    if (!Object.suitsArena()) {
      Instruction *Rest = &*B.GetInsertPoint();
      BasicBlock *First = Rest->getParent();
      First->splitBasicBlock(Rest);
      Heap = findArray(*First->getTerminator());
      return;
    }
    // Linux knows the answer, and does not look at the other way.
    Instruction *IfArena = nullptr, *IfArray = nullptr;
    Instruction *Rest = &*B.GetInsertPoint();
    SplitBlockAndInsertIfThenElse(
        B.CreateIsNotNull(readLimit(offsetof(abi::bpf::HeapLimit, IsArena))),
        Rest, &IfArena, &IfArray);
    B.SetInsertPoint(Rest);
    PHINode *Start = B.CreatePHI(B.getPtrTy(), 2);
    Start->addIncoming(findArena(*IfArena), IfArena->getParent());
    BasicBlock *Array = IfArray->getParent();
    Start->addIncoming(findArray(*IfArray), Array);
    Heap = Start;
  }

  void check(const Group &G) {
    Value *Pointer =
        checkedPointer(*G.Accesses.front().Access, G.Accesses.front().start());
    for (auto [Access, Indexed, Reach, Distance] : G.Accesses) {
      B.SetInsertPoint(Access);
      Value *Offset = addressOf(*Access)->get();
      Value *Element = Indexed ? B.CreateGEP(Indexed->getSourceElementType(),
                                             Pointer, Indexed->getOperand(1))
                               : Pointer;
      addressOf(*Access)->set(B.CreatePtrAdd(Element, B.getInt64(Distance)));
      Replaced.emplace_back(Offset);
    }
  }

  SmallVector<WeakTrackingVH> Replaced;

private:
  Value *readLimit(size_t Offset) {
    return B.CreateLoad(B.getInt64Ty(),
                        B.CreatePtrAdd(&Object.heapLimit(), B.getInt64(Offset)),
                        /*isVolatile=*/true);
  }

  Value *findArena(Instruction &Branch) {
    B.SetInsertPoint(&Branch);
    return B.CreateCall(
        InlineAsm::get(FunctionType::get(B.getPtrTy(), false),
                       "$0 = 0\n\t$0 = addr_space_cast($0, 0, 1)", "=r", true));
  }

  Value *findArray(Instruction &Branch) {
    Type *Ptr = B.getPtrTy();
    Value *Key =
        IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(B.getInt32Ty());
    B.SetInsertPoint(&Branch);
    B.CreateStore(B.getInt32(0), Key);
    Value *Found = B.CreateCall(
        FunctionType::get(Ptr, {Ptr, Ptr}, false),
        B.CreateIntToPtr(B.getInt64(abi::bpf::MapLookupHelper), Ptr),
        {&Object.heapMap(), Key});
    replace(Branch, B.CreateCondBr(B.CreateIsNull(Found),
                                   failure("", "the heap's map is empty"),
                                   Branch.getSuccessor(0)));
    return Found;
  }

  /// Leaves the builder at the end of the first half, which has no branch.
  BasicBlock *splitBefore(Instruction &I) {
    BasicBlock *First = I.getParent();
    BasicBlock *Rest = First->splitBasicBlock(&I);
    First->getTerminator()->eraseFromParent();
    B.SetInsertPoint(First);
    B.SetCurrentDebugLocation(I.getDebugLoc());
    return Rest;
  }

  /// The back end would move it past every later check, and keep its operands.
  void finishArithmetic(BasicBlock &Block) {
    bool HasHalves = processorFor(Object.Device, "v3") == "v3";
    for (Instruction &I : make_early_inc_range(Block))
      if (bool IsHalf = HasHalves && I.getType()->isIntegerTy(32);
          isa<BinaryOperator>(I) && (IsHalf || I.getType()->isIntegerTy(64)) &&
          !I.isUsedInBasicBlock(&Block))
        B.CreateCall(
            InlineAsm::get(FunctionType::get(B.getVoidTy(), I.getType(), false),
                           "", IsHalf ? "w" : "r", true),
            &I);
  }

  BasicBlock *failure(StringRef Line, StringRef Cause) {
    ConstantInt *State = Object.failureState(Line, Cause);
    BasicBlock *&Block = Failures[State];
    if (!Block) {
      Block = BasicBlock::Create(F.getContext(), "fail", &F);
      ReturnInst::Create(F.getContext(), State, Block);
    }
    return Block;
  }

  Value *checkedPointer(Instruction &Access, Value *Offset) {
    std::string Code = "if $0 > $2 goto ${4:l}\n\t";
    std::string Cause(abi::bpf::OutsideHeap);
    if (Access.isAtomic()) {
      uint64_t Size =
          F.getDataLayout().getTypeStoreSize(accessedTypeOf(Access));
      // First, because some verifiers forget the bounds at a test of bits.
      Code.insert(0, "if $0 & " + utostr(Size - 1) + " goto ${4:l}\n\t");
      Cause += abi::bpf::OrMisaligned;
    }
    Type *Ptr = B.getPtrTy();
    auto *Signature = FunctionType::get(Ptr, {Ptr, B.getInt64Ty(), Ptr}, false);
    BasicBlock *Fail = failure(lineOf(Access), Cause);
    BasicBlock *Rest = splitBefore(Access);
    finishArithmetic(*B.GetInsertBlock());
    return B.CreateCallBr(
        Signature,
        InlineAsm::get(Signature, Code + "$0 += $3", "=r,0,r,r,!i", true), Rest,
        {Fail}, {Offset, Limit, Heap});
  }

  Function &F;
  ObjectFile &Object;
  IRBuilder<> B;
  Value *Heap, *Limit;
  DenseMap<ConstantInt *, BasicBlock *> Failures;
};

} // namespace

/// An access that is hoisted out of a loop loses its location, but not this.
void rememberLines(Function &F) {
  for (Instruction &I : instructions(F))
    if (addressOf(I))
      I.addAnnotationMetadata(sourceLineOf(I));
}

std::string lineOf(const Instruction &Access) {
  if (MDNode *Note = Access.getMetadata(LLVMContext::MD_annotation))
    if (auto *Line = dyn_cast<MDString>(Note->getOperand(0)))
      return Line->getString().str();
  return sourceLineOf(Access);
}

void checkRanges(Function &Region, ObjectFile &Object) {
  std::vector<Group> Groups = groupAccesses(Region);
  if (Groups.empty())
    return;
  Checker Checks(Region, Object);
  for (const Group &G : Groups)
    Checks.check(G);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Checks.Replaced);
}

} // namespace het::bpf
