#include "targets/bpf/service/Listener.h"
#include "runtime/Threads.h"
#include "targets/bpf/service/Session.h"

#include <csignal>
#include <format>
#include <poll.h>
#include <set>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace het::runtime::service {
namespace {

/// A PASID has 20 bits, and 0 is nobody's.
class PasidTable {
public:
  uint32_t take() {
    std::scoped_lock Lock(Mutex);
    do
      Last = Last % ((1 << 20) - 1) + 1;
    while (!Used.insert(Last).second);
    return Last;
  }
  void give(uint32_t Pasid) {
    std::scoped_lock Lock(Mutex);
    Used.erase(Pasid);
  }

private:
  std::mutex Mutex;
  std::set<uint32_t> Used;
  uint32_t Last = 0;
};

void reply(const Descriptor &Socket, Welcome Given, const Descriptor *File) {
  iovec Body{&Given, sizeof Given};
  alignas(cmsghdr) char Rights[CMSG_SPACE(sizeof(int))]{};
  msghdr Message{nullptr, 0, &Body, 1, Rights, File ? sizeof Rights : 0, 0};
  if (File) {
    int Number = File->get();
    cmsghdr &Header = *reinterpret_cast<cmsghdr *>(Rights);
    Header.cmsg_len = CMSG_LEN(sizeof Number);
    Header.cmsg_level = SOL_SOCKET;
    Header.cmsg_type = SCM_RIGHTS;
    std::memcpy(Rights + CMSG_LEN(0), &Number, sizeof Number);
  }
  sendmsg(Socket.get(), &Message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void refuse(const Descriptor &Socket, std::string_view Why) {
  Welcome Refusal{};
  Refusal.Magic = Magic;
  Refusal.Version = Version;
  Why.copy(Refusal.Refusal, sizeof Refusal.Refusal - 1);
  reply(Socket, Refusal, nullptr);
}

/// Returns once the client has hung up, and all that it held is free.
void attend(const Descriptor &Socket, const Settings &Given, WorkQueue &Queue,
            uint32_t Pasid) try {
  timeval Limit{10, 0};
  setsockopt(Socket.get(), SOL_SOCKET, SO_RCVTIMEO, &Limit, sizeof Limit);
  Hello Greeting{};
  if (recv(Socket.get(), &Greeting, sizeof Greeting, MSG_WAITALL) !=
          sizeof Greeting ||
      Greeting.Magic != Magic || Greeting.Version != Version)
    return refuse(Socket, "it does not understand this program");

  Session Served(Given, Queue, Pasid, Greeting);
  struct Threads {
    Session &Served;
    std::vector<std::thread> All;
    ~Threads() {
      Served.end();
      for (std::thread &Each : All)
        Each.join();
    }
  } Running{Served, {}};
  Running.All.reserve(2);
  for (auto Serve : {&Session::serveWork, &Session::serveControl})
    Running.All.push_back(startThread("hetd-ring", [&, Serve] {
      (Served.*Serve)();
      shutdown(Socket.get(), SHUT_RDWR);
    }));
  reply(Socket, Served.welcome(), &Served.file());
  pollfd Watched{Socket.get(), POLLRDHUP, 0};
  TEMP_FAILURE_RETRY(poll(&Watched, 1, -1));
} catch (const std::exception &Cause) {
  refuse(Socket,
         std::string("it has no room for another client: ") + Cause.what());
}

Descriptor listenAt(const Settings &Given) {
  const char *Path = Given.Socket.c_str();
  auto Refusal = [&](const std::string &Why) {
    return Error(HET_ERROR_INVALID,
                 "cannot listen at '" + Given.Socket + "': " + Why);
  };
  sockaddr_un Address = addressOf(Given.Socket);
  const auto *Place = reinterpret_cast<const sockaddr *>(&Address);
  auto Create = [] {
    return Descriptor(
        socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  };
  if (struct stat Old{}; !lstat(Path, &Old)) {
    if (!S_ISSOCK(Old.st_mode))
      throw Refusal("something that is not a socket is there");
    if (!connect(Create().get(), Place, sizeof Address) || errno == EAGAIN)
      throw Refusal("another service is listening there");
    if (errno != ECONNREFUSED || unlink(Path))
      throw Refusal(errorText());
  }
  Descriptor Socket = Create();
  mode_t Mask = umask(~Given.SocketMode & 0777);
  int Failed = bind(Socket.get(), Place, sizeof Address);
  umask(Mask);
  if (Failed || listen(Socket.get(), SOMAXCONN))
    throw Refusal(errorText());
  return Socket;
}

} // namespace

void serve(const Settings &Given) {
  sigset_t Stops;
  sigemptyset(&Stops);
  for (int Each : {SIGINT, SIGTERM, SIGHUP})
    if (struct sigaction Now{};
        !sigaction(Each, nullptr, &Now) && Now.sa_handler != SIG_IGN)
      sigaddset(&Stops, Each);
  pthread_sigmask(SIG_BLOCK, &Stops, nullptr);
  Descriptor Signals(signalfd(-1, &Stops, SFD_CLOEXEC));
  Descriptor Listening = listenAt(Given);
  WorkQueue Queue(Given.QueueDepth, usableCores());
  PasidTable Pasids;
  std::fputs(std::format("hetd: listening at {}\n", Given.Socket).c_str(),
             stdout);
  std::fflush(stdout);

  for (;;) {
    pollfd Watched[] = {{Signals.get(), POLLIN, 0},
                        {Listening.get(), POLLIN, 0}};
    poll(Watched, 2, -1);
    if (Watched[0].revents) {
      unlink(Given.Socket.c_str());
      _exit(0);
    }
    auto Socket = std::make_shared<Descriptor>(
        accept4(Listening.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!*Socket) {
      poll(Watched, 1, 10); // Until a client leaves, if it has no files left.
      continue;
    }
    try {
      startThread("hetd-client", [&, Socket] {
        uint32_t Pasid = Pasids.take();
        attend(*Socket, Given, Queue, Pasid);
        Pasids.give(Pasid);
      }).detach();
    } catch (const std::system_error &) {
      refuse(*Socket, "it can start no more threads");
    }
  }
}

} // namespace het::runtime::service
