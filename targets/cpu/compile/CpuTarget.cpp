// The CPU target: kernels become functions of the host's own architecture, and
// a table of cpu::KernelCode that is linked into the program.

#include "passes/CallGraph.h"
#include "passes/InlineMath.h"
#include "passes/Schedule.h"
#include "passes/Target.h"
#include "targets/cpu/compile/Entry.h"
#include "targets/cpu/compile/Levels.h"
#include "targets/cpu/compile/Pieces.h"
#include "targets/cpu/compile/Sanitize.h"
#include "targets/cpu/compile/SharedMemory.h"

using namespace llvm;

namespace het::cpu {
namespace {

/// The entries are external until the table names them, so that they last.
void addTable(Lowering &Job, ArrayRef<LoweredKernel> Kernels) {
  IRBuilder<> B(Job.View.getContext());
  SmallVector<Constant *> Rows;
  for (const LoweredKernel &Kernel : Kernels) {
    SmallVector<Constant *> Fields;
    for (Function *Code : Kernel.Entries)
      Code->setLinkage(GlobalValue::InternalLinkage);
    for (Function *Code : Kernel.Levels) {
      Fields.push_back(Code ? static_cast<Constant *>(Code)
                            : ConstantPointerNull::get(B.getPtrTy()));
    }
    Fields.append({B.getInt64(Kernel.ScratchBytes), B.getInt32(Kernel.Cost),
                   B.getInt32(static_cast<uint32_t>(Kernel.How)),
                   B.getInt64(Kernel.Grain)});
    Rows.push_back(ConstantStruct::getAnon(Fields));
  }
  for (GlobalVariable *Variable : Job.Variables) {
    Variable->setLinkage(GlobalValue::InternalLinkage);
    Variable->setConstant(false); // The host writes __constant__ memory.
    Rows.push_back(Variable);
  }
  Constant *Table = ConstantStruct::getAnon(Rows);
  Job.View.insertGlobalVariable(new GlobalVariable(Table->getType(), true,
                                                   GlobalValue::ExternalLinkage,
                                                   Table, Job.TableSymbol));
}

bool isForDebugger(const Lowering &Job) {
  return Job.Options.Level == OptimizationLevel::O0 &&
         any_of(Job.View.debug_compile_units(), [](const DICompileUnit *Unit) {
           return Unit->getEmissionKind() == DICompileUnit::FullDebug;
         });
}

class CpuTarget final : public Target {
public:
  explicit CpuTarget(const llvm::Triple &Host) : Target("cpu", Host) {}

  bool linksIntoHost() const override { return true; }
  bool needsKnownBlocks() const override { return true; }

  Expected<std::unique_ptr<TargetMachine>>
  createMachine(const Module &, const CodeOptions &Options) const override {
    TargetOptions Machine;
    Machine.FunctionSections = true;
    return createMachineFor(
        "", "", Machine,
        *CodeGenOpt::getLevel(Options.Level.getSpeedupLevel()));
  }

  Error lower(Lowering &Job) const override {
    if (Error E = linkInlineMath(Job))
      return E;
    Module &View = Job.View;
    // A debugger finds a thread's variables only on a stack of its own, and the
    // address sanitizer does not know of such stacks.
    const bool ForDebugger = !checkAddresses(View) && isForDebugger(Job);
    Scheduler Schedules(View, "__het_cpu_yield");
    LevelBuilder Levels(Job);
    SmallVector<LoweredKernel> Kernels;
    for (Function *Kernel : Job.Kernels) {
      bool IsGrid = kindOf(*Kernel) == abi::KernelKind::Grid;
      Kernels.push_back(Levels.build(
          *Kernel,
          IsGrid ? Schedules.prepare(*Kernel, ForDebugger) : Schedule::Loops,
          !IsGrid && Schedules.mayWait(*Kernel)));
    }
    eraseUnusedGlobals(View);
    lowerRemainingWords(View);
    if (Error E = layOutSharedMemory(View, Kernels))
      return E;

    Levels.optimize(Kernels);
    addTable(Job, Kernels);
    eraseUnusedGlobals(View);
    // Lines that were tracked only for messages would slow the code generator.
    if (View.debug_compile_units().empty())
      StripDebugInfo(View);
    return Error::success();
  }

  Expected<std::vector<Image>> emit(Lowering &Job) const override {
    unsigned Count = countPieces(Job.View);
    return Count > 1 ? emitPieces(*this, Job, Count) : Target::emit(Job);
  }
};

} // namespace
} // namespace het::cpu

const het::TargetFamily het::cpuTargets = {
    "cpu", "cpu", "cpu",
    [](StringRef Name, const Triple &Host) -> std::unique_ptr<het::Target> {
      return Name == "cpu" ? std::make_unique<cpu::CpuTarget>(Host) : nullptr;
    },
    nullptr};
