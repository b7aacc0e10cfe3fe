// Many clients at once: no launch is lost, repeated or out of order.
// RUN: %hetcc -O2 --offload-arch=bpf %s -o %t
// RUN: %with-hetd -- %t 64 16000
// RUN: %with-hetd --queue-depth 1 -- %t 8 5000
//
// The same under ThreadSanitizer, on both sides and in every mode.
// RUN: %hetcc -O2 -g --offload-arch=bpf -c %s -o %t.o
// RUN: clang++ -fsanitize=thread -fuse-ld=lld %t.o %build/test/runtime/libhet_tsan.a -o %t.tsan
// DEFINE: %{tsan} = env TSAN_OPTIONS=halt_on_error=1 %python -S %source/test/service_harness.py %build/test/hetd_tsan --queue-depth 4 --
// RUN: %{tsan} %t.tsan 4 3000
// RUN: %{tsan} env HET_MEMORY=dma %t.tsan 2 300
// RUN: %{tsan} env HET_MEMORY=sva %t.tsan 2 300
#include "Inputs/service.h"

#include <thread>
#include <vector>

// Returns how many launches it made.
static long chain(const het::device &dev, long launches) {
  long *state = dev.alloc<long>(64);
  long *wide = dev.alloc<long>(50000);
  long wides = 0;
  for (long number = 0; number < launches; ++number) {
    het::event done =
        dev.launch(1, [=](size_t) { state[1] += state[0]++ != number; });
    // One that takes several engines, after a burst that fills the ring.
    if (number % 2500 == 1200 || number == launches - 1) {
      done.wait();
      dev.launch(50000, [=](size_t i) { wide[i] += long(i); });
      ++wides;
    }
  }
  dev.wait();
  CHECK(state[0] == launches && state[1] == 0 && wide[49999] == 49999 * wides);
  return launches + wides;
}

static void client(long launches) {
  het::device dev;
  long theirs = 0;
  std::thread other([&] { theirs = chain(dev, launches / 8); });
  long mine = chain(dev, launches - launches / 8);
  other.join();
  CHECK(long(dev.counters().descriptors) == mine + theirs);
}

// With the device held up, submissions are answered "retry".
static void full_queue() {
  het::device dev(het::memory::dvm);
  int *flags = dev.alloc<int>(2);
  spin(dev, flags);
  std::thread launcher([&] { chain(dev, 3000); });
  CHECK(eventually([&] { return dev.counters().retries > 0; }));
  __atomic_store_n(&flags[1], 1, __ATOMIC_RELAXED);
  launcher.join();
}

int main(int, char **words) {
  std::vector<pid_t> children(strtol(words[1], nullptr, 10));
  for (pid_t &child : children)
    child = spawn([&] { client(strtol(words[2], nullptr, 10)); });
  for (pid_t child : children)
    CHECK(succeeds(child));
  full_queue();
}
