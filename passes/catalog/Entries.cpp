// Each HET_CATALOG line leaves a constant, whose types C++ has worked out from
// the function's own. It becomes an entry of one record, and a function whose
// address is its ID:
//
//   @e = {"sum", "fast", "dfaf", @thunk, ...}     define
//   @het_sum_fast_1a2b(...)
//                                                   call @thunk(...)

#include "passes/catalog/Entries.h"
#include "passes/Annotations.h"
#include "passes/Diagnostic.h"
#include "passes/Images.h"
#include "passes/SplitHost.h"
#include "passes/catalog/Lower.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace llvm;

namespace het::catalog {

Constant *SourceStruct::at(size_t Offset, llvm::Type *T) const {
  if (!Variable || !Variable->hasInitializer())
    return nullptr;
  return ConstantFoldLoadFromConst(Variable->getInitializer(), T,
                                   APInt(64, Start + Offset),
                                   Variable->getDataLayout());
}

Constant *SourceStruct::pointer(size_t Offset) const {
  return Variable ? at(Offset, PointerType::get(Variable->getContext(), 0))
                  : nullptr;
}

StringRef SourceStruct::text(size_t Offset) const {
  Constant *Pointer = pointer(Offset);
  if (!Pointer)
    return "";
  const DataLayout &DL = Variable->getDataLayout();
  APInt Within(64, 0);
  SourceStruct Bytes{
      dyn_cast<GlobalVariable>(
          Pointer->stripAndAccumulateConstantOffsets(DL, Within, true)),
      Within.getZExtValue()};
  std::string Text;
  while (auto *Next = dyn_cast_or_null<ConstantInt>(Bytes.at(
             Text.size(), llvm::Type::getInt8Ty(Variable->getContext())))) {
    if (Next->isZero())
      break;
    Text += char(Next->getZExtValue());
  }
  // The context keeps it.
  return MDString::get(Variable->getContext(), Text)->getString();
}

uint64_t SourceStruct::word(size_t Offset) const {
  auto *Number = dyn_cast_or_null<ConstantInt>(
      Variable ? at(Offset, llvm::Type::getInt64Ty(Variable->getContext()))
               : nullptr);
  return Number ? Number->getZExtValue() : 0;
}

static Error readNeeds(SourceStruct From, uint8_t Built, Entry &Into) {
  From.Start += offsetof(het_entry_, needs);
  StringRef Named = From.text(offsetof(het_needs_, devices));
  auto Runs = parseDevices(Named),
       Groups = parseGroups(From.text(offsetof(het_needs_, groups)));
  if (!Runs || !Groups)
    return createStringError(Runs ? Groups.error() : Runs.error());
  uint8_t Able = Into.How == Convention::Launch ? Built
                 : Named.empty()                ? uint8_t(Cpu)
                                                : *Runs;
  Into.Runs = Named.empty() ? Able : *Runs & Able;
  Into.Groups = *Groups;

  uint64_t Alignment = From.word(offsetof(het_needs_, alignment));
  if (!isPowerOf2_64(Alignment) || Alignment > abi::MemoryAlign)
    return createStringError("its alignment must be a power of two, up to 256");
  Into.Alignment = Alignment;
  Into.Version = From.word(offsetof(het_needs_, version));
  Into.Priority = int32_t(From.word(offsetof(het_needs_, priority)));
  auto Fixed = bit_cast<double>(From.word(offsetof(het_needs_, fixed_ns))),
       Item = bit_cast<double>(From.word(offsetof(het_needs_, item_ns)));
  if (Fixed == -1 && Item == -1)
    return Error::success();
  if (!(Fixed >= 0 && Fixed <= 1e15 && Item >= 0 && Item <= 1e15))
    return createStringError("a cost must be from 0 to 1e15 nanoseconds");
  Into.FixedPicoseconds = std::llround(Fixed * 1000);
  Into.ItemPicoseconds = std::llround(Item * 1000);
  return Error::success();
}

Expected<Entry> ModuleCatalog::read(SourceStruct From) {
  Entry Made;
  StringRef Signature = From.text(offsetof(het_entry_, signature));
  auto *Thunk =
      dyn_cast_or_null<Function>(From.pointer(offsetof(het_entry_, thunk)));
  Made.Operation = From.text(offsetof(het_entry_, operation));
  Made.Name = From.text(offsetof(het_entry_, name));
  if (!Thunk || Signature.size() < 2 ||
      Signature.size() > 2 + 2 * MaxArguments || Made.Operation.empty())
    return createStringError(
        "it needs an operation's name, and a function of up to 32 arguments");
  Made.Code = Thunk;
  Made.How = Signature[0] == 'd' ? Convention::Launch : Convention::Host;
  Made.Results =
      Signature[1] == '-' ? "" : Own.keep(std::string{'s', Signature[1]});
  Made.Arguments = Signature.drop_front(2);
  if (!Made.isValid())
    return createStringError("its signature is damaged");
  if (Error E = readNeeds(From, Built, Made))
    return E;

  std::string Symbol =
      ("het_" + StringRef(Made.Operation) + "_" + Made.Name).str();
  std::string Identity =
      (Symbol + Signature + Twine(Made.Version) + Thunk->getName()).str();
  // Two files may each have a static function of one name.
  if (Thunk->hasLocalLinkage())
    Identity += M.getSourceFileName() + std::to_string(Made.Priority);
  std::ranges::replace_if(Symbol, std::not_fn(isAlnum), '_');
  Made.Symbol = Own.keep(Symbol + "_" +
                         utohexstr(uint32_t(xxh3_64bits(Identity)), true, 8));
  return Made;
}

/// A static function's record does not go through the symbol, which the linker
/// may take from another object.
Constant &ModuleCatalog::exportThunk(const Entry &Kernel) {
  if (GlobalAlias *Known = M.getNamedAlias(Kernel.Symbol))
    return thunkOf(Kernel)->hasLocalLinkage() ? *Known->getAliasee() : *Known;
  Function *Thunk = thunkOf(Kernel);
  Function &F = *Function::Create(Thunk->getFunctionType(),
                                  GlobalValue::InternalLinkage, "het.entry", M);
  GlobalAlias *Symbol =
      GlobalAlias::create(GlobalValue::WeakAnyLinkage, Kernel.Symbol, &F);
  Symbol->setVisibility(GlobalValue::ProtectedVisibility);
  F.setAttributes(Thunk->getAttributes());
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
  B.CreateCall(Thunk, SmallVector<Value *>(make_pointer_range(F.args())))
      ->setTailCall();
  B.CreateRetVoid();
  return Thunk->hasLocalLinkage() ? static_cast<Constant &>(F) : *Symbol;
}

GlobalVariable &createUnit(GlobalVariable &Record,
                           ArrayRef<Constant *> Thunks) {
  auto Define = [&](Constant *Contents, const char *Name) {
    return new GlobalVariable(*Record.getParent(), Contents->getType(), true,
                              GlobalValue::PrivateLinkage, Contents, Name);
  };
  Constant *Table =
      Define(ConstantArray::get(ArrayType::get(Record.getType(), Thunks.size()),
                                Thunks),
             "het.thunks");
  return *Define(ConstantStruct::getAnon({&Record, Table}), "het.catalog");
}

Error ModuleCatalog::publish(StringRef LibraryDir) {
  het::ErrorList Errors;
  for (const Annotation &Line : takeAnnotations(M, EntryAnnotation)) {
    auto *Variable = dyn_cast<GlobalVariable>(Line.Subject);
    Expected<Entry> Made = read({Variable});
    if (!Made)
      Errors.add(make_error<Diagnostic>(
          Remark{Line.Where, "this catalog entry is not valid: " +
                                 toString(Made.takeError())},
          std::vector<Remark>()));
    else if (Made->Runs)
      Own.Entries.push_back(*Made);
    removeFromUsedLists(M, [&](Constant *Each) { return Each == Variable; });
  }
  // The runtime must also learn when the object of a call that it remembers
  // goes.
  bool Calls = callsAtRunTime(M) || M.getFunction(CallMarker);
  if (!Errors.empty() || (Own.Entries.empty() && !Calls))
    return Errors.take();

  SmallVector<Constant *> Thunks;
  for (const Entry &Each : Own.Entries)
    Thunks.push_back(&exportThunk(Each));
  registerAtLoad(createUnit(*addRecord(M, abi::encode(CatalogRecord{
                                              Own.Entries, LibraryDir})),
                            Thunks),
                 "__het_register_catalog", "__het_unregister_catalog");
  return Error::success();
}

} // namespace het::catalog
