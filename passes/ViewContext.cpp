#include "passes/ViewContext.h"
#include "passes/CallGraph.h"
#include "passes/CheckBarriers.h"
#include "passes/DeviceFunctions.h"
#include "passes/Diagnostic.h"
#include "passes/InexactMath.h"
#include "passes/NoteThreads.h"
#include "passes/Steps.h"
#include "passes/Targets.h"
#include "passes/Versions.h"
#include "passes/View.h"
#include "passes/Vocabulary.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace het {
namespace {

bool isPortable(const Function &F) { return F.hasFnAttribute(PortableAttr); }

/// Whether \p F is as a front end left it. A second run of the optimiser on IR
/// from clang -O2 would no longer give clang's object.
bool isUnoptimized(const Function &F) {
  return !F.isDeclaration() &&
         any_of(F.getEntryBlock(), [](const Instruction &I) {
           return isa<AllocaInst>(I) && !I.use_empty() &&
                  isAllocaPromotable(cast<AllocaInst>(&I));
         });
}

/// Placed functions are internal, so LLVM inlines a chain of any length, one
/// level at a time, and simplifies the growing body again at each.
void cutDeepCallChains(Module &View) {
  constexpr unsigned MaxInlinedDepth = 100;
  DenseMap<const Function *, unsigned> Depths;
  llvm::CallGraph Graph(View);
  for (const CallGraphNode *Node : post_order(&Graph)) {
    Function *F = Node->getFunction();
    if (!F || F->isDeclaration() || F->hasFnAttribute(Attribute::NoInline))
      continue;
    unsigned Depth = 1;
    for (const CallGraphNode::CallRecord &Call : *Node)
      Depth = std::max(Depth, Depths.lookup(Call.second->getFunction()) + 1);
    if (Depth > MaxInlinedDepth && isPortable(*F) && !isKernel(*F) &&
        !F->hasFnAttribute(Attribute::AlwaysInline))
      F->addFnAttr(Attribute::NoInline);
    else
      Depths[F] = Depth;
  }
}

/// A kernel is a few wrappers around the user's body, which LLVM would simplify
/// again inside each.
void inlineBodiesFirst(Function &Wrapper) {
  constexpr unsigned MaxWrapperSize = 40;
  if (Wrapper.size() != 1 || Wrapper.getInstructionCount() > MaxWrapperSize)
    return;
  for (Instruction &I : instructions(Wrapper))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (Function *Body = Call->getCalledFunction();
          Body && Body->hasLocalLinkage() && Body->hasOneUse() &&
          isPortable(*Body) && !Body->hasFnAttribute(Attribute::NoInline)) {
        Body->addFnAttr(Attribute::AlwaysInline);
        inlineBodiesFirst(*Body);
      }
}

/// Messages stay on the host; the device reports only a number.
void numberFailures(Lowering &Job) {
  Module &View = Job.View;
  StringMap<unsigned> Sites;
  for (GlobalVariable &Message : make_early_inc_range(View.globals())) {
    StringRef Text;
    if (!Message.hasAttribute(FailureMessageAttr) ||
        !getConstantStringInfo(&Message, Text))
      continue;
    unsigned &Site = Sites[Text];
    if (!Site)
      Site = Job.addFailure(Text.str());
    Message.replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(View.getContext()), Site),
        Message.getType()));
    Message.eraseFromParent();
  }
  for (CallInst *Call : callsOf(View, Word::Fail)) {
    IRBuilder<> B(Call);
    Value *Site = B.CreatePtrToInt(Call->getArgOperand(0), B.getInt64Ty());
    B.CreateCall(declareWord(View, Word::FailAt),
                 B.CreateTrunc(Site, B.getInt32Ty()));
    Call->eraseFromParent();
  }
}

Error linkPortableFunctions(Module &View, const CodeOptions &Options) {
  if (none_of(View, [](const Function &F) {
        return F.isDeclaration() && isPortableFunction(F.getName());
      }))
    return Error::success();
  if (Error E = linkBitcodeLibrary(View, Options.LibraryDir + "/portable.bc"))
    return E;
  // Or LLVM would take them for the C library's, and call others of that.
  for (Function &F : View)
    if (F.hasLocalLinkage() && isPortableFunction(F.getName()))
      F.setName("het_" + F.getName());
  return Error::success();
}

/// Takes \p Name's view out, calls \p Run on it, and puts it back.
Error withView(Module &M, StringRef Name, const CodeOptions &Options,
               function_ref<Error(Module &, ViewContext &)> Run) {
  std::unique_ptr<Module> View = takeView(M, Name);
  Error Result = [&]() -> Error {
    auto Context =
        ViewContext::create(*View, Name, M.getTargetTriple(), Options);
    return Context ? Run(*View, *Context) : Context.takeError();
  }();
  putView(M, Name, std::move(View));
  return Result;
}

Error onEachView(Module &M, const CodeOptions &Options,
                 void (ViewContext::*Run)()) {
  for (const TargetEntry &Entry : targetsOf(M))
    if (Error E = withView(M, Entry.Name, Options,
                           [&](Module &, ViewContext &Context) {
                             (Context.*Run)();
                             return Error::success();
                           }))
      return E;
  return Error::success();
}

} // namespace

