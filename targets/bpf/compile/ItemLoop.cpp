// Puts a kernel inside the loop over its share of a launch.
//
//   define void @k(ptr %p)            define i64 @worker(ptr %request, ...)
//     %i = call @het.item.index()       %p = load ptr, (%request + 80)
//     store i8 0, (%p + %i)             for %i in [request.Begin, request.End)
//                                         store i8 0, (%p + %i)
//                                       ret i64 DoneState
//
// For a grid kernel that loop is over blocks, and each of its regions gets
// loops over the threads. One that cannot be cut gets no loop at all.

#include "passes/CountedLoop.h"
#include "passes/Diagnostic.h"
#include "passes/Regions.h"
#include "passes/Vocabulary.h"
#include "targets/bpf/compile/Steps.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace het::bpf {
namespace {

using abi::bpf::Request;
using Extent = std::array<Value *, 3>;

Function &createWorker(Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  Type *Ptr = B.getPtrTy(), *Int = B.getInt64Ty();
  Function &Worker = *Function::Create(
      FunctionType::get(Int, {Ptr, Ptr, Ptr, Ptr, Int, Int}, false),
      GlobalValue::ExternalLinkage, Kernel.getName() + ".worker",
      Kernel.getParent());
  Worker.addFnAttr(KernelNameAttr, sourceNameOf(Kernel));
  // These let loads of the arguments leave the loop.
  AttrBuilder Unchanging(B.getContext());
  Unchanging.addAttribute(Attribute::NoAlias)
      .addAttribute(Attribute::ReadOnly)
      .addAlignmentAttr(abi::ArgumentAlign)
      .addDereferenceableAttr(sizeof(Request) + ArgumentLayout(Kernel).Size);
  Worker.addParamAttrs(RequestParameter, Unchanging);
  return Worker;
}

Extent coordinatesOf(IRBuilder<> &B, Value *Index, const Extent &Size) {
  Value *Row = B.CreateUDiv(Index, Size[0]);
  return {B.CreateURem(Index, Size[0]), B.CreateURem(Row, Size[1]),
          B.CreateUDiv(Row, Size[1])};
}

void define(Function &F, Word W, const Extent &Values) {
  for (CallInst *Call : allOf<CallInst>(F))
    if (wordOf(*Call) == W && Call->arg_empty())
      replace(*Call, Values[0]);
    else if (wordOf(*Call) == W)
      replaceByDimension(*Call, Values);
}

/// A call with no location leaves the callee's locations as they are.
void absorb(CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  Call.setDebugLoc({});
  InlineFunctionInfo Info;
  InlineFunction(Call, Info);
  Callee.eraseFromParent();
}

void runForEachThread(CallInst &Region) {
  BasicBlock *Before = Region.getParent();
  BasicBlock *After = Before->splitBasicBlock(&Region);
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  auto SizeOf = [&](unsigned Dimension) {
    return callWord(B, Word::BlockSize, B.getInt32(Dimension));
  };
  Value *Width = SizeOf(0), *Height = SizeOf(1);
  CountedLoop Rows(B, B.getInt32(0), B.CreateNUWMul(Height, SizeOf(2)), "row");
  Value *Y = B.CreateURem(Rows.index(), Height);
  Value *Z = B.CreateUDiv(Rows.index(), Height);
  CountedLoop Threads(B, B.getInt32(0), Width, "thread");
  Region.removeFromParent();
  B.Insert(&Region);
  Threads.close(B);
  Rows.close(B);
  B.CreateBr(After);
  absorb(Region);
  define(*Before->getParent(), Word::ThreadIndex, {Threads.index(), Y, Z});
}

} // namespace

void loopOverThreads(Function &Kernel) {
  for (Function *Region : cutIntoRegions(Kernel, /*AtWarps=*/true)) {
    if (Region->use_empty())
      Region->eraseFromParent();
    else
      runForEachThread(*cast<CallInst>(Region->user_back()));
  }
}

Function &wrapInItemLoop(Function &Kernel, abi::Schedule How) {
  Function &Worker = createWorker(Kernel);
  IRBuilder<> Entry(BasicBlock::Create(Kernel.getContext(), "", &Worker));
  IRBuilder<> Body(BasicBlock::Create(Kernel.getContext(), "", &Worker));
  Entry.SetInsertPoint(Entry.CreateBr(Body.GetInsertBlock()));
  auto At = [&](size_t Offset) {
    return Entry.CreateConstInBoundsGEP1_64(
        Entry.getInt8Ty(), Worker.getArg(RequestParameter), Offset);
  };
  auto Field = [&](size_t Offset) -> Value * {
    return Entry.CreateLoad(Entry.getInt64Ty(), At(Offset));
  };
  auto ExtentAt = [&](size_t Offset) {
    return Extent{Field(Offset), Field(Offset + 8), Field(Offset + 16)};
  };
  Extent Grid = ExtentAt(offsetof(Request, Size.Grid));
  Extent Block = ExtentAt(offsetof(Request, Size.Block));

  std::optional<CountedLoop> Items;
  Extent BlockIndex{};
  if (How == abi::Schedule::Loops) {
    Value *Begin = Field(offsetof(Request, Begin));
    Items.emplace(Body, Begin, Field(offsetof(Request, End)), "item");
    BlockIndex = coordinatesOf(Body, Items->index(), Grid);
  }
  CallInst *Call = callKernel(Kernel, At(sizeof(Request)), Entry, Body);
  if (Items)
    Items->close(Body);
  Body.CreateRet(Body.getInt64(abi::bpf::DoneState));
  DISubprogram *Scope = Kernel.getSubprogram();
  absorb(*Call);
  Worker.setSubprogram(Scope);

  if (Items) {
    define(Worker, Word::ItemIndex, {Items->index()});
    define(Worker, Word::BlockIndex, BlockIndex);
    define(Worker, Word::BlockSize, Block);
    define(Worker, Word::GridSize, Grid);
  }
  return Worker;
}

} // namespace het::bpf
