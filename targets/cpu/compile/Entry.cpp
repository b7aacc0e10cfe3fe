// Wraps a kernel in the loop over its share of a launch.
//
//   define void @k(ptr %x) "het-kernel"="range" {
//     %i = call i64 @__het_item_index() ...
//
// becomes
//
//   define void @k(ptr %arguments, ptr %shape, ptr %scratch, i64 %begin,
//                  i64 %end) {
//     %x = load ptr, ptr %arguments
//   item:
//     %i = phi i64 [ %begin, %entry ], [ %next, %item ] ...
//
// For a grid kernel the loop is over blocks, with a loop over threads for each
// of its regions inside.

#include "targets/cpu/compile/Entry.h"
#include "passes/CountedLoop.h"
#include "passes/Kernel.h"
#include "passes/SharedAtomics.h"
#include "passes/Vocabulary.h"
#include "passes/Warps.h"
#include "targets/cpu/compile/CombineAtomics.h"
#include "targets/cpu/compile/GlobalIndex.h"
#include "targets/cpu/compile/ThreadLoops.h"

using namespace llvm;

namespace het::cpu {
namespace {

using Triplet = std::array<Value *, 3>;

Value *addressAt(IRBuilderBase &B, Value *Base, size_t Offset) {
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Offset);
}

Triplet loadTriplet(IRBuilderBase &B, Value *Base, size_t Offset) {
  Triplet Values{};
  for (auto [Index, Loaded] : enumerate(Values))
    Loaded = B.CreateLoad(
        B.getInt64Ty(), addressAt(B, Base, Offset + Index * sizeof(uint64_t)));
  return Values;
}

Triplet loadBlockSize(IRBuilderBase &B, Value *Shape) {
  Triplet Sizes = loadTriplet(B, Shape, offsetof(abi::Shape, Block));
  for (Value *Size : Sizes)
    cast<LoadInst>(Size)->setMetadata(
        LLVMContext::MD_range,
        MDNode::get(B.getContext(), {ConstantAsMetadata::get(B.getInt64(1)),
                                     ConstantAsMetadata::get(B.getInt64(
                                         abi::MaxBlockThreads + 1))}));
  return Sizes;
}

Value *askForThread(IRBuilderBase &B) {
  CallInst *Thread =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
          "__het_cpu_thread", B.getPtrTy()));
  Thread->setDoesNotThrow();
  Thread->setDoesNotAccessMemory();
  Thread->addFnAttr(Attribute::WillReturn);
  return Thread;
}

SmallVector<CallInst *> callsIn(Function &F, Word W) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (wordOf(I) == W)
      Calls.push_back(cast<CallInst>(&I));
  return Calls;
}

/// Gives \p Entry a subprogram like the kernel's, and returns its first line.
DebugLoc describeEntry(Function &Entry, const Function &Kernel) {
  DISubprogram *Scope = Kernel.getSubprogram();
  if (!Scope)
    return {};
  TempDISubprogram Copy = Scope->clone();
  Copy->replaceRetainedNodes(MDNode::get(Entry.getContext(), {}));
  Entry.setSubprogram(MDNode::replaceWithDistinct(std::move(Copy)));
  return DILocation::get(Entry.getContext(), Scope->getLine(), 0,
                         Entry.getSubprogram());
}

/// The first block of an entry, which loads what never changes, and the rest.
struct EntryBuilder {
  EntryBuilder(Function &Entry, Function &Kernel)
      : Entry(Entry), Kernel(Kernel),
        Loads(BasicBlock::Create(Entry.getContext(), "entry", &Entry)),
        B(BasicBlock::Create(Entry.getContext(), "body", &Entry)) {
    Loads.SetInsertPoint(Loads.CreateBr(B.GetInsertBlock()));
    B.SetCurrentDebugLocation(describeEntry(Entry, Kernel));
  }

  /// Calls the kernel, lets \p Finish end the block, and inlines the call.
  void absorbKernel(function_ref<void()> Finish) {
    ValueToValueMapTy Copies;
    Function &Copy = *CloneFunction(&Kernel, Copies);
    CallInst *Call = callKernel(Copy, Entry.getArg(Arguments), Loads, B);
    Finish();
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info, /*MergeAttributes=*/true);
    Copy.eraseFromParent();
  }

  Function &Entry, &Kernel;
  IRBuilder<> Loads, B;
};

