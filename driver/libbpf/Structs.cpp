#include "driver/libbpf/Structs.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace het::libbpf {
namespace {

bool isUsers(const Decl &D) {
  const SourceManager &Sources = D.getASTContext().getSourceManager();
  SourceLocation Place = Sources.getExpansionLoc(D.getLocation());
  StringRef File = llvm::sys::path::filename(Sources.getFilename(Place));
  return Place.isValid() && !Sources.isInSystemHeader(Place) &&
         !(File.starts_with("vmlinux") && File.ends_with(".h"));
}

bool isCarrierHelper(StringRef Name) {
  return Name.starts_with("bpf_ringbuf_") ||
         (Name.starts_with("bpf_map_") && Name.ends_with("_elem")) ||
         llvm::is_contained(
             {"bpf_perf_event_output", "bpf_skb_output", "bpf_xdp_output"},
             Name);
}

/// Finds the types that functions give to carriers, or take from them. A
/// carrier is a helper that shares data with the host, or a function that wraps
/// one for any type, by way of a `void *`.
class Events {
public:
  explicit Events(CrossingLayouts &Found) : Found(Found) {}

  /// Sees a wrapper only after its definition.
  void search(const FunctionDecl &F) { search(*F.getBody(), F); }

private:
  /// The carrier that \p Code calls, or null.
  const NamedDecl *carrierOf(const Stmt &Code) const {
    const auto *Call = dyn_cast<CallExpr>(&Code);
    const auto *Callee =
        dyn_cast_or_null<NamedDecl>(Call ? Call->getCalleeDecl() : nullptr);
    return Callee && Callee->getIdentifier() &&
                   (isCarrierHelper(Callee->getName()) ||
                    Wrappers.contains(Callee->getCanonicalDecl()))
               ? Callee
               : nullptr;
  }

  void note(QualType Type, const NamedDecl &Carrier,
            const FunctionDecl &Owner) {
    Found.note(Type, Owner,
               ("it crosses through " + Carrier.getName() + " in '" +
                Owner.getName() + "'")
                   .str(),
               isUsers);
  }

  void noteArgument(const Expr &Argument, const NamedDecl &Carrier,
                    const FunctionDecl &Owner) {
    const Expr *Given = Argument.IgnoreParenCasts();
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(Given))
      note(Size->getTypeOfArgument(), Carrier, Owner);
    else if (Argument.getType()->isVoidPointerType())
      note(Given->getType(), Carrier, Owner);
  }

  void search(const Stmt &Code, const FunctionDecl &Owner) {
    if (const NamedDecl *Carrier = carrierOf(Code)) {
      auto Arguments = cast<CallExpr>(Code).arguments();
      // Their first argument is the program's context.
      bool HasContext = !Arguments.empty() &&
                        Carrier->getName().ends_with("_output") &&
                        Carrier->getName() != "bpf_ringbuf_output";
      bool IsUntyped = cast<CallExpr>(Code).getType()->isVoidPointerType() &&
                       Owner.getReturnType()->isVoidPointerType();
      for (const Expr *Argument : llvm::drop_begin(Arguments, HasContext)) {
        noteArgument(*Argument, *Carrier, Owner);
        const auto *Name = dyn_cast<DeclRefExpr>(Argument->IgnoreParenCasts());
        IsUntyped |= Name && isa<ParmVarDecl>(Name->getDecl()) &&
                     Name->getType()->isVoidPointerType();
      }
      if (IsUntyped)
        Wrappers.insert(Owner.getCanonicalDecl());
    }
    if (const auto *Cast = dyn_cast<CastExpr>(&Code))
      if (const NamedDecl *Carrier =
              carrierOf(*Cast->getSubExpr()->IgnoreParens()))
        note(Cast->getType(), *Carrier, Owner);
    for (const Stmt *Child : Code.children())
      if (Child)
        search(*Child, Owner);
  }

  CrossingLayouts &Found;
  llvm::SmallPtrSet<const Decl *, 8> Wrappers;
};

void noteVariable(const VarDecl &Variable, CrossingLayouts &Found) {
  const auto *Section = Variable.getAttr<SectionAttr>();
  bool IsMap = Section && Section->getName() == ".maps";
  if (IsMap || (Variable.isExternallyVisible() &&
                Variable.isThisDeclarationADefinition()))
    Found.note(Variable.getType(), Variable,
               (Twine("it crosses in ") + (IsMap ? "map '" : "variable '") +
                Variable.getName() + "'")
                   .str(),
               isUsers);
}

} // namespace

CrossingLayouts findCrossingStructs(ASTContext &Bpf) {
  CrossingLayouts Found;
  if (Bpf.getDiagnostics().hasErrorOccurred())
    return Found;
  Events Carried(Found);
  for (const Decl *Each : Bpf.getTranslationUnitDecl()->decls()) {
    const auto *F = dyn_cast<FunctionDecl>(Each);
    if (const auto *Variable = dyn_cast<VarDecl>(Each);
        Variable && isUsers(*Variable))
      noteVariable(*Variable, Found);
    else if (F && F->doesThisDeclarationHaveABody() && isUsers(*F))
      Carried.search(*F);
  }
  return Found;
}

llvm::Error checkStructs(ASTContext &Host, ArrayRef<CrossingLayouts> Crossing) {
  // Laying a struct out may add types.
  SmallVector<const RecordDecl *> Records;
  for (const Type *Each : Host.getTypes())
    if (const auto *Struct = dyn_cast<RecordType>(Each))
      if (const RecordDecl *Record = Struct->getDecl()->getDefinition();
          Record && Record->hasNameForLinkage() && isUsers(*Record))
        Records.push_back(Record);
  CrossingLayouts Here;
  for (const RecordDecl *Record : Records)
    Here.note(Host.getCanonicalTagType(Record), *Record, "", isUsers);
  ErrorList Errors;
  for (const CrossingLayouts &There : Crossing)
    Errors.add(Here.compareWith(
        There, "in BPF",
        "define it once, in a header that both sides include"));
  return Errors.take();
}

} // namespace het::libbpf
