// Event programs that run in the user-space executor instead of in Linux.
#pragma once

#include "targets/bpf/events/device/Program.h"
#include "targets/bpf/executor/environment/Program.h"

namespace het::runtime::bpf::events {

/// Whether this process's maps and programs are the executor's. The first call
/// decides that, by HET_DEVICE and the process's privileges.
bool inUserSpace();
/// Why, as in "this process is not root, and lacks CAP_BPF".
const std::string &whyInUserSpace();
/// Throws Error in user space. \p What is as in "attach a program".
void requireLinux(const std::string &What);

class UserProgram final : public Runnable {
public:
  /// As het_bpf_program_load.
  UserProgram(const void *Id, const void *Captures);
  /// \p Owner has its maps.
  UserProgram(std::shared_ptr<const executor::Program> Code, Resource &Owner);

  int descriptor() override;
  void run(het_bpf_run &Test) override;

  std::shared_ptr<const executor::Program> Code;

private:
  /// An array of programs is emptied when its last handle goes.
  std::vector<Reference> Kept;
};

} // namespace het::runtime::bpf::events
