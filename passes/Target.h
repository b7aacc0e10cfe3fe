// What a target's compile/ folder implements.
//
// A target sees only its view: an ordinary LLVM module with its own triple and
// data layout. A view holds kernels with everything that they call, in the
// vocabulary of Vocabulary.h, and whatever came from IR files of that triple.
// The second kind is already in the target's own form.
#pragma once

#include "passes/Kernel.h"

#include "llvm/Passes/OptimizationLevel.h"
#include "llvm/Target/TargetMachine.h"

namespace het {

class ViewPipeline;
namespace bpf::bytecode {
struct Profile;
} // namespace bpf::bytecode

/// Choices that the user's flags make for device code.
struct CodeOptions {
  llvm::OptimizationLevel Level = llvm::OptimizationLevel::O2;
  /// Whether kernels may fuse a * b + c.
  bool Contract = false;
  /// From --cuda-path: where a vendor's toolkit is. Empty means "search".
  std::string ToolkitPath;
  /// The folder of the bitcode libraries that are built with hetcc.
  std::string LibraryDir;
  /// Other people's pass plugins, for every nested pipeline.
  std::vector<std::string> PassPlugins;
  /// Whether to run the IR verifier after every nested pass.
  bool VerifyEach = false;
  /// After -fsanitize=undefined.
  bool ChecksBarriers = false;
  /// False after -fno-het-opt.
  bool AcrossBoundary = true;
  /// Whether the module is the executable's, whose other objects name only what
  /// its llvm.compiler.used lists.
  bool WholeProgram = false;
  /// From --bpf-profile or --bpf-groups, or else null. See bpf::profileOf.
  std::shared_ptr<const bpf::bytecode::Profile> BpfProfile;

  bool optimizesAcrossBoundary() const {
    return AcrossBoundary && Level.getSpeedupLevel() > 1;
  }
};

/// One view on its way to an image.
struct Lowering {
  llvm::Module &View;
  /// Each has external linkage and is named by
  /// its abi::KernelInfo::Entry. Nothing that came from the host's source is
  /// external besides them, and nothing that they call is undefined, except the
  /// vocabulary, intrinsics and the functions of DeviceFunctions.h.
  std::vector<llvm::Function *> Kernels;
  const CodeOptions &Options;
  llvm::TargetMachine &Machine;
  /// Runs LLVM's passes on the view, with the user's plugins and -print-after.
  ViewPipeline &Pipeline;
  /// For a target that links into the host: the name to give its table.
  std::string TableSymbol;
  /// See abi::ImageRecord::Failures.
  std::vector<std::string> Failures;

  /// The variables that the host reaches by ID, likewise external and named.
  std::vector<llvm::GlobalVariable *> Variables;

  /// See BuildOptions::OneThread.
  bool OneThread = false;

  /// Returns the number by which a kernel reports \p Message.
  unsigned addFailure(std::string Message) {
    Failures.push_back(std::move(Message));
    return Failures.size();
  }
};

struct Image {
  std::string Format;     ///< See abi::ImageRecord::Format.
  std::string TempSuffix; ///< For -save-temps: "bpf.o", "sm_90.ptx".
  std::string Bytes;
};

class Target {
public:
  Target(std::string Name, llvm::Triple Triple)
      : Name(std::move(Name)), Triple(std::move(Triple)) {}
  virtual ~Target() = default;

  const std::string Name;
  const llvm::Triple Triple;

  /// The machine for \p View's code. By default, the triple's generic one.
  virtual llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
  createMachine(const llvm::Module &View, const CodeOptions &Options) const;

  /// The level at which kernels are optimised when the user asks for \p Asked.
  virtual llvm::OptimizationLevel
  levelFor(llvm::OptimizationLevel Asked) const {
    return Asked;
  }

  /// Whether a view that was made for target \p Other can serve this one.
  virtual bool acceptsViewOf(llvm::StringRef Other) const {
    return Other == Name;
  }

  /// Whether the code is linked into the program, rather than embedded as data.
  virtual bool linksIntoHost() const { return false; }

  /// Whether a kernel's code is much better for knowing its block's shape.
  virtual bool needsKnownBlocks() const { return false; }

  /// Turns the kernels into the target's own form and optimises them, leaving
  /// a module that stock llc compiles. LLVM's simplification pipeline has run.
  /// What the target cannot do is refused with errorAt (Diagnostic.h). Not
  /// called for a view without kernels or variables. May run on any thread.
  virtual llvm::Error lower(Lowering &Job) const;

  /// Compiles the lowered view. By default, to one object file.
  virtual llvm::Expected<std::vector<Image>> emit(Lowering &Job) const;

protected:
  llvm::Expected<std::unique_ptr<llvm::TargetMachine>> createMachineFor(
      llvm::StringRef Processor, llvm::StringRef Features,
      const llvm::TargetOptions &Options = {},
      llvm::CodeGenOptLevel Level = llvm::CodeGenOptLevel::Default) const;
};

/// Runs the code generator. The errors that it reports are returned, and with
/// \p Strict its warnings too.
llvm::Expected<std::string> generateCode(llvm::Module &M,
                                         llvm::TargetMachine &Machine,
                                         llvm::CodeGenFileType Type,
                                         bool Strict = false);

/// The targets of one folder.
struct TargetFamily {
  /// For messages: "sm_NN".
  llvm::StringLiteral Spelling;
  /// The target to build for when the user names none, or "".
  llvm::StringLiteral Default;
  /// The target that --offload-arch=all means.
  llvm::StringLiteral ForAll;
  /// The target called \p Name, or null if that is not one of this family's.
  std::unique_ptr<Target> (*Create)(llvm::StringRef Name,
                                    const llvm::Triple &Host);
  /// The name of the target that an IR file belongs to, or "". May be null.
  std::string (*Claim)(const llvm::Module &Foreign);
};

#define HET_TARGET(Folder) extern const TargetFamily Folder##Targets;
#include "Targets.def"

} // namespace het
