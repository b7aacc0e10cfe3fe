#include "passes/Diagnostic.h"
#include "passes/Form.h"
#include "passes/Kernel.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace het {
namespace {

/// A longer call chain is shown without its middle.
constexpr size_t MaxCallNotes = 64;

/// One step of a call chain: a place, and the function that it is in.
struct Frame {
  Location Where;
  std::string Function;
};

/// Clang leaves a file's folder out when it shares it with the working one.
std::string pathOf(const DIFile *File) {
  if (!File)
    return "";
  SmallString<128> Path(File->getFilename()), Current;
  if (!sys::path::is_absolute(Path) && !sys::fs::current_path(Current) &&
      !sys::fs::equivalent(File->getDirectory(), Current))
    sys::path::make_absolute(File->getDirectory(), Path);
  return Path.str().str();
}

bool isOurs(const Location &Where) {
  return StringRef(Where.File).contains("include/het/");
}

bool isUsers(const Location &Where) {
  SmallString<128> Path(Where.File);
  std::ignore = sys::fs::make_absolute(Path);
  return Where.Line && !isOurs(Where) && !Path.starts_with("/usr/include/") &&
         !Path.starts_with("/usr/lib/") && !Path.str().contains("include/c++/");
}

Location locationOf(const Function &F) {
  const DISubprogram *Scope = F.getSubprogram();
  return Scope ? Location{pathOf(Scope->getFile()), Scope->getLine(), 0}
               : Location{};
}

Location locationOf(const DILocation &At) {
  unsigned Line = At.getLine();
  return {pathOf(At.getFile()),
          Line ? Line : At.getScope()->getSubprogram()->getLine(),
          At.getColumn()};
}

/// \p I's own frame, then those of the calls that were inlined around it.
void appendFrames(const Instruction &I, std::vector<Frame> &Frames) {
  const DILocation *At = I.getDebugLoc();
  if (!At)
    Frames.push_back({{}, sourceNameOf(*I.getFunction())});
  for (; At; At = At->getInlinedAt()) {
    const DISubprogram *Scope = At->getScope()->getSubprogram();
    Frames.push_back({locationOf(*At), At->getInlinedAt()
                                           ? Scope->getName().str()
                                           : sourceNameOf(*I.getFunction())});
  }
}

/// The instructions that lead to \p Start, nearest first: from the nearest
/// kernel if there is one, and otherwise from as far away as possible.
SmallVector<const Instruction *> usesLeadingTo(const GlobalValue &Start) {
  struct Step {
    const Value *Reached;
    const Instruction *Through;
    size_t From;
  };
  std::vector<Step> Steps{{&Start, nullptr, 0}};
  SmallPtrSet<const Value *, 16> Seen{&Start};
  size_t Last = 0;
  for (size_t Index = 0; Index < Steps.size(); ++Index) {
    if (const auto *F = dyn_cast<Function>(Steps[Index].Reached)) {
      Last = Index;
      if (isKernel(*F))
        break;
    }
    for (const User *U : Steps[Index].Reached->users()) {
      const auto *I = dyn_cast<Instruction>(U);
      const Value *Owner = I ? static_cast<const Value *>(I->getFunction()) : U;
      const auto *G = dyn_cast<GlobalValue>(Owner);
      if ((!G || targetOf(*G) == targetOf(Start)) && Seen.insert(Owner).second)
        Steps.push_back({Owner, I, Index});
    }
  }
  SmallVector<const Instruction *> Uses;
  for (; Last; Last = Steps[Last].From)
    if (Steps[Last].Through)
      Uses.insert(Uses.begin(), Steps[Last].Through);
  return Uses;
}

Error makeError(const Instruction &I, const Twine &Cause, const Twine &Remedy) {
  std::vector<Frame> Frames;
  appendFrames(I, Frames);
  const Function *Root = I.getFunction();
  for (const Instruction *Use : usesLeadingTo(*Root)) {
    appendFrames(*Use, Frames);
    Root = Use->getFunction();
  }
  auto Own = find_if(Frames, [](const Frame &F) { return isUsers(F.Where); });
  if (Own == Frames.end())
    Own = Frames.begin();

  std::vector<Remark> Notes;
  if (Own != Frames.begin() && !isOurs(std::prev(Own)->Where))
    Notes.push_back({Frames.front().Where, "that is here, reached through '" +
                                               std::prev(Own)->Function + "'"});
  for (auto Callee = Own; std::next(Callee) != Frames.end(); ++Callee) {
    const Location &Site = std::next(Callee)->Where;
    bool IsKernelsOwn = isKernel(*Root) && std::next(Callee, 2) == Frames.end();
    if (!isOurs(Callee->Where) && !isOurs(Site) && !(IsKernelsOwn && Site.Line))
      Notes.push_back(
          {Site, "in '" + Callee->Function + "', called from here"});
  }
  if (Notes.size() > MaxCallNotes + 1) {
    size_t Skipped = Notes.size() - MaxCallNotes;
    auto Middle = Notes.begin() + MaxCallNotes / 2;
    *Middle = {{}, "(skipping " + std::to_string(Skipped) + " calls)"};
    Notes.erase(std::next(Middle), Notes.end() - MaxCallNotes / 2);
  }
  // What a target makes of a kernel keeps only its name.
  bool InKernel = isKernel(*Root) || Root->hasFnAttribute(KernelNameAttr);
  Notes.push_back(
      {locationOf(*Root), (InKernel ? "in kernel '" : "in function '") +
                              sourceNameOf(*Root) + "'"});
  Notes.push_back({{}, Remedy.str()});
  return make_error<Diagnostic>(Remark{Own->Where, Cause.str()},
                                std::move(Notes));
}

void print(raw_ostream &OS, const Remark &What, StringRef Kind) {
  if (What.Where.Line) {
    OS << What.Where.File << ':' << What.Where.Line << ':';
    if (What.Where.Column)
      OS << What.Where.Column << ':';
    OS << ' ';
  }
  OS << Kind << What.Text;
}

} // namespace