/// Row-major. Division is slow, so a grid of one row avoids it.
Triplet splitBlockNumber(IRBuilderBase &B, Value *Number, const Triplet &Grid) {
  Function *F = B.GetInsertBlock()->getParent();
  BasicBlock *Flat = B.GetInsertBlock();
  auto *Divide = BasicBlock::Create(B.getContext(), "divide", F);
  auto *Join = BasicBlock::Create(B.getContext(), "located", F);
  B.CreateCondBr(B.CreateICmpULT(Number, Grid[0]), Join, Divide);
  B.SetInsertPoint(Divide);
  Value *Row = B.CreateUDiv(Number, Grid[0]);
  Triplet Divided{B.CreateURem(Number, Grid[0]), B.CreateURem(Row, Grid[1]),
                  B.CreateUDiv(Row, Grid[1])};
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
  Triplet Index{Number, B.getInt64(0), B.getInt64(0)};
  for (auto [Result, Other] : zip(Index, Divided)) {
    PHINode *Phi = B.CreatePHI(B.getInt64Ty(), 2);
    Phi->addIncoming(Result, Flat);
    Phi->addIncoming(Other, Divide);
    Result = Phi;
  }
  return Index;
}

void passOnUnfitLaunches(IRBuilderBase &B, const Plan &How, Function &General,
                         Value *Blocks, Value *Width, BasicBlock &Done) {
  Value *Fits = B.getTrue();
  if (How.NeedsSmallGrid)
    Fits =
        B.CreateICmpULE(B.CreateMul(Blocks, Width), B.getInt64(MaxGlobalIndex));
  if (How.NeedsWholeWarps)
    Fits = B.CreateAnd(
        Fits, B.CreateIsNull(B.CreateURem(Width, B.getInt64(WarpSize))));
  Function &Entry = *B.GetInsertBlock()->getParent();
  auto *Fit = BasicBlock::Create(B.getContext(), "fit", &Entry);
  auto *Unfit = BasicBlock::Create(B.getContext(), "unfit", &Entry);
  B.CreateCondBr(Fits, Fit, Unfit);
  B.SetInsertPoint(Unfit);
  B.CreateCall(&General,
               SmallVector<Value *>(make_pointer_range(Entry.args())));
  B.CreateBr(&Done);
  B.SetInsertPoint(Fit);
}

void expandRegions(Function &Entry, const Plan &How, const Extent &Threads) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Entry))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && How.Steps.contains(Call->getCalledFunction()))
      Calls.push_back(Call);
  for (CallInst *Call : Calls)
    emitThreadLoops(*Call, How.Steps.lookup(Call->getCalledFunction()),
                    Threads);
}

void buildBlockLoop(EntryBuilder &Parts, const Plan &How, Function *General) {
  auto &[Entry, Kernel, Loads, B] = Parts;
  Entry.addParamAttr(Scratch, Attribute::NoAlias);
  Triplet Grid =
      loadTriplet(Loads, Entry.getArg(Shape), offsetof(abi::Shape, Grid));
  Triplet Sizes = loadBlockSize(Loads, Entry.getArg(Shape));
  for (auto [Size, Known] : zip(Sizes, How.Block))
    if (Known)
      Size = B.getInt64(Known);
  auto *Done = BasicBlock::Create(B.getContext(), "done", &Entry);
  IRBuilder<>(Done).CreateRetVoid();
  if (General)
    passOnUnfitLaunches(B, How, *General, Grid[0], Sizes[0], *Done);

  CountedLoop Loop(B, Entry.getArg(Begin), Entry.getArg(End), "block");
  Triplet Block = splitBlockNumber(B, Loop.index(), Grid);
  Extent Threads{B.getInt64(0), Sizes};
  if (How.JoinsBlocks) {
    Value *Joined =
        B.CreateBinaryIntrinsic(Intrinsic::umin, B.CreateSub(Grid[0], Block[0]),
                                B.CreateSub(Entry.getArg(End), Loop.index()));
    Loop.setStep(Joined);
    Threads.Ends[0] = B.CreateNUWMul(Joined, Sizes[0]);
  }
  Parts.absorbKernel([&] {
    Loop.close(Parts.B);
    Parts.B.CreateBr(Done);
  });
  expandRegions(Entry, How, Threads);
  for (auto [W, Values] :
       {std::pair(Word::BlockIndex, Block), std::pair(Word::BlockSize, Sizes),
        std::pair(Word::GridSize, Grid)})
    for (CallInst *Each : callsIn(Entry, W))
      replaceByDimension(*Each, Values);
  unlockSharedAtomics(Entry);
}

} // namespace

