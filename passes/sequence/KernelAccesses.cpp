#include "passes/sequence/KernelAccesses.h"
#include "passes/DeviceFunctions.h"
#include "passes/Form.h"
#include "passes/Vocabulary.h"

#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace het {
namespace {

bool isPointer(const Value *V) { return V->getType()->isPointerTy(); }

/// Adds one target's copy of a kernel to the summary.
class Collector {
public:
  Collector(Function &Kernel, KernelAccesses &Found)
      : Kernel(Kernel), Found(Found), Describer(Kernel, Found.Inputs) {}

  void run() {
    Found.Size = std::max(Found.Size, Kernel.getInstructionCount());
    Found.Loops |= Describer.hasLoops();
    if (Kernel.hasFnAttribute(CooperativeAttr))
      obstruct("its blocks wait for each other");
    for (Instruction &I : instructions(Kernel))
      visit(I);
  }

private:
  void obstruct(StringRef Why, bool MayWrite = false) {
    if (Found.Obstacle.empty())
      Found.Obstacle = Why;
    Found.KnowsWrites &= !MayWrite;
    Found.KnowsReads &= !MayWrite;
  }

  void visit(Instruction &I) {
    // LLVM could then combine one kernel's arithmetic with the next one's.
    if (isa<FPMathOperator>(I) && (I.hasAllowContract() || I.hasAllowReassoc()))
      obstruct("its floating-point operations may be rearranged");
    auto *Update = dyn_cast<AtomicRMWInst>(&I);
    // A sum or a count, say, which tells no thread anything.
    bool Accumulates = Update && Update->use_empty() &&
                       Update->getOrdering() == AtomicOrdering::Monotonic;
    if (I.isVolatile() || (I.isAtomic() && !Accumulates))
      obstruct("its threads may talk through memory");

    if (auto *Call = dyn_cast<CallBase>(&I))
      return visitCall(*Call);
    if (std::optional<MemoryLocation> Where = MemoryLocation::getOrNone(&I))
      access(I, *Where, !isa<LoadInst>(I));
  }

  void visitWord(Word W) {
    Found.MayPrint |= W == Word::Print;
    Found.KnowsReads &= W != Word::Print;
    if (W == Word::Barrier || W == Word::BarrierCount)
      Found.Cooperates = true;
    else if (W == Word::DynamicShared)
      obstruct("it has dynamic shared memory");
    else if (W == Word::Fail)
      obstruct("it can fail");
    else if (W == Word::Print)
      obstruct("it prints");
    else if (W >= Word::WarpSync && W <= Word::WarpMatch)
      obstruct("it has warp operations");
    else if (W > Word::GridSize)
      obstruct("it calls the runtime", /*MayWrite=*/true);
  }