char Diagnostic::ID;

void Diagnostic::log(raw_ostream &OS) const {
  print(OS, Cause, "");
  for (const Remark &Note : Notes)
    print(OS << '\n', Note, "note: ");
}

Error errorAt(const Instruction &I, const Twine &Cause, const Twine &Remedy) {
  return makeError(I, Cause, Remedy);
}

Error errorAt(const GlobalValue &G, const Twine &Cause, const Twine &Remedy) {
  const auto *F = dyn_cast<Function>(&G);
  if (!F || F->isDeclaration())
    if (auto Uses = usesLeadingTo(G); !Uses.empty())
      return makeError(*Uses.front(), Cause, Remedy);
  return make_error<Diagnostic>(
      Remark{F ? locationOf(*F) : Location{}, Cause.str()},
      std::vector<Remark>{{{}, Remedy.str()}});
}

void ErrorList::add(Error E) {
  append_range(Found, toDiagnostics(std::move(E)));
}

Error ErrorList::take() {
  Error All = Error::success();
  std::set<Remark> Seen;
  for (Diagnostic &Each : std::exchange(Found, {})) {
    Remark Key = Each.Cause;
    if (Key.Where.Line)
      Key = {{Key.Where.File, Key.Where.Line, 0}, ""};
    if (Seen.insert(Key).second)
      All = joinErrors(std::move(All), make_error<Diagnostic>(std::move(Each)));
  }
  return All;
}

std::vector<Diagnostic> toDiagnostics(Error E) {
  std::vector<Diagnostic> All;
  handleAllErrors(
      std::move(E), [&](const Diagnostic &Found) { All.push_back(Found); },
      [&](const ErrorInfoBase &Other) {
        All.push_back({{{}, Other.message()}, {}});
      });
  return All;
}

const DILocation *usersLocationOf(const Instruction &I) {
  const DILocation *At = I.getDebugLoc();
  while (At && !isUsers(locationOf(*At)))
    At = At->getInlinedAt();
  return At;
}

std::string sourceLineOf(const Instruction &I) {
  const DILocation *At = usersLocationOf(I);
  if (!At)
    return "";
  Location Where = locationOf(*At);
  return (sys::path::filename(Where.File) + ":" + Twine(Where.Line)).str();
}

std::string sourceNameOf(const GlobalValue &G) {
  if (Attribute Name = attributeOf(G, KernelNameAttr); Name.isValid())
    return Name.getValueAsString().str();
  StringRef Name = GlobalValue::dropLLVMManglingEscape(unprefixedName(G));
  // Copies and merges leave suffixes such as ".3".
  return demangle(Name.starts_with("_Z") ? Name.split('.').first : Name);
}

} // namespace het
