#include "passes/Annotations.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace het {

constexpr StringLiteral Annotations = "llvm.global.annotations";

/// The name in an entry of llvm.global.annotations, if it is one of ours.
static StringRef ourAnnotation(const Value *Entry) {
  const auto *Fields = dyn_cast<ConstantStruct>(Entry);
  StringRef Text;
  if (!Fields || Fields->getNumOperands() < 2 ||
      !isa<GlobalValue>(Fields->getOperand(0)) ||
      !getConstantStringInfo(Fields->getOperand(1), Text))
    return "";
  return Text.consume_front("het.") ? Text : "";
}

static ArrayRef<Use> annotationsOf(const Module &M) {
  const GlobalVariable *List = M.getNamedGlobal(Annotations);
  if (!List || !List->hasInitializer())
    return {};
  return {List->getInitializer()->op_begin(), List->getInitializer()->op_end()};
}

static Location locationOf(const ConstantStruct &Fields) {
  StringRef File;
  auto *Line = Fields.getNumOperands() > 3
                   ? dyn_cast<ConstantInt>(Fields.getOperand(3))
                   : nullptr;
  if (!Line || !getConstantStringInfo(Fields.getOperand(2), File))
    return {};
  return {File.str(), unsigned(Line->getZExtValue()), 1};
}

bool hasAnnotations(const Module &M) {
  return any_of(annotationsOf(M),
                [](const Use &U) { return !ourAnnotation(U).empty(); });
}

std::vector<Annotation> takeAnnotations(Module &M, StringRef Name) {
  std::vector<Annotation> Taken;
  SmallVector<Constant *> Others;
  for (const Use &Entry : annotationsOf(M))
    if (auto *Fields = dyn_cast<ConstantStruct>(Entry);
        ourAnnotation(Entry) == Name)
      Taken.push_back(
          {cast<GlobalValue>(Fields->getOperand(0)), locationOf(*Fields)});
    else
      Others.push_back(cast<Constant>(Entry));
  if (Taken.empty())
    return Taken;
  GlobalVariable *Old = M.getNamedGlobal(Annotations);
  Old->replaceAllUsesWith(PoisonValue::get(Old->getType()));
  Old->eraseFromParent();
  if (!Others.empty()) {
    auto *Type = ArrayType::get(Others.front()->getType(), Others.size());
    (new GlobalVariable(M, Type, false, GlobalValue::AppendingLinkage,
                        ConstantArray::get(Type, Others), Annotations))
        ->setSection("llvm.metadata");
  }
  return Taken;
}

} // namespace het
