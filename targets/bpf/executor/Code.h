// A BPF program as machine code, from the cache or else from the translator.
#pragma once

#include "runtime/Resources.h"
#include "targets/bpf/bytecode/Link.h"
#include "targets/bpf/bytecode/Profile.h"
#include "targets/bpf/executor/Abi.h"

#include <memory>

namespace het::runtime::bpf::executor {

/// It refers to \p Program.
abi::executor::Request
requestFor(const het::bpf::bytecode::LinkedProgram &Program,
           const het::bpf::bytecode::Profile &Device);

class Code {
public:
  /// The translator is in \p LibraryDir, or else beside the hetcc on the PATH.
  /// Throws Error, with HET_ERROR_INVALID if the program is malformed.
  Code(const abi::executor::Request &Program, std::string_view LibraryDir);
  /// For what has been translated in this process.
  Code(const abi::executor::Request &Program, const abi::executor::Reply &Made);

  abi::executor::Entry *entry() const { return Start; }

  const uint32_t FrameBytes, Frames;

private:
  void install(const abi::executor::Reply &Made);

  std::unique_ptr<Mapping> Text;
  abi::executor::Entry *Start;
};

} // namespace het::runtime::bpf::executor