  void visitCall(CallBase &Call) {
    if (std::optional<Word> W = wordOf(Call))
      return visitWord(*W);
    if (auto *Fill = dyn_cast<MemIntrinsic>(&Call)) {
      if (auto *Copy = dyn_cast<MemTransferInst>(Fill))
        access(Call, MemoryLocation::getForSource(Copy), false);
      return access(Call, MemoryLocation::getForDest(Fill), true);
    }
    if (auto *Code = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return visitAssembly(*Code);
    if (isAssumeLikeIntrinsic(&Call))
      return;
    Function *Callee = Call.getCalledFunction();
    StringRef Name = Callee ? unprefixedName(*Callee) : "";
    bool IsMath = Callee && Callee->isDeclaration() &&
                  (isMathFunction(Name) || Name.starts_with("__nv_"));
    // A texture's intrinsics may claim to read nothing.
    bool IsTexture = Name.starts_with("llvm.nvvm.tex") ||
                     Name.starts_with("llvm.nvvm.tld4") ||
                     Name.starts_with("llvm.nvvm.su");
    if (IsMath) {
      for (Value *Each : Call.args())
        if (isPointer(Each))
          access(Call, MemoryLocation::getBeforeOrAfter(Each), true);
    } else if (Name.starts_with("llvm.nvvm.barrier.cta.")) {
      visitWord(Word::Barrier);
    } else if (isa<IntrinsicInst>(Call) && Call.isConvergent() &&
               none_of(Call.args(), isPointer)) {
      visitWord(Word::WarpSync);
    } else if (!Call.doesNotAccessMemory() || Call.isConvergent() ||
               Call.doesNotReturn() || IsTexture) {
      Found.MayPrint |= !Call.onlyReadsMemory();
      Found.KnowsReads = false;
      obstruct("it calls a function with unknown effects",
               !Call.onlyReadsMemory());
    }
  }

  /// PTX puts addresses in brackets, whether or not its author has declared
  /// that it touches memory.
  void visitAssembly(const InlineAsm &Code) {
    if (Code.hasSideEffects() || Code.getAsmString().contains('[') ||
        Code.getAsmString().contains("call"))
      obstruct("it has inline assembly", /*MayWrite=*/true);
    else if (Code.getAsmString().contains("sync") ||
             Code.getAsmString().contains("activemask"))
      visitWord(Word::WarpSync);
  }

  void access(Instruction &At, const MemoryLocation &Where, bool Writes) {
    uint64_t Bytes = Where.Size.hasValue() && !Where.Size.isScalable()
                         ? Where.Size.getValue().getFixedValue()
                         : 0;
    SmallVector<const Value *> Bases;
    getUnderlyingObjects(Where.Ptr, Bases, nullptr, /*MaxLookup=*/0);
    for (const Value *Base : Bases) {
      const auto *Variable = dyn_cast<GlobalVariable>(Base);
      const auto *Parameter = dyn_cast<Argument>(Base);
      const auto *Call = dyn_cast<CallInst>(Base);
      if ((Variable && isShared(*Variable)) ||
          (Call && wordOf(*Call) == Word::DynamicShared)) {
        Found.Cooperates = true;
      } else if (Variable) {
        if (Writes)
          obstruct("it writes a device variable", true);
      } else if (Parameter && Parameter->hasByValAttr()) {
        // Then what it loads from there is no longer what the host passed.
        if (Writes)
          obstruct("it changes an argument", true);
      } else if (Describer.inputOf(Base)) {
        add(Describer.describe(At, const_cast<Value *>(Where.Ptr), Base,
                               isUInt<31>(Bytes) ? Bytes : 0, Writes));
      } else if (!isa<AllocaInst>(Base)) {
        Found.KnowsReads = false;
        obstruct("it uses a pointer that is not one of its arguments", Writes);
      }
    }
  }

  void add(const AccessProgram &Program) {
    if (!is_contained(Found.Programs, Program))
      Found.Programs.push_back(Program);
  }

  Function &Kernel;
  KernelAccesses &Found;
  AccessDescriber Describer;
};

} // namespace

KernelAccesses::KernelAccesses(ArrayRef<Use> Copies) : Inputs(Copies) {
  if (Copies.empty()) {
    Obstacle = "it is known only at run time";
    KnowsWrites = KnowsReads = false;
    MayPrint = true;
  }
  for (Value *Kernel : Copies)
    Collector(*cast<Function>(Kernel), *this).run();
}

SmallVector<int32_t> KernelAccesses::writtenInputs() const {
  SmallSetVector<int32_t, 4> Written;
  for (const AccessProgram &Each : Programs)
    if (Each.back().Code == abi::Operation::Write)
      Written.insert(Each.front().Operand);
  return to_vector_of<int32_t>(Written);
}

bool KernelAccesses::needsInput(int32_t Index) const {
  return any_of(Programs, [&](const AccessProgram &Each) {
    return Each.front().Operand == Index ||
           is_contained(Each, abi::AccessStep{abi::Operation::Input, Index});
  });
}

const KernelAccesses &KernelAccessCache::of(const Launch &Each) {
  const Value *Key =
      Each.kernelCount() ? Each.kernels().front().get() : nullptr;
  return Known.try_emplace(Key, Each.kernels()).first->second;
}

} // namespace het