Function &declareEntry(Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  Type *Pointer = B.getPtrTy(), *Index = B.getInt64Ty();
  Function &Entry = *Function::Create(
      FunctionType::get(B.getVoidTy(),
                        {Pointer, Pointer, Pointer, Index, Index}, false),
      GlobalValue::ExternalLinkage, "", Kernel.getParent());
  for (Attribute Each : Kernel.getAttributes().getFnAttrs())
    if (Each.isStringAttribute() && Each.getKindAsString() != KernelAttr)
      Entry.addFnAttr(Each);
  Entry.setUWTableKind(Kernel.getUWTableKind());
  Entry.setDoesNotThrow();
  for (unsigned Each : {Arguments, Shape}) {
    Entry.addParamAttr(Each, Attribute::NoAlias);
    Entry.addParamAttr(Each, Attribute::ReadOnly);
  }
  Entry.addParamAttr(Arguments, Attribute::getWithAlignment(
                                    B.getContext(), Align(abi::ArgumentAlign)));
  Entry.addDereferenceableParamAttr(Arguments, ArgumentLayout(Kernel).Size);
  return Entry;
}

void buildThreadEntry(Function &Entry, Function &Kernel) {
  EntryBuilder Parts(Entry, Kernel);
  Parts.absorbKernel([&] { Parts.B.CreateRetVoid(); });
}

void buildLoopEntry(Function &Entry, const Plan &How, Function *General) {
  EntryBuilder Parts(Entry, *How.Flow);
  if (kindOf(*How.Flow) == abi::KernelKind::Grid) {
    buildBlockLoop(Parts, How, General);
  } else {
    Parts.absorbKernel([&] { Parts.B.CreateRetVoid(); });
    Value *One = Parts.B.getInt64(1);
    expandRegions(Entry, How,
                  {Entry.getArg(Begin), {Entry.getArg(End), One, One}});
  }
  combineAtomics(Entry);
}

Value *loadThreadField(IRBuilderBase &B, size_t Offset) {
  return B.CreateLoad(B.getPtrTy(), addressAt(B, askForThread(B), Offset));
}

void lowerRemainingWords(Module &View) {
  for (Function &F : View)
    expandWarpOperations(F, false);
  auto Replace = [&](Word W, function_ref<Triplet(IRBuilderBase &)> Load) {
    for (CallInst *Call : callsOf(View, W)) {
      IRBuilder<> B(Call);
      replaceByDimension(*Call, Load(B));
    }
  };
  Replace(Word::ThreadIndex, [](IRBuilderBase &B) {
    return loadTriplet(B, askForThread(B), offsetof(Thread, Index));
  });
  Replace(Word::BlockIndex, [](IRBuilderBase &B) {
    return loadTriplet(B, askForThread(B), offsetof(Thread, Block));
  });
  Replace(Word::BlockSize, [](IRBuilderBase &B) {
    return loadBlockSize(B, loadThreadField(B, offsetof(Thread, Shape)));
  });
  Replace(Word::GridSize, [](IRBuilderBase &B) {
    return loadTriplet(B, loadThreadField(B, offsetof(Thread, Shape)),
                       offsetof(abi::Shape, Grid));
  });
  for (auto [W, Name] : {std::pair(Word::Barrier, "__het_cpu_barrier"),
                         std::pair(Word::AwaitFlip, "__het_cpu_await_flip"),
                         std::pair(Word::WarpSync, "__het_cpu_warp_sync"),
                         std::pair(Word::Print, "__het_cpu_print"),
                         std::pair(Word::Allocate, "__het_cpu_allocate"),
                         std::pair(Word::Free, "__het_cpu_free"),
                         std::pair(Word::FailAt, "__het_cpu_fail")})
    if (!callsOf(View, W).empty())
      declareWord(View, W)->setName(Name);
  // LLVM would make it a constant on x86.
  if (Function *Clock = View.getFunction("llvm.readsteadycounter"))
    Clock->setName("__het_cpu_nanoseconds");
}

} // namespace het::cpu
