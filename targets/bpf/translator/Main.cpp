// bpf-translator: reads an abi::executor::Request, and writes the Reply.

#include "targets/bpf/translator/Translate.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>

using namespace llvm;

int main() {
  constexpr rlim_t MaxSeconds = 120, MaxBytes = rlim_t{8} << 30;
  const rlimit Time{MaxSeconds, MaxSeconds + 1}, Memory{MaxBytes, MaxBytes},
      NoCore{};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CPU, &Time);
  setrlimit(RLIMIT_DATA, &Memory);
  setrlimit(RLIMIT_CORE, &NoCore);

  auto Input = MemoryBuffer::getSTDIN();
  auto Program = het::abi::decode<het::abi::executor::Request>(
      Input ? (*Input)->getBuffer() : "");
  if (!Program) {
    errs() << "bpf-translator is run by hetcc's runtime, and takes its "
              "requests only\n";
    return 1;
  }
  outs() << het::bpf::translator::translate(*Program);
  return 0;
}
