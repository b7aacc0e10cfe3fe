// A client that ignores the library, and writes its own descriptors.
// RUN: %build/bin/hetcc -std=c++23 -O2 --offload-arch=bpf -I%source %s -o %t
// RUN: %with-hetd --memory-limit 64M -- %t
#include "Inputs/service.h"
#include "runtime/Registry.h"
#include "runtime/service/Channel.h"

#include <random>

using namespace het::runtime;
using namespace het::runtime::service;

static std::string socket_path() { return secure_getenv("HET_DEVICE") + 5; }

template <class Run> static het_status status_of(Run run) {
  try {
    run();
  } catch (const Error &error) {
    return error.code();
  }
  return HET_OK;
}

static Bytes bytes_of(const std::string &text) {
  return as_bytes(std::span(text));
}

static void bad_descriptors(uint64_t foreign, uint32_t foreign_pasid) {
  Connection link(socket_path(), HET_MEMORY_DVM);
  Control calls(link);
  auto refuses = [&](const WorkDescriptor &work,
                     const std::string &source = {}) {
    return status_of([&] { calls.call(work, bytes_of(source)); }) ==
           HET_ERROR_BAD_DESCRIPTOR;
  };
  CHECK(refuses({.Operation = Opcode(0xee)}));
  CHECK(refuses({.Operation = Opcode::Unload, .Id = 1}));
  CHECK(refuses({.Operation = Opcode::Load, .Source = foreign, .Size = 64}));
  CHECK(refuses({.Pasid = foreign_pasid,
                 .Operation = Opcode::Release,
                 .Source = foreign}));
  CHECK(calls
            .callFor<het_counters>(
                {.Pasid = foreign_pasid, .Operation = Opcode::Count})
            .at(0)
            .pasid == link.welcome().Pasid);

  het::abi::ImageRecord image = *Registry::instance().images().front();
  std::string whole = het::abi::encode(image);
  image.Target = "cpu";
  CHECK(refuses({.Operation = Opcode::Load}, het::abi::encode(image)));
  uint32_t id =
      calls.callFor<uint64_t>({.Operation = Opcode::Load}, bytes_of(whole))
          .at(0);
  CHECK(!refuses({.Operation = Opcode::Unload, .Id = id}));

  // The service outlives an image with any few bytes changed.
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    for (int changes = 0; changes < 3; ++changes)
      damaged[random() % damaged.size()] = char(random());
    status_of(
        [&] { calls.call({.Operation = Opcode::Load}, bytes_of(damaged)); });
  }
  CHECK(!link.isLost());
}

// Random words, among them its own addresses and another process's.
static void noise(uint64_t foreign, unsigned seed) {
  Connection link(socket_path(), HET_MEMORY_DVM);
  std::mt19937_64 random(seed);
  auto scribble = [&](auto &ring) {
    for (WorkDescriptor &each : ring.Descriptors) {
      uint64_t words[8];
      for (uint64_t &word : words) {
        uint64_t choices[] = {random(), random() % 300, foreign,
                              link.welcome().Base + random() % (1 << 20) * 32};
        word = choices[random() % 4];
      }
      memcpy(static_cast<void *>(&each), words, sizeof words);
      each.Operation = Opcode(0x40 + random() % 8);
    }
    ring.Submitted.set(ring.Submitted.value() + ring.Slots);
  };
  for (int round = 0; round < 200 && !link.isLost(); ++round, usleep(200)) {
    scribble(link.portal().Work);
    scribble(link.portal().Control);
  }
  // An impossible count ends the connection.
  link.portal().Work.Submitted.set(1 << 30);
  CHECK(eventually([&] { return link.isLost(); }));
}

int main() {
  het::device dev;
  long *data = dev.alloc<long>(1 << 16);
  auto foreign = reinterpret_cast<uintptr_t>(data);
  uint32_t pasid = dev.counters().pasid;
  CHECK(succeeds(spawn([&] {
    bad_descriptors(foreign, pasid);
    for (unsigned seed = 0; seed < 10; ++seed)
      noise(foreign, seed);
  })));
  dev.launch(1 << 16, [=](size_t i) { data[i] += 1; }).wait();
  for (size_t i = 0; i < 1 << 16; ++i)
    CHECK(data[i] == 1);
}
