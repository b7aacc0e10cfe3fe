// Clients and services that die, and kernels that never end.
// RUN: %hetcc -O2 --offload-arch=cpu,bpf %s -o %t
// RUN: %with-hetd --memory-limit 64M -- %t
#include "Inputs/service.h"

#include <filesystem>
#include <fstream>
#include <vector>

// Its threads, its files, and its mappings of clients' memory.
static long held_by_service() {
  std::filesystem::path root = "/proc/" + std::to_string(service_pid());
  long count = 0;
  for (const char *folder : {"task", "fd"})
    count +=
        std::distance(std::filesystem::directory_iterator(root / folder), {});
  std::ifstream maps(root / "maps");
  for (std::string line; getline(maps, line);)
    count += line.find("hetd-client") != std::string::npos;
  return count;
}

static void killed_client(het::memory mode) {
  long before = held_by_service();
  int ready[2];
  CHECK(!pipe(ready));
  pid_t child = spawn([&] {
    het::device dev(mode);
    int *flags = dev.alloc<int>(4 << 20);
    // A child of its own must not keep it alive in the service's eyes.
    if (!fork())
      _exit(close(ready[1]) || read(ready[0], flags, 1) < 0);
    flags[1] = 1;
    spin(dev, flags).wait();
    flags[1] = 0;
    for (int queued = 0; queued < 100; ++queued)
      spin(dev, flags, 64);
    raise(SIGSTOP);
  });
  int status = 0;
  CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  CHECK(held_by_service() > before);
  // Neither its endless kernels nor its silence hold up anybody else.
  CHECK(succeeds(spawn([] {
    CHECK(same_as_host(het::device(), 1000, [](size_t i) { return i * i; }));
  })));
  kill(child, SIGKILL);
  CHECK(!succeeds(child));
  CHECK(eventually([&] { return held_by_service() == before; }));
  close(ready[0]), close(ready[1]);
}

static void cancellation(const het::device &dev) {
  int *flags = dev.alloc<int>(4);
  het::event running = spin(dev, flags), queued = spin(dev, flags + 2);
  CHECK(has_started(flags));
  dev.alloc<int>(1); // It does not wait for the kernels.
  queued.cancel();
  running.cancel();
  CHECK(error_of([&] { running.wait(); }).code() == HET_ERROR_CANCELLED);
  CHECK(error_of([&] { queued.wait(); }).code() == HET_ERROR_CANCELLED);
  CHECK(flags[2] == 0);
  CHECK(same_as_host(dev, 10, [](size_t i) { return i; }));
}

static void quota(const het::device &dev) {
  char *most = dev.alloc<char>(48 << 20);
  CHECK(error_of([&] { return dev.alloc<char>(32 << 20); }).code() ==
        HET_ERROR_QUOTA);
  dev.free(most);
  CHECK(error_of([&] {
          return dev.alloc_many<char, char>(48 << 20, 32 << 20);
        }).code() == HET_ERROR_QUOTA);
  dev.free(dev.alloc<char>(48 << 20));
}

static void forked_child(const het::device &dev) {
  uint32_t pasid = dev.counters().pasid;
  int *secret = dev.alloc<int>(1);
  CHECK(succeeds(spawn([&] {
    CHECK(
        fails_with("belongs to the parent", [&] { return dev.alloc<int>(1); }));
    het::device own;
    *secret = 2;
    CHECK(own.counters().pasid != pasid);
    het::error fault =
        error_of([&] { own.launch(1, [=](size_t) { *secret = 1; }).wait(); });
    CHECK(fault.code() == HET_ERROR_FAULT &&
          fault.address() == uintptr_t(secret));
  })));
  CHECK(*secret == 0);
}

static void killed_service(const het::device &dev) {
  int *flags = dev.alloc<int>(2);
  het::event running = spin(dev, flags), queued = spin(dev, flags);
  CHECK(has_started(flags));
  kill(service_pid(), SIGKILL);
  alarm(1);
  CHECK(fails_with("has gone away", [&] { running.wait(); }));
  alarm(0);
  CHECK(queued.ready() &&
        error_of([&] { queued.wait(); }).code() == HET_ERROR_DEVICE);
  CHECK(fails_with("has gone away", [&] { return dev.alloc<int>(1); }));
  CHECK(flags[0] == 1); // What it had stays readable.
}

int main() {
  killed_client(het::memory::dvm);
  killed_client(het::memory::sva);
  het::device dev;
  forked_child(dev);
  cancellation(dev);
  cancellation(het::device("bpf:user"));
  quota(dev);
  killed_service(dev);
}
