// The headers that bpftool makes: vmlinux.h and the skeletons.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace het::libbpf {

/// The real files, and those headers among them.
class Headers final : public llvm::vfs::ProxyFileSystem {
public:
  /// \p Scratch is a folder that lasts as long as the command.
  explicit Headers(std::string Scratch);

  /// To be searched last. Its vmlinux.h describes the running kernel, and is
  /// made when a source first looks for it there.
  const std::string &kernelFolder() const { return KernelFolder; }
  /// Why there was no vmlinux.h, if one was wanted.
  llvm::Error takeKernelError();

  /// Makes NAME.skel.h from \p Object, and returns its path. It hides any other
  /// file of that name, which could only be stale.
  llvm::Expected<std::string> addSkeleton(llvm::StringRef Name,
                                          llvm::StringRef Object);
  /// Whether \p Path names a header that is gone when the command ends.
  bool isTemporary(llvm::StringRef Path) const;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

private:
  std::string resolve(const llvm::Twine &Path);
  llvm::Error describeKernel(llvm::StringRef Header) const;
  llvm::Error runBpftool(llvm::ArrayRef<llvm::StringRef> Arguments,
                         llvm::StringRef Output) const;

  std::string Scratch, KernelFolder, KernelProblem;
  llvm::StringMap<std::string> Skeletons;
};

} // namespace het::libbpf
