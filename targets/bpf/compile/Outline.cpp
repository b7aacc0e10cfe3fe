// Moves regions into global functions, which Linux verifies one by one, each
// from a clean state. A block that is entered from outside its region, or by a
// back edge, gets a number: a state. Variables live in the context, so to leave
// a region is to return a state, and so is to suspend the kernel.
//
//   a: store %x, %v                   define i64 @k_r0(ptr %context)
//      br %b                            store %x, (%context + 56)
//                                       ret i64 1
//   b: %y = load %v                   define i64 @k_r1(ptr %context)
//                                       %y = load (%context + 56)
//
// A loop region holds the variables that its innermost loops write in
// registers. It loads the live ones where it is entered, and stores them where
// it is left.

#include "targets/bpf/compile/Outline.h"
#include "targets/bpf/compile/Context.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/compile/Variables.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace het::bpf {
namespace {

using Contents = DenseMap<const Value *, Value *>;
using BlockSet = SmallPtrSet<const BasicBlock *, 8>;

/// The blocks at whose start \p Variable holds a value that may be read.
BlockSet liveBlocks(const AllocaInst &Variable) {
  SmallDenseMap<const BasicBlock *, const Instruction *> FirstAccess;
  for (const User *U : Variable.users()) {
    const auto *Access = cast<Instruction>(U);
    const Instruction *&First = FirstAccess[Access->getParent()];
    if (!First || Access->comesBefore(First))
      First = Access;
  }
  SmallVector<const BasicBlock *> Work(make_first_range(FirstAccess));
  BlockSet Live;
  while (!Work.empty()) {
    const BasicBlock *Block = Work.pop_back_val();
    if (!isa_and_nonnull<StoreInst>(FirstAccess.lookup(Block)) &&
        Live.insert(Block).second)
      append_range(Work, predecessors(Block));
  }
  return Live;
}

AllocaInst *variableOf(Instruction &I) {
  return dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&I));
}

/// What all regions must agree on. It is worked out before any block moves.
struct Plan {
  Plan(Function &Worker, ArrayRef<Region> Regions)
      : IsFlat(Regions.front().IsFlat) {
    for (auto [Number, R] : enumerate(Regions))
      for (auto [Position, Block] : enumerate(R.Blocks))
        Places[Block] = {Number, Position};
    for (const Region &R : Regions)
      for (BasicBlock *Block : R.Blocks)
        if (Block->isEntryBlock() ||
            any_of(predecessors(Block),
                   [&](BasicBlock *From) { return !isPlain(From, Block); }))
          States.try_emplace(Block, States.size());
    placeVariables(Worker);
    if (!IsFlat)
      findEarlierBlocks(Worker, Regions);
    for (const Region &R : Regions)
      for (BasicBlock *Block : R.Innermost)
        for (Instruction &I : *Block)
          if (isa<StoreInst>(I) && variableOf(I) &&
              !Live.contains(variableOf(I)))
            Live[variableOf(I)] = liveBlocks(*variableOf(I));
  }

  void findEarlierBlocks(Function &Worker, ArrayRef<Region> Regions) {
    DominatorTree Dominators(Worker);
    LoopInfo Loops(Dominators);
    for (const Region &R : Regions) {
      for (BasicBlock *Block : R.Blocks)
        if (!States.contains(Block))
          Earlier[Block] = Block->getUniquePredecessor();
      // An irreducible cycle can be resumed in the middle of an iteration.
      if (any_of(R.Innermost, [&](BasicBlock *Block) {
            return States.contains(Block) && !Loops.isLoopHeader(Block);
          }))
        continue;
      for (BasicBlock *Block : R.Innermost)
        if (!Loops.isLoopHeader(Block))
          Earlier[Block] = Dominators.getNode(Block)->getIDom()->getBlock();
    }
  }

  void placeVariables(Function &Worker) {
    Offsets = {
        {Worker.getArg(RequestParameter), offsetof(Context, Request)},
        {Worker.getArg(LocalsParameter), offsetof(Context, Locals)},
        {Worker.getArg(ConstantsParameter), offsetof(Context, Constants)},
        {Worker.getArg(SharedParameter), offsetof(Context, Shared)},
        {Worker.getArg(HeapBaseParameter), offsetof(Context, HeapBase)},
        {Worker.getArg(ZeroParameter), offsetof(Context, Zero)}};
    for (AllocaInst *Variable : allOf<AllocaInst>(Worker)) {
      std::optional<uint64_t> Field = fieldOffsetOf(*Variable);
      Offsets[Variable] = Field.value_or(ContextBytes);
      if (!Field)
        ContextBytes +=
            alignTo(*Variable->getAllocationSize(Worker.getDataLayout()), 8);
    }
  }

