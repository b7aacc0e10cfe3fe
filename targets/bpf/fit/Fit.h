// Fits code to a device's profile. Launched kernels, event programs and .bpf.c
// files go through the same steps, which change nothing that the device has.
#pragma once

#include "targets/bpf/fit/Chosen.h"

#include "llvm/IR/IRBuilder.h"

namespace het::bpf {

// Processor.cpp

/// Refuses a device that no code of \p Triple can run on.
llvm::Error checkDevice(const bytecode::Profile &Device,
                        const llvm::Triple &Triple);
/// The newest of LLVM's processors, up to \p Wanted, that suits \p Device.
llvm::StringRef processorFor(const bytecode::Profile &Device,
                             llvm::StringRef Wanted);
/// Whether even v1 and v2 must use the 32-bit registers.
bool needsAlu32(const bytecode::Profile &Device);

// Atomics.cpp

/// Whether fitAtomics would succeed, given that any loop may run.
bool atomicsFit(const llvm::Function &F, const bytecode::Profile &Device);
/// \p Loops says which loops \p F may be given.
llvm::Error fitAtomics(llvm::Function &F, const bytecode::Profile &Device,
                       bytecode::LoopKind Loops);

// Arithmetic.cpp

/// The most functions that fitArithmetic adds to a module.
constexpr unsigned SharedFunctionCount = 3;
/// The last step before the code generator, for \p Processor.
void fitArithmetic(llvm::Module &M, const bytecode::Profile &Device,
                   llvm::StringRef Processor);
/// Defines the functions that fitArithmetic has called.
void defineSharedArithmetic(llvm::Module &M, const bytecode::Profile &Device);

// Multiply.cpp

/// Tells the code generator which multiplications \p F may use.
void limitMultiplies(llvm::Function &F, const bytecode::Profile &Device);

// Module.cpp

/// All steps, for optimised code that is in BPF's own form.
llvm::Error fitModule(llvm::Module &M, const bytecode::Profile &Device,
                      llvm::StringRef Processor);

// Emitted.cpp

/// Refuses an object that needs what the chosen device lacks, and otherwise
/// adds the record of its needs.
llvm::Error checkAndRecord(std::string &Elf, const CodeOptions &Options);

} // namespace het::bpf
