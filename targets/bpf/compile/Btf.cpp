#include "targets/bpf/compile/Btf.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace het::bpf {

constexpr uint64_t PointerBits = 64;

Btf::Btf(Module &View, StringRef UnitName)
    : Debug(View), File(Debug.createFile(UnitName, "")),
      Unit(Debug.createCompileUnit(dwarf::DW_LANG_C11, File, "hetcc",
                                   /*isOptimized=*/true, "", 0)) {
  if (!View.getModuleFlag("Debug Info Version"))
    View.addModuleFlag(Module::Warning, "Debug Info Version",
                       DEBUG_METADATA_VERSION);
}

DIType *Btf::bytes(uint64_t Count) {
  return Debug.createArrayType(
      Count * 8, 0, Debug.createBasicType("char", 8, dwarf::DW_ATE_signed_char),
      Debug.getOrCreateArray(Debug.getOrCreateSubrange(0, int64_t(Count))));
}

void Btf::describe(GlobalVariable &Variable, DIType *Type) {
  Variable.addDebugInfo(Debug.createGlobalVariableExpression(
      Unit, Variable.getName(), "", File, 0, Type, false));
}

void Btf::describeBytes(GlobalVariable &Variable) {
  describe(Variable, bytes(Variable.getValueType()->getArrayNumElements()));
}

/// libbpf reads a field's value from its type: a pointer to an array so long.
void Btf::describeMap(GlobalVariable &Map, const MapFields &Fields) {
  SmallVector<Metadata *> Members;
  for (auto [Name, Value] : Fields)
    Members.push_back(Debug.createMemberType(
        Unit, Name, File, 0, PointerBits, 0, Members.size() * PointerBits,
        DINode::FlagZero, Debug.createPointerType(bytes(Value), PointerBits)));
  describe(Map, Debug.createStructType(Unit, "", File, 0,
                                       Members.size() * PointerBits, 0,
                                       DINode::FlagZero, nullptr,
                                       Debug.getOrCreateArray(Members)));
}

void Btf::describeFunction(Function &F, const DISubprogram *Source) {
  LLVMContext &C = F.getContext();
  unsigned Bits = F.getReturnType()->getIntegerBitWidth();
  DIType *Result = Debug.createBasicType(Bits == 32 ? "int" : "long", Bits,
                                         dwarf::DW_ATE_signed);
  bool TakesContext = F.getArg(0)->getType()->isPointerTy();
  DIType *Parameter =
      TakesContext ? Debug.createPointerType(nullptr, PointerBits) : Result;
  SmallVector<Metadata *> Types{Result};
  Types.append(F.arg_size(), Parameter);
  DIFile *Where = Source ? Source->getFile() : File;
  unsigned Line = Source ? Source->getLine() : 1;
  DISubprogram *Scope = Debug.createFunction(
      Unit, F.getName(), "", Where, Line,
      Debug.createSubroutineType(Debug.getOrCreateTypeArray(Types)), Line,
      DINode::FlagPrototyped,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
  // The tag tells Linux what a global function's parameter is.
  Metadata *Tag = MDNode::get(
      C, {MDString::get(C, "btf_decl_tag"), MDString::get(C, "arg:ctx")});
  for (unsigned Number = 1; Number <= F.arg_size(); ++Number)
    Debug.createParameterVariable(
        Scope, TakesContext ? "context" : "x" + utostr(Number), Number, Where,
        Line, Parameter, /*AlwaysPreserve=*/true, DINode::FlagZero,
        TakesContext && !F.hasSection() ? Debug.getOrCreateArray(Tag)
                                        : nullptr);
  Debug.finalizeSubprogram(Scope);
  F.setSubprogram(Scope);
}

void Btf::place(Instruction &I, StringRef Line) {
  auto [Name, Digits] = Line.rsplit(':');
  unsigned Number = 0;
  Digits.getAsInteger(10, Number);
  I.setDebugLoc(
      DILocation::get(I.getContext(), Number, 0,
                      Debug.createLexicalBlockFile(
                          I.getFunction()->getSubprogram(),
                          Debug.createFile(Name, "", std::nullopt, "\n"))));
}

void Btf::place(Instruction &I, const DILocation &At) {
  I.setDebugLoc(
      DILocation::get(I.getContext(), At.getLine(), At.getColumn(),
                      Debug.createLexicalBlockFile(
                          I.getFunction()->getSubprogram(), At.getFile())));
}

} // namespace het::bpf