  bool inOneRegion(const BasicBlock *From, const BasicBlock *To) const {
    return Places.contains(To) &&
           Places.at(From).RegionNumber == Places.at(To).RegionNumber;
  }
  /// Whether the edge goes forward within a region, or needs no fuel.
  bool isPlain(const BasicBlock *From, const BasicBlock *To) const {
    return inOneRegion(From, To) && !isLeft(*From) &&
           (IsFlat || Places.at(From).Position < Places.at(To).Position);
  }

  const bool IsFlat;
  struct Place {
    size_t RegionNumber, Position;
  };
  DenseMap<const BasicBlock *, Place> Places;
  DenseMap<const BasicBlock *, uint64_t> States;
  /// A block's only predecessor or, in an innermost loop, the block that has
  /// always run before it in the same iteration. What that block knew of the
  /// context still holds.
  DenseMap<const BasicBlock *, const BasicBlock *> Earlier;
  /// Of variables and parameters, in the context.
  DenseMap<const Value *, uint64_t> Offsets;
  /// For the variables that a loop region writes.
  DenseMap<const AllocaInst *, BlockSet> Live;
  uint64_t ContextBytes = sizeof(Context);
};

class RegionBuilder {
public:
  RegionBuilder(const Plan &Shared, const Region &R, Function &F)
      : Shared(Shared), R(R), F(F),
        B(BasicBlock::Create(F.getContext(), "entry", &F)) {}

  void build() {
    createRegisters();
    createEntries();
    for (BasicBlock *Block : R.Blocks) {
      F.splice(F.end(), Block->getParent(), Block->getIterator());
      rewriteAccesses(*Block);
      rewriteEdges(*Block);
    }
    DominatorTree Dominators(F);
    PromoteMemToReg(to_vector(make_second_range(Registers)), Dominators);
  }

private:
  BasicBlock *startBlock(const Twine &Name) {
    B.SetInsertPoint(BasicBlock::Create(F.getContext(), Name, &F));
    return B.GetInsertBlock();
  }

  void createRegisters() {
    for (BasicBlock *Block : R.Innermost)
      for (Instruction &I : *Block)
        if (AllocaInst *Variable = variableOf(I);
            Variable && isa<StoreInst>(I) && !fieldOffsetOf(*Variable) &&
            !Registers.contains(Variable))
          Registers[Variable] = B.CreateAlloca(Variable->getAllocatedType());
  }

  auto registersLiveAt(const BasicBlock *Block) {
    return make_filter_range(Registers, [this, Block](const auto &Entry) {
      return Shared.Live.at(Entry.first).contains(Block);
    });
  }

  void createEntries() {
    BasicBlock *Top = B.GetInsertBlock();
    SwitchInst *Choice = nullptr;
    for (BasicBlock *Block : R.Blocks) {
      if (!Shared.States.contains(Block))
        continue;
      BasicBlock *Resume = startBlock("resume");
      for (auto [Variable, Register] : registersLiveAt(Block))
        B.CreateStore(loadContext(B, Shared.Offsets.at(Variable),
                                  Variable->getAllocatedType()),
                      Register);
      B.CreateBr(Block);
      if (Choice) {
        Choice->addCase(B.getInt64(Shared.States.at(Block)), Resume);
      } else {
        B.SetInsertPoint(Top);
        Choice = B.CreateSwitch(
            loadContext(B, offsetof(Context, State), B.getInt64Ty()), Resume);
      }
    }
  }

