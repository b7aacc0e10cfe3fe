#include "driver/CallGraph.h"
#include "passes/Form.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace het {
namespace {

/// The host's first, and then each target's in turn.
constexpr const char *Colours[] = {"#e8e8e8", "#a6cee3", "#b2df8a",
                                   "#fdbf6f", "#cab2d6", "#fb9a99"};

StringRef sideOf(const Function &F) {
  StringRef Target = F.getFnAttribute(TargetAttr).getValueAsString();
  return Target.empty() ? "host" : Target;
}

/// In a label, Graphviz gives backslashes and entities a meaning.
std::string quote(StringRef Text) {
  constexpr size_t Longest = 100;
  std::string Quoted = "\"";
  for (char Each : Text.take_front(Longest))
    Quoted += Each == '&'    ? "&amp;"
              : Each == '"'  ? "\\\""
              : Each == '\\' ? "\\\\"
                             : std::string(1, Each);
  return Quoted + (Text.size() > Longest ? "...\"" : "\"");
}

std::string labelOf(const Function &F) {
  StringRef Name = F.getName();
  Name.consume_front((sideOf(F) + ".").str());
  return demangle(Name);
}

} // namespace

Error drawCallGraph(StringRef Path, raw_ostream &OS) {
  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Path, Problem, Context);
  if (!M)
    return createFileError(
        Path, createStringError(
                  Problem.getMessage() +
                  "; --dot needs a module, as from hetcc -c -emit-llvm"));

  MapVector<StringRef, SmallVector<const Function *>> Sides;
  Sides["host"];
  DenseMap<const Function *, unsigned> Numbers;
  SetVector<std::pair<const Function *, const Function *>> Edges;
  for (const Function &F : *M) {
    if (F.isDeclaration())
      continue;
    Sides[sideOf(F)].push_back(&F);
    Numbers.try_emplace(&F, Numbers.size());
    // A launch names its kernels as arguments.
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        for (const Value *Operand : Call->operand_values())
          if (const auto *To =
                  dyn_cast<Function>(Operand->stripPointerCastsAndAliases());
              To && !To->isDeclaration() &&
              (Operand == Call->getCalledOperand() || sideOf(*To) != sideOf(F)))
            Edges.insert({&F, To});
  }

  OS << "digraph {\n  rankdir=LR\n  node [shape=box, style=filled]\n";
  for (const auto &[Index, Side] : enumerate(Sides)) {
    OS << "  subgraph cluster" << Index << " {\n    label=" << quote(Side.first)
       << '\n';
    for (const Function *F : Side.second)
      OS << "    f" << Numbers[F] << " [label=" << quote(labelOf(*F))
         << ", fillcolor=\""
         << Colours[Index ? 1 + (Index - 1) % (std::size(Colours) - 1) : 0]
         << "\"]\n";
    OS << "  }\n";
  }
  for (auto [From, To] : Edges)
    OS << "  f" << Numbers[From] << " -> f" << Numbers[To]
       << (sideOf(*From) == sideOf(*To)
               ? "\n"
               : " [style=dashed, color=red, label=launch]\n");
  OS << "}\n";
  return Error::success();
}

} // namespace het
