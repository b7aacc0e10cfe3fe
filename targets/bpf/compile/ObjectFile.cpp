#include "targets/bpf/compile/ObjectFile.h"
#include "targets/bpf/compile/ConstantPool.h"
#include "targets/bpf/compile/Steps.h"
#include "targets/bpf/fit/Chosen.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace het::bpf {

ObjectFile::ObjectFile(Lowering &Job)
    : Device(profileOf(Job.Options)),
      LikeLinux(Device.ProgramTypes.hasAsLinux("syscall") &&
                Device.MapKinds.hasAsLinux("array") &&
                Device.Helpers.hasAsLinux("map_lookup_elem") &&
                !Device.MapEntryBytes),
      Job(Job), M(Job.View), Types(M, "<kernels>") {
  Manifest.LibraryDir = Job.Options.LibraryDir;
  Manifest.SuitsArena = !LikeLinux || (Device.allows("addr_space_cast") &&
                                       Device.MapKinds.hasAsLinux("arena"));
  if (!LikeLinux)
    return;
  createHeapMap();
  IRBuilder<> B(M.getContext());
  HeapLimit = createVariable(
      ConstantStruct::getAnon(
          {B.getInt64(abi::bpf::MaxArrayBytes - 1), B.getInt64(0)}),
      "het_limit", abi::bpf::LimitSection);
}

GlobalVariable *ObjectFile::createVariable(Constant *Value, StringRef Name,
                                           StringRef Section) {
  auto *Variable =
      new GlobalVariable(M, Value->getType(), Section.starts_with(".rodata"),
                         GlobalValue::ExternalLinkage, Value, Name);
  Variable->setSection(Section);
  Variable->setAlignment(Align(8));
  Variable->setDSOLocal(true);
  return Variable;
}

void ObjectFile::createHeapMap() {
  constexpr uint64_t ArrayMap = 2, Mappable = 1 << 10;
  const MapFields Fields = {
      {"type", ArrayMap},
      {"map_flags", Mappable},
      {"max_entries", 1},
      {"key_size", sizeof(uint32_t)},
      {"value_size", abi::bpf::MaxArrayBytes + abi::bpf::CheckedBytes}};

  HeapMap =
      createVariable(Constant::getNullValue(ArrayType::get(
                         PointerType::get(M.getContext(), 0), Fields.size())),
                     abi::bpf::HeapMap, ".maps");
  Types.describeMap(*HeapMap, Fields);
}

Function &ObjectFile::createFunction(const Twine &Name, unsigned ResultBits) {
  LLVMContext &C = M.getContext();
  Function &F =
      *Function::Create(FunctionType::get(Type::getIntNTy(C, ResultBits),
                                          PointerType::get(C, 0), false),
                        GlobalValue::ExternalLinkage, Name, M);
  F.getArg(0)->setName("context");
  adopt(F);
  return F;
}

void ObjectFile::adopt(Function &F) {
  F.setLinkage(GlobalValue::ExternalLinkage);
  F.setDSOLocal(true);
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::NoUnwind);
  F.addFnAttr("no-jump-tables", "true");
}

Function &ObjectFile::createProgram(const Twine &Name, bool IsFlat) {
  Function &F = createFunction(Name, 32);
  // A question mark keeps libbpf from loading it unasked.
  F.setSection(!LikeLinux ? "het_kernel" : IsFlat ? "?syscall" : "syscall");
  return F;
}

Function &ObjectFile::createRegion(const Twine &Name) {
  return createFunction(Name, 64);
}

void ObjectFile::describe(Function &F, bool NamesAccesses) {
  Types.describeFunction(F, nullptr);
  for (Instruction &I : instructions(F)) {
    const DILocation *Old = I.getDebugLoc();
    std::string Line = NamesAccesses && addressOf(I) ? lineOf(I) : "";
    I.dropUnknownNonDebugMetadata({LLVMContext::MD_prof});
    I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    // BTF quotes the source, which only -g asks for.
    if (!Line.empty())
      Types.place(I, Line);
    else if (Old &&
             Old->getScope()->getSubprogram()->getUnit()->getEmissionKind() !=
                 DICompileUnit::NoDebug)
      Types.place(I, *Old);
    else
      I.setDebugLoc(DILocation::get(M.getContext(), 0, 0, F.getSubprogram()));
  }
}

ConstantInt *ObjectFile::failureState(StringRef Line, StringRef Cause) {
  std::string Message =
      (Line.empty() ? Cause.str() : (Line + ": " + Cause).str());
  unsigned &Site = Sites[Message];
  if (!Site)
    Site = Job.addFailure(Message);
  return ConstantInt::getSigned(Type::getInt64Ty(M.getContext()),
                                abi::bpf::stateOfFailure(Site));
}

void ObjectFile::addKernel(abi::bpf::KernelPlan Plan) {
  Manifest.Kernels.push_back(std::move(Plan));
}

void ObjectFile::addVariable(uint64_t Offset) {
  Manifest.Variables.push_back(Offset);
}

void ObjectFile::finish(const ConstantPool &Constants) {
  Manifest.PoolBytes = Constants.Size;
  for (const auto &[Offset, Bytes] : Constants.Initializers)
    Manifest.Initializers.push_back({Offset, Bytes});
  Manifest.Relocations = Constants.Relocations;
  createVariable(ConstantDataArray::getString(M.getContext(),
                                              abi::encode(Manifest), false),
                 "het_manifest", abi::bpf::ManifestSection);
  Types.finish();
}

} // namespace het::bpf
