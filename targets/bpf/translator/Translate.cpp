// The order of the steps, and the link into one block of code.

#include "targets/bpf/translator/Translate.h"
#include "targets/bpf/translator/Steps.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace llvm::orc;

namespace het::bpf::translator {
namespace {

/// The optimising code generator's time grows with the square of this.
constexpr size_t MaxOptimizedBlocks = 4000;

/// Copies what ORC has linked. It lies in one allocation and refers to itself
/// by distances, so the copy runs anywhere.
class Snapshot final : public ObjectLinkingLayer::Plugin {
public:
  std::string Bytes;
  ExecutorAddr Start{~uint64_t{0}};

  void modifyPassConfig(MaterializationResponsibility &, jitlink::LinkGraph &,
                        jitlink::PassConfiguration &Passes) override {
    Passes.PostFixupPasses.emplace_back(
        [this](jitlink::LinkGraph &Graph) { return take(Graph); });
  }
  Error notifyFailed(MaterializationResponsibility &) override {
    return Error::success();
  }
  Error notifyRemovingResources(JITDylib &, ResourceKey) override {
    return Error::success();
  }
  void notifyTransferringResources(JITDylib &, ResourceKey,
                                   ResourceKey) override {}

private:
  Error take(jitlink::LinkGraph &Graph) {
    SmallVector<jitlink::Block *> Blocks;
    for (jitlink::Block *Each : Graph.blocks()) {
      if (Each->getSection().getMemLifetime() != MemLifetime::Standard ||
          !Each->getSize())
        continue;
      if ((Each->getSection().getMemProt() & MemProt::Write) != MemProt::None)
        return createStringError("its translation needs writable data");
      Blocks.push_back(Each);
      Start = std::min(Start, Each->getAddress());
    }
    for (jitlink::Block *Each : Blocks) {
      size_t Offset = Each->getAddress() - Start;
      Bytes.resize(std::max(Bytes.size(), Offset + Each->getSize()));
      if (!Each->isZeroFill())
        copy(Each->getContent(), &Bytes[Offset]);
    }
    return Error::success();
  }
};

Expected<std::string> link(ThreadSafeModule Code,
                           JITTargetMachineBuilder Host) {
  auto Copy = std::make_shared<Snapshot>();
  auto Jit = LLJITBuilder()
                 .setJITTargetMachineBuilder(std::move(Host))
                 .setPlatformSetUp(setUpInactivePlatform)
                 .setLinkProcessSymbolsByDefault(false)
                 .setObjectLinkingLayerCreator([&](ExecutionSession &Session) {
                   auto Layer = std::make_unique<ObjectLinkingLayer>(Session);
                   Layer->addPlugin(Copy);
                   return Layer;
                 })
                 .create();
  if (!Jit)
    return Jit.takeError();
  if (Error E = (*Jit)->addIRModule(std::move(Code)))
    return E;
  Expected<ExecutorAddr> Entry = (*Jit)->lookup(EntryName);
  if (!Entry)
    return Entry.takeError();
  return abi::encode(
      abi::executor::Reply{"", Copy->Bytes, *Entry - Copy->Start});
}

Expected<std::string> compile(const abi::executor::Request &Program) {
  Expected<Flow> Code = analyze(Program);
  if (!Code)
    return Code.takeError();
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  JITTargetMachineBuilder Host =
      cantFail(JITTargetMachineBuilder::detectHost());
  Host.setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  Host.getOptions().AllowFPOpFusion = FPOpFusion::Strict;
  // Each lane of these would need a check of its own.
  if (Host.getTargetTriple().isX86())
    Host.addFeatures({"+prefer-no-gather", "+prefer-no-scatter"});
  auto Machine = Host.createTargetMachine();
  if (!Machine)
    return Machine.takeError();

  auto Context = std::make_unique<LLVMContext>();
  auto M = std::make_unique<Module>("bpf", *Context);
  M->setTargetTriple(Host.getTargetTriple());
  M->setDataLayout((*Machine)->createDataLayout());
  lift(*Code, Program, **Machine, *M);
  optimize(*M, **Machine);
  if (Error E = confine(*M))
    return E;
  StripDebugInfo(*M);
  if (any_of(*M, [](Function &F) { return F.size() > MaxOptimizedBlocks; }))
    Host.setCodeGenOptLevel(CodeGenOptLevel::None);
  if (verifyModule(*M, &errs()))
    return createStringError("its translation is not valid IR");
  return link({std::move(M), std::move(Context)}, std::move(Host));
}

} // namespace

std::string translate(const abi::executor::Request &Program) {
  Expected<std::string> Reply = compile(Program);
  return Reply ? *Reply
               : abi::encode(abi::executor::Reply{toString(Reply.takeError())});
}

} // namespace het::bpf::translator
