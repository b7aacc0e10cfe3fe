#include "runtime/service/Connection.h"

#include <format>
#include <mutex>
#include <poll.h>
#include <set>
#include <sys/socket.h>

namespace het::runtime::service {
namespace {

/// The service hands out other addresses each time.
constexpr size_t MaxTries = 16;

struct Connections {
  static Connections &instance() {
    static Connections *const All = [] {
      pthread_atfork(
          [] { instance().Mutex.lock(); }, [] { instance().Mutex.unlock(); },
          [] {
            for (Connection *Each : std::exchange(instance().Members, {}))
              Each->disown();
            instance().Mutex.unlock();
          });
      return new Connections;
    }();
    return *All;
  }

  std::mutex Mutex;
  std::set<Connection *> Members;
};

} // namespace

Connection::Connection(const std::string &Path, het_memory Mode) : Path(Path) {
  for (std::vector<Descriptor> Refused;; Refused.push_back(std::move(Socket))) {
    greet(Mode);
    try {
      map(Mode);
      break;
    } catch (const std::system_error &Cause) {
      if (Refused.size() == MaxTries)
        throw Error(HET_ERROR_NO_DEVICE,
                    std::format("cannot map {} MiB of addresses for hetd: {}",
                                Given.Bytes >> 20, Cause.what()));
    }
  }
  std::scoped_lock Lock(Connections::instance().Mutex);
  Connections::instance().Members.insert(this);
}

Connection::~Connection() {
  std::scoped_lock Lock(Connections::instance().Mutex);
  Connections::instance().Members.erase(this);
}

void Connection::greet(het_memory Mode) {
  auto Refusal = [&](const std::string &Why) {
    return Error(HET_ERROR_NO_DEVICE,
                 "cannot use the hetd at '" + Path + "': " + Why);
  };
  sockaddr_un Address = service::addressOf(Path);
  Socket = Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  timeval Limit{10, 0};
  for (int Option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(Socket.get(), SOL_SOCKET, Option, &Limit, sizeof Limit);
  if (TEMP_FAILURE_RETRY(connect(Socket.get(),
                                 reinterpret_cast<sockaddr *>(&Address),
                                 sizeof Address)))
    throw Refusal(errorText() + (errno == ENOENT || errno == ECONNREFUSED
                                     ? "; start one with hetd --socket PATH"
                                     : ""));

  Hello Greeting{Magic, Version, Mode == HET_MEMORY_SVA};
  send(Socket.get(), &Greeting, sizeof Greeting, MSG_NOSIGNAL);
  iovec Body{&Given, sizeof Given};
  alignas(cmsghdr) char Rights[CMSG_SPACE(sizeof(int))];
  msghdr Message{nullptr, 0, &Body, 1, Rights, sizeof Rights, 0};
  ssize_t Got = TEMP_FAILURE_RETRY(
      recvmsg(Socket.get(), &Message, MSG_WAITALL | MSG_CMSG_CLOEXEC));
  int Passed = -1;
  if (const cmsghdr *Header = Got > 0 ? CMSG_FIRSTHDR(&Message) : nullptr)
    std::memcpy(&Passed, CMSG_DATA(Header), sizeof Passed);
  File = Descriptor(Passed);
  if (Got <= 0 || Given.Magic != Magic)
    throw Refusal("it does not answer as hetd does");
  if (Given.Version != Version)
    throw Refusal(std::format("it speaks version {} of the protocol, and this "
                              "program version {}",
                              Given.Version, Version));
  if (!File)
    throw Refusal(*Given.Refusal ? Given.Refusal
                                 : "this process can open no more files");
}

void Connection::map(het_memory Mode) {
  constexpr int Access = PROT_READ | PROT_WRITE;
  if (Mode != HET_MEMORY_DMA && Mode != HET_MEMORY_DMA_SERIAL) {
    Shared.emplace(Mapping::At{Given.Base}, Given.Bytes, Access, MAP_SHARED,
                   File.get());
    return;
  }
  Private.emplace(Mapping::At{Given.Base}, Given.Bytes, Access,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
  madvise(Private->data(), Given.Bytes, MADV_HUGEPAGE);
  Shared.emplace(Mapping::Aligned{HugePageBytes}, Given.Bytes, Access,
                 MAP_SHARED, File.get());
}

void Connection::disown() {
  std::ignore = mmap(Shared->data(), Given.Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, File.get(), 0);
  Socket = Descriptor();
  File = Descriptor();
}

bool Connection::isLost() {
  pollfd Watched{Socket.get(), POLLRDHUP, 0};
  if (!Lost && poll(&Watched, 1, 0) > 0)
    Lost = true;
  return Lost;
}

Error Connection::loss() const {
  return {HET_ERROR_DEVICE, "the hetd at '" + Path + "' has gone away"};
}

} // namespace het::runtime::service
