// hetd's command line.

#include "runtime/Installation.h"
#include "targets/bpf/bytecode/Host.h"
#include "targets/bpf/service/Listener.h"

#include <charconv>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <format>
#include <getopt.h>
#include <sys/resource.h>

using namespace het::runtime;
using namespace het::runtime::service;

namespace {

constexpr const char *Usage = R"(usage: hetd --socket PATH [OPTION...]

Serves the user-space BPF executor to programs that have HET_DEVICE=unix:PATH.

  --socket PATH         Where to listen
  --root DIR            Read and write its clients' files, under this folder
  --socket-mode OCTAL   Who may connect (600: the owner alone)
  --memory-limit SIZE   The quota for each process, as in 512M or 4G
  --queue-depth N       The descriptors that may wait for an engine (4096)
  --bpf-profile P       Be this device: a profile's name or file, or groups
  --help, --version
)";

uint64_t numberFor(const char *Option, std::string_view Text, uint64_t Least,
                   uint64_t Most, int Base = 10) {
  uint64_t Number = 0;
  auto [Stop, Status] = std::from_chars(Text.begin(), Text.end(), Number, Base);
  std::string Unit(Stop, Text.end());
  for (char &Each : Unit)
    Each = static_cast<char>(std::toupper(static_cast<unsigned char>(Each)));
  size_t Power = Unit.empty() ? 0 : std::string_view("KMGT").find(Unit[0]) + 1;
  std::string_view Rest = std::string_view(Unit).substr(Power ? 1 : 0);
  if (Status != std::errc() || (Rest != "" && Rest != "B" && Rest != "IB") ||
      Number > Most >> 10 * Power || (Number <<= 10 * Power) < Least)
    throw Error(
        HET_ERROR_INVALID,
        Base == 8
            ? std::format("--{} needs an octal number up to {:o}, not '{}'",
                          Option, Most, Text)
            : std::format("--{} needs a number from {} to {}, not '{}'", Option,
                          Least, Most, Text));
  return Number;
}

void setRoot(Settings &Given, const char *Folder) {
  namespace fs = std::filesystem;
  Given.Root = Descriptor(open(Folder, O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!Given.Root)
    throw Error(
        HET_ERROR_INVALID,
        std::format("cannot use '{}' as the root: {}", Folder, errorText()));
  Given.RootPaths = {fs::absolute(Folder).lexically_normal() / "",
                     fs::canonical(Folder) / ""};
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet.
Settings parse(int Count, char **Words) {
  constexpr option Options[] = {
      {"socket", required_argument, nullptr, 's'},
      {"root", required_argument, nullptr, 'r'},
      {"socket-mode", required_argument, nullptr, 'o'},
      {"memory-limit", required_argument, nullptr, 'm'},
      {"queue-depth", required_argument, nullptr, 'q'},
      {"bpf-profile", required_argument, nullptr, 'p'},
      {"help", no_argument, nullptr, 'h'},
      {"version", no_argument, nullptr, 'v'},
      {}};
  Settings Given;
  for (int Letter = 0, Index = 0;
       (Letter = getopt_long(Count, Words, "h", Options, &Index)) != -1;) {
    const char *Name = Options[Index].name;
    switch (Letter) {
    case 's':
      Given.Socket = optarg;
      break;
    case 'r':
      setRoot(Given, optarg);
      break;
    case 'o':
      Given.SocketMode = numberFor(Name, optarg, 0, 0777, 8);
      break;
    case 'm':
      Given.MemoryLimit = numberFor(Name, optarg, 1, uint64_t{1} << 44);
      break;
    case 'q':
      Given.QueueDepth = numberFor(Name, optarg, 1, 1 << 24);
      break;
    case 'p':
      setenv("HET_BPF_PROFILE", optarg, 1);
      break;
    case 'h':
    case 'v':
      std::fputs(Letter == 'h' ? Usage : "hetd version " HET_VERSION "\n",
                 stdout);
      std::exit(0);
    default:
      throw Error(HET_ERROR_INVALID, "see hetd --help");
    }
  }
  if (optind < Count)
    throw Error(HET_ERROR_INVALID,
                std::format("unexpected '{}'; see hetd --help", Words[optind]));
  if (Given.Socket.empty())
    throw Error(HET_ERROR_INVALID, "say where to listen, with --socket PATH");
  // The trace is its clients' to write.
  unsetenv("HET_TRACE");
  return Given;
}
// NOLINTEND(concurrency-mt-unsafe)

} // namespace

int main(int Count, char **Words) try {
  Settings Given = parse(Count, Words);
  const auto &Profile = het::bpf::bytecode::impersonatedProfile();
  if (!Profile)
    throw Error(HET_ERROR_INVALID, Profile.error());
  Given.Profile = &*Profile;
  Given.LibraryDir =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() /
      "../lib/het";
  if (findInstalledFile("bpf-translator", Given.LibraryDir).empty())
    throw Error(HET_ERROR_INVALID, "cannot find lib/het/bpf-translator");

  if (rlimit Size{};
      !getrlimit(RLIMIT_FSIZE, &Size) && Size.rlim_cur < FileBytes)
    throw Error(HET_ERROR_INVALID, "its clients' memory is in sparse files; "
                                   "run 'ulimit -f unlimited' first");
  // Each client takes two files.
  if (rlimit Files{}; !getrlimit(RLIMIT_NOFILE, &Files)) {
    Files.rlim_cur = Files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &Files);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  serve(Given);
} catch (const std::exception &Cause) {
  std::fprintf(stderr, "hetd: error: %s\n", Cause.what());
  return 1;
}
