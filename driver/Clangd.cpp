#include "driver/Clangd.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/YAMLParser.h"

void het::printClangdConfiguration(const std::string &LibraryDir,
                                   llvm::raw_ostream &OS) {
  // One parse cannot be both sides of a CUDA source. The host's sees all of it
  // but what __CUDA_ARCH__ guards.
  OS << llvm::formatv(R"(CompileFlags:
  Add: [-isystem, "{0}/include"]
  Remove: [--offload-arch=*, --bpf-profile=*, --bpf-groups=*, --kernel-catalog=*,
    -fhet-opt, -fno-het-opt]
---
If:
  PathMatch: .*\.cuh?
CompileFlags:
  Add: [-xcuda, --cuda-host-only, -nocudainc, -nocudalib, -Xclang,
    -target-sdk-version=12.0, -I, "{0}/include/het/cuda", -include, cuda_runtime.h,
    -idirafter, /usr/local/cuda/include, -idirafter, /usr/local/cuda/include/cccl]
  Remove: [-arch=*, -gencode=*, --cuda-gpu-arch=*, --cuda-path=*,
    --generate-code=*, -rdc=*, --relocatable-device-code=*, -lineinfo, -G,
    --use_fast_math, -use_fast_math, --expt-*, --extended-lambda, -Xcompiler*,
    -Xptxas*, -maxrregcount=*, -forward-unknown-*]
)",
                      llvm::yaml::escape(LibraryDir));
}
