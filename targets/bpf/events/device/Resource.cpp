#include "targets/bpf/events/device/Resource.h"

#include <linux/capability.h>
#include <sys/syscall.h>

namespace het::runtime::bpf::events {

const Libbpf &libbpf() {
  static const auto *Instance = new Libbpf;
  return *Instance;
}

std::string missingCapabilities() {
  __user_cap_header_struct Header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct Sets[_LINUX_CAPABILITY_U32S_3]{};
  syscall(SYS_capget, &Header, Sets);
  auto Has = [&](unsigned Bit) {
    return Sets[CAP_TO_INDEX(Bit)].effective & (1U << Bit % 32);
  };
  if (Has(CAP_SYS_ADMIN))
    return "";
  std::string Names;
  for (auto [Bit, Name] : {std::pair{CAP_BPF, "CAP_BPF"},
                           {CAP_PERFMON, "CAP_PERFMON"},
                           {CAP_NET_ADMIN, "CAP_NET_ADMIN"}})
    if (!Has(Bit))
      Names.append(Names.empty() ? "" : ", ").append(Name);
  return Names.empty() ? "CAP_SYS_ADMIN" : Names;
}

std::string whyForbidden() {
  std::string Missing = missingCapabilities();
  return Missing.empty()
             ? "this Linux forbids it even to this privileged process "
               "(by lockdown, seccomp, a security module or a user "
               "namespace)"
             : "this process is not root, and lacks " + Missing;
}

Error refusal(const std::string &What, int Number) {
  std::string Text = "cannot " + What + ": ";
  if (Number != EPERM && Number != EACCES)
    return {Number == ENOMEM ? HET_ERROR_OUT_OF_MEMORY : HET_ERROR_DEVICE,
            Text + libbpf().describe(Number)};
  return {HET_ERROR_NO_DEVICE, Text + whyForbidden()};
}

void Resource::pin(const std::string &Path) {
  int Number = -libbpf().bpf_obj_pin(descriptor(), Path.c_str());
  if (Number == EPERM)
    throw Error(HET_ERROR_INVALID,
                "cannot pin '" + Path +
                    "': it must be in a BPF file system, such as /sys/fs/bpf");
  if (Number)
    throw refusal("pin '" + Path + "'", Number);
}

} // namespace het::runtime::bpf::events
