// The steps that turn a pinned kernel into an event program. EventTarget.cpp
// has their order.
#pragma once

#include "passes/Target.h"
#include "targets/bpf/compile/Btf.h"
#include "targets/bpf/events/Abi.h"

#include "llvm/Support/StringSaver.h"

namespace het::bpf::events {

struct Program {
  /// `int (ptr context)`.
  llvm::Function *Code = nullptr;
  llvm::GlobalVariable *Captures = nullptr;
  /// What it returns when an assertion fails.
  llvm::ConstantInt *Failure = nullptr;
  std::string License;
  std::vector<std::pair<llvm::GlobalVariable *, MapFields>> Maps;
  abi::events::ProgramPlan Plan;
};

/// Makes one function of all that \p Kernel calls, which takes its place.
llvm::Expected<Program> makeProgram(llvm::Function &Kernel, Lowering &Job);
/// Gives back the ring buffers' records that are held at a failure.
void discardOnFailure(llvm::Function &F);
/// Makes failures and unreachable ends return.
void returnFailures(Program &P);
/// Turns each handle of a map into a symbol for libbpf to relocate.
llvm::Error bindMaps(Program &P, llvm::StringSaver &Text);
/// Refuses in source terms what the back end or Linux would.
llvm::Error rejectUnsupported(const Program &P);
void expandCopies(llvm::Function &F);
void lowerAtomics(llvm::Function &F);
/// Replaces all debug information by that from which valid BTF comes.
void describe(llvm::Module &View, llvm::ArrayRef<Program> Programs);
/// An error for each program that may be the one with too much stack.
llvm::Error itemiseStacks(llvm::Module &View);

/// The calls in \p F of the header's function __het_bpf_event_NAME.
llvm::SmallVector<llvm::CallInst *> callsOfWord(llvm::Function &F,
                                                llvm::StringRef Name);
/// Adds a variable that libbpf can see.
llvm::GlobalVariable &addVariable(llvm::Module &View, llvm::Constant *Value,
                                  const llvm::Twine &Name,
                                  llvm::StringRef Section);

} // namespace het::bpf::events
