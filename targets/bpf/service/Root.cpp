#include "targets/bpf/service/Root.h"

#include <fcntl.h>
#include <format>
#include <linux/openat2.h>
#include <sys/syscall.h>

namespace het::runtime::service {

constexpr size_t MaxFiles = 1024;

uint32_t Root::open(const std::string &Name, unsigned Access) {
  if (!Given.Root || Name.contains('\0'))
    throw badDescriptor("it names no file under a root");
  if (Files.size() >= MaxFiles)
    throw Error(
        HET_ERROR_QUOTA,
        std::format("hetd's quota for a process is {} open files", MaxFiles));
  if (Name.starts_with("kv:") || Name.starts_with("zoned:"))
    throw Error(HET_ERROR_INVALID,
                "hetd serves files and block devices, and not '" + Name + "'");
  std::string Relative = Name;
  for (const std::string &Spelling : Given.RootPaths)
    if (Name.starts_with(Spelling))
      Relative = "./" + Name.substr(Spelling.size());

  // Opening a pipe must not wait for its other end.
  uint64_t Flags = storage::openFlags(Access) | O_NONBLOCK;
  open_how How{Flags, Flags & O_CREAT ? 0666U : 0U,
               RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  Descriptor File;
  // Linux gives up if a folder is renamed while it follows a "..".
  for (int Try = 0; !File && Try < 100 && (!Try || errno == EAGAIN); ++Try)
    File = Descriptor(static_cast<int>(syscall(
        SYS_openat2, Given.Root.get(), Relative.c_str(), &How, sizeof How)));
  if (!File && errno == EXDEV)
    throw Error(HET_ERROR_IO,
                "cannot open '" + Name + "': it leads outside hetd's root");
  if (!File)
    throw storage::ioError("open", Name);
  fcntl(File.get(), F_SETFL, 0);
  Files[++LastId] = storage::adoptFile(std::move(File), Name, Access);
  return LastId;
}

storage::Namespace &Root::operator[](uint32_t Id) const {
  auto Found = Files.find(Id);
  if (Found == Files.end())
    throw badDescriptor(std::format("file {} is not open", Id));
  return *Found->second;
}

} // namespace het::runtime::service