Expected<ViewContext> ViewContext::create(Module &View, StringRef Name,
                                          const Triple &Host,
                                          const CodeOptions &Options) {
  ViewContext Context(View, Options);
  TargetEntry Entry;
  Entry.Name = Name;
  Entry.Triple = View.getTargetTriple().str();
  if (Error E = createTarget(Entry, Host).moveInto(Context.For))
    return E;
  if (Error E =
          Context.For->createMachine(View, Options).moveInto(Context.Machine))
    return E;
  // The view of a hand-written module may list only part of the layout.
  View.setDataLayout(Context.Machine->createDataLayout());
  bool Vectorize = Context.For->levelFor(Options.Level).getSpeedupLevel() > 1;
  if (Error E = ViewPipeline::create(View.getContext(), *Context.Machine,
                                     Options, Vectorize)
                    .moveInto(Context.Pipeline))
    return E;
  return Context;
}

void ViewContext::simplify() {
  if (Options->ChecksBarriers && For->linksIntoHost())
    checkBarriers(*View);
  cutDeepCallChains(*View);
  if (For->levelFor(Options->Level) != OptimizationLevel::O0)
    for (Function *Kernel : kernelsOf(*View))
      inlineBodiesFirst(*Kernel);
  if (any_of(*View, isPortable) || !entriesOf(*View).empty())
    Pipeline->simplify(*View, For->levelFor(Options->Level));
  else
    Pipeline->optimize(*View, any_of(*View, isUnoptimized)
                                  ? Options->Level
                                  : OptimizationLevel::O0);
  for (Function &F : *View)
    if (isPortable(F))
      pinInexactMath(F);
}

void ViewContext::resimplify() {
  SmallVector<Function *> Changed = kernelsOf(*View);
  erase_if(Changed, [](Function *F) { return !F->hasFnAttribute(StaleAttr); });
  for (Function *F : Changed)
    F->removeFnAttr(StaleAttr);
  if (OptimizationLevel Level = For->levelFor(Options->Level);
      !Changed.empty() && Level != OptimizationLevel::O0)
    Pipeline->simplify(Changed, Level);
}

Expected<Lowering> ViewContext::lower(StringRef TableSymbol) {
  keepOnlyKernels(*View);
  resimplify();
  SmallVector<Function *> Kernels = kernelsOf(*View);
  Lowering Job{*View,     {Kernels.begin(), Kernels.end()},
               *Options,  *Machine,
               *Pipeline, TableSymbol.str(),
               {},        {}};
  append_range(Job.Variables, variablesOf(*View));
  if (Kernels.empty() && Job.Variables.empty())
    return Job;

  het::ErrorList Undefined;
  for (Function *Callee : deferredCalleesOf(*View))
    Undefined.add(undefinedCalleeError(*Callee));
  for (GlobalValue *G : reachableFrom(entriesOf(*View)))
    if (isa<GlobalVariable>(G) && G->isDeclaration())
      Undefined.add(
          errorAt(*G, "undefined device variable '" + sourceNameOf(*G) + "'",
                  "define it in a file of the same link, and build both with "
                  "-rdc=true"));
  if (Error E = Undefined.take())
    return E;
  if (Error E = linkPortableFunctions(*View, *Options))
    return E;
  numberFailures(Job);
  if (For->linksIntoHost())
    noteFailingThreads(Job);
  if (Error E = For->lower(Job))
    return E;
  Pipeline->runPlugins(*View, For->levelFor(Options->Level));

  std::string Why;
  if (raw_string_ostream OS(Why); verifyModule(*View, &OS))
    return createStringError("internal error: lowering for '" + For->Name +
                             "' made invalid IR: " + Why);
  return Job;
}

void keepOnlyKernels(Module &View) {
  if (none_of(View, isPortable))
    return;
  for (Function &F : View)
    if (isPortable(F) && !isKernel(F) && !F.isDeclaration())
      F.setLinkage(GlobalValue::InternalLinkage);
  eraseUnusedGlobals(View);
}

SmallVector<Function *> kernelsOf(Module &View) {
  SmallVector<Function *> Kernels;
  for (Function &F : View)
    if (isKernel(F))
      Kernels.push_back(&F);
  return Kernels;
}

SmallVector<GlobalVariable *> variablesOf(Module &View) {
  SmallVector<GlobalVariable *> Variables;
  for (GlobalVariable &Variable : View.globals())
    if (isEntry(Variable))
      Variables.push_back(&Variable);
  return Variables;
}

SmallVector<GlobalValue *> entriesOf(Module &View) {
  auto Entries = to_vector_of<GlobalValue *>(kernelsOf(View));
  append_range(Entries, variablesOf(View));
  return Entries;
}

SmallVector<Function *> deferredCalleesOf(Module &View) {
  SmallVector<Function *> Callees;
  for (GlobalValue *G : reachableFrom(entriesOf(View)))
    if (auto *F = dyn_cast<Function>(G);
        F && F->isDeclaration() && isPortable(*F))
      Callees.push_back(F);
  return Callees;
}

Error undefinedCalleeError(const Function &Callee) {
  return errorAt(Callee,
                 "undefined device function '" + sourceNameOf(Callee) + "'",
                 "a kernel can call a function of another file only if its "
                 "definition is marked HET_DEVICE_FUNCTION (in CUDA: built "
                 "with -rdc=true), compiled by hetcc "
                 "and linked into the same program or library; otherwise it "
                 "is host-only");
}

Error simplifyDevices(Module &M, const CodeOptions &Options) {
  return onEachView(M, Options, &ViewContext::simplify);
}

Error resimplifyDevices(Module &M, const CodeOptions &Options) {
  if (none_of(M, [](const Function &F) { return F.hasFnAttribute(StaleAttr); }))
    return Error::success();
  return onEachView(M, Options, &ViewContext::resimplify);
}

Error runOnTarget(Module &M, StringRef Name, StringRef Passes,
                  const CodeOptions &Options) {
  return withView(M, Name, Options, [&](Module &View, ViewContext &Context) {
    return Context.pipeline().run(View, Passes);
  });
}

} // namespace het
