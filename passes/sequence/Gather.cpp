// het-gather brings consecutive launches, and copies that may repeat, into one
// function, where every path between them can be seen.
//
//   call void @scale(ptr %x)          ; launches
//   call void @check(i32 %status)     ; may print and exit
//   call void @shift(ptr %x)          ; launches
//
// All three are inlined. A helper is left alone unless it can return without
// doing more than compute, launch, copy and wait.

#include "passes/Steps.h"
#include "passes/boundary/Expose.h"
#include "passes/boundary/Launchers.h"
#include "passes/sequence/Copies.h"
#include "passes/sequence/HostPaths.h"

using namespace llvm;

namespace het {
namespace {

constexpr size_t MaxHelperSize = 400, MaxCallerSize = 10000, MaxEnds = 16;

using FunctionSet = SmallSetVector<const Function *, 8>;

Function *calleeOf(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call ? Call->getCalledFunction() : nullptr;
}

class Gatherer {
public:
  explicit Gatherer(Module &M) : Launching(launchingFunctions(M)) {}

  void run() {
    for (Function *F : Launching)
      if (!F->hasOptNone() && !F->isPresplitCoroutine())
        gather(*F);
  }

private:
  /// Whether \p I may lie within a sequence. Adds what must be inlined for that
  /// to \p Needed.
  bool passes(Instruction &I, Quiet &IsQuiet, FunctionSet &Needed) {
    if (IsQuiet(I) || isWait(I) || isTransfer(I) || Launch::from(&I))
      return true;
    Function *Callee = calleeOf(I);
    if (!Callee || !isInlinable(*Callee) ||
        !mayInline(*I.getFunction(), *Callee, MaxHelperSize))
      return false;
    // Empty for now, which refuses recursion.
    if (Helpers.try_emplace(Callee).second) {
      FunctionSet Own;
      Own.insert(Callee);
      Quiet IsStraight({.Loop = true});
      auto Stops = stopsIn(*Callee, [&](Instruction &Each) {
        return passes(Each, IsStraight, Own);
      });
      if (any_of(Stops, IsaPred<ReturnInst>))
        Helpers[Callee] = Own;
    }
    Needed.insert_range(Helpers[Callee]);
    return !Helpers[Callee].empty();
  }

  bool launches(Instruction &I) {
    return Launch::from(&I) || Launching.contains(calleeOf(I));
  }

  /// Adds the helpers from \p Start to the next of \p Ends, if there is one.
  void connect(Instruction &Start, InstructionTest IsEnd, Quiet &IsQuiet,
               FunctionSet &Needed) {
    FunctionSet OnTheWay;
    auto Passes = [&](Instruction &I) { return passes(I, IsQuiet, OnTheWay); };
    if (!Passes(Start))
      return;
    // A launch that fails to configure is skipped, so one path passes them all.
    unsigned Ends = 0;
    auto Stops = stopsAfter(Start, [&](Instruction &I) {
      if (!IsEnd(I))
        return Ends < MaxEnds && Passes(I);
      ++Ends;
      return false;
    });
    if (count_if(Stops, [&](Instruction *Stop) {
          return IsEnd(*Stop) && Passes(*Stop);
        }))
      Needed.insert_range(OnTheWay);
  }

  void gather(Function &F) {
    FunctionSet Needed;
    Quiet IsStraight({.Loop = true}), IsQuiet({});
    for (Instruction &I : instructions(F))
      if (launches(I))
        connect(
            I, [&](Instruction &Next) { return launches(Next); }, IsStraight,
            Needed);
    for (const CopyGroup &Copies : findCopyGroups(F))
      for (CallBase *Copy : Copies)
        connect(
            *Copy,
            [&](Instruction &Next) { return is_contained(Copies, &Next); },
            IsQuiet, Needed);
    if (Needed.empty())
      return;
    inlineCalls(
        F,
        [&](const Function &Callee) {
          return Needed.contains(&Callee) &&
                 mayInline(F, Callee, MaxHelperSize);
        },
        MaxCallerSize);
    if (any_of(Needed, [&](const Function *Each) {
          return Launching.contains(const_cast<Function *>(Each));
        }))
      exposeOperands(F, Engine);
  }

  SetVector<Function *> Launching;
  /// For each helper: itself, and those that it calls on the way.
  DenseMap<Function *, FunctionSet> Helpers;
  Exposer Engine;
};

} // namespace

Error gatherLaunches(Module &M, const CodeOptions &) {
  Gatherer(M).run();
  return Error::success();
}

} // namespace het
