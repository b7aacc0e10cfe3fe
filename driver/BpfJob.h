// What a BPF profile changes in a job that compiles a whole source for BPF.
#pragma once

#include "passes/Target.h"

namespace clang {
class ASTContext;
class CompilerInvocation;
} // namespace clang

namespace het {

/// With this flag first, the rest of hetcc's arguments are one such -cc1 job.
/// Its value is the profile, as JSON.
constexpr llvm::StringLiteral BpfJobFlag = "--het-bpf-job=";

/// Lowers the job's processor to one that \p Device can run.
void chooseBpfProcessor(clang::CompilerInvocation &Job,
                        const bpf::bytecode::Profile &Device);

/// Refuses a source whose headers number a helper otherwise than \p Device
/// does.
llvm::Error checkHelperNumbers(clang::ASTContext &Parsed,
                               const bpf::bytecode::Profile &Device);

/// Refuses the BPF images among \p Images that \p Device cannot take.
llvm::Error checkBpfImages(llvm::ArrayRef<abi::ImageRecord> Images,
                           const bpf::bytecode::Profile &Device);

/// Checks the object that \p Job has written, and records its needs.
llvm::Error finishBpfObject(const clang::CompilerInvocation &Job,
                            const CodeOptions &Options);

/// Runs the job of a command that starts with BpfJobFlag.
bool runBpfJob(llvm::ArrayRef<const char *> Words, std::string LibraryDir);

} // namespace het