  void rewriteAccesses(BasicBlock &Block) {
    Contents Known = KnownAfter.lookup(Shared.Earlier.lookup(&Block));
    auto Read = [&](const Value *Variable, Type *T) {
      Value *&Content = Known[Variable];
      if (!Content)
        Content = loadContext(B, Shared.Offsets.at(Variable), T);
      return Content;
    };
    for (Instruction &I : make_early_inc_range(Block)) {
      B.SetInsertPoint(&I);
      for (Use &Operand : I.operands())
        if (isa<Argument>(Operand))
          Operand = Read(Operand, Operand->getType());
      AllocaInst *Variable = variableOf(I);
      if (!Variable)
        continue;
      if (AllocaInst *Register = Registers.lookup(Variable)) {
        addressOf(I)->set(Register);
      } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
        Known[Variable] = Store->getValueOperand();
        storeContext(B, Shared.Offsets.at(Variable), Store->getValueOperand());
        Store->eraseFromParent();
      } else {
        replace(I, Read(Variable, I.getType()));
      }
    }
    KnownAfter[&Block] = std::move(Known);
  }

  BasicBlock *exitTo(BasicBlock *Target) {
    BasicBlock *&Exit = Exits[Target];
    if (Exit)
      return Exit;
    Exit = startBlock("leave");
    for (auto [Variable, Register] : registersLiveAt(Target))
      storeContext(B, Shared.Offsets.at(Variable),
                   B.CreateLoad(Variable->getAllocatedType(), Register));
    B.CreateRet(Shared.States.contains(Target)
                    ? B.getInt64(Shared.States.at(Target))
                    : cast<ReturnInst>(Target->front()).getReturnValue());
    return Exit;
  }

  BasicBlock *backEdgeTo(BasicBlock *Header) {
    BasicBlock *&Edge = BackEdges[Header];
    if (!Edge) {
      BasicBlock *Suspend = exitTo(Header);
      Edge = startBlock("again");
      loopWhileFuelLasts(B, Header, Suspend);
    }
    return Edge;
  }

  void rewriteEdges(BasicBlock &Block) {
    Instruction *Branch = Block.getTerminator();
    for (unsigned I = 0; I < Branch->getNumSuccessors(); ++I) {
      BasicBlock *Target = Branch->getSuccessor(I);
      if (!Shared.isPlain(&Block, Target))
        Branch->setSuccessor(I, R.IsLoop && !R.IsFlat &&
                                        Shared.inOneRegion(&Block, Target)
                                    ? backEdgeTo(Target)
                                    : exitTo(Target));
    }
  }

  const Plan &Shared;
  const Region &R;
  Function &F;
  IRBuilder<> B;
  /// From a variable to the alloca that stands for it until it is promoted.
  MapVector<AllocaInst *, AllocaInst *> Registers;
  DenseMap<const BasicBlock *, Contents> KnownAfter;
  DenseMap<BasicBlock *, BasicBlock *> Exits, BackEdges;
};

/// Erases the stores to variables that all their readers had in a register.
void eraseUnreadStores(ArrayRef<Function *> Functions) {
  auto VariableOffset = [](Instruction &I) -> std::optional<int64_t> {
    const Value *Address = getLoadStorePointerOperand(&I);
    int64_t Offset = 0;
    if (Address &&
        GetPointerBaseWithConstantOffset(Address, Offset, I.getDataLayout()) ==
            I.getFunction()->getArg(0) &&
        std::cmp_greater_equal(Offset, sizeof(Context)))
      return Offset;
    return std::nullopt;
  };
  DenseSet<int64_t> Read;
  for (Function *F : Functions)
    for (LoadInst *Load : allOf<LoadInst>(*F))
      Read.insert(VariableOffset(*Load).value_or(0));
  for (Function *F : Functions)
    for (StoreInst *Store : allOf<StoreInst>(*F))
      if (auto Offset = VariableOffset(*Store);
          Offset && !Read.contains(*Offset))
        Store->eraseFromParent();
}

} // namespace

Outlined outline(Function &Worker, ArrayRef<Region> Regions, StringRef Name,
                 ObjectFile &Object) {
  Plan Shared(Worker, Regions);
  // The variables stay behind when the entry block moves.
  BasicBlock *Variables = BasicBlock::Create(Worker.getContext(), "", &Worker);
  for (AllocaInst *Variable : allOf<AllocaInst>(Worker))
    Variable->moveBefore(*Variables, Variables->end());

  Outlined Result;
  Result.ContextBytes = Shared.ContextBytes;
  for (auto [Number, R] : enumerate(Regions)) {
    Function &F = Object.createRegion(Name + "_r" + Twine(Number));
    RegionBuilder(Shared, R, F).build();
    Result.Functions.push_back(&F);
    for (const BasicBlock *Block : R.Blocks)
      if (Shared.States.contains(Block))
        Result.Owners.push_back(&F);
  }
  Worker.eraseFromParent();
  eraseUnreadStores(Result.Functions);
  return Result;
}

} // namespace het::bpf
