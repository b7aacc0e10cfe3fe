#include "driver/Constructors.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

std::unique_ptr<Module> het::takeConstructors(Module &M,
                                              const std::string &Name) {
  constexpr int DefaultPriority = 65535;
  if (!M.getNamedGlobal("llvm.global_ctors"))
    return nullptr;
  // Those of templates and inline variables have a key, and no order.
  SmallVector<Constant *> Taken;
  transformGlobalCtors(M, [&](Constant *Entry) -> Constant * {
    if (!cast<ConstantInt>(Entry->getAggregateElement(0U))
             ->equalsInt(DefaultPriority) ||
        !Entry->getAggregateElement(2U)->isNullValue())
      return Entry;
    Taken.push_back(Entry->getAggregateElement(1U));
    return nullptr;
  });
  if (Taken.empty())
    return nullptr;

  IRBuilder<> B(M.getContext());
  FunctionType *Type = FunctionType::get(B.getVoidTy(), false);
  auto Declare = [&](Module &In) {
    Function *F =
        Function::Create(Type, GlobalValue::ExternalLinkage, Name, In);
    F->setVisibility(GlobalValue::HiddenVisibility);
    return F;
  };
  Function *All = Declare(M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", All));
  for (Constant *Each : Taken)
    B.CreateCall(Type, Each);
  B.CreateRetVoid();
  appendToCompilerUsed(M, All);

  auto Stub = std::make_unique<Module>(Name, M.getContext());
  Stub->setTargetTriple(M.getTargetTriple());
  Stub->setDataLayout(M.getDataLayout());
  appendToGlobalCtors(*Stub, Declare(*Stub), DefaultPriority);
  return Stub;
}
