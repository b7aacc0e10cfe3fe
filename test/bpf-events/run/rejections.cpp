// REQUIRES: bpf-kernel
// RUN: %het++ -std=c++23 -O2 %s -o %t && %t

#include "../../conformance/Inputs/check.h"
#include <het/bpf.hpp>

#include <fstream>
#include <unistd.h>

namespace bpf = het::bpf;

// The refusal must name the line that it is on.
#define REJECTED(cause, ...)                                                   \
  check_rejected(__LINE__, cause, [&] { return __VA_ARGS__; })

template <class Load>
void check_rejected(int line, const char *cause, const Load &load) {
  std::string text = "rejections.cpp:" + std::to_string(line) + ": " + cause;
  CHECK(fails_with(text.c_str(), load));
}

int main() {
  using raw = bpf::raw_tracepoint;
  bpf::array<std::array<int, 4>> map(1);
  auto unchecked = [=](int key) { return map.find(key)->front(); };
  check_rejected(__LINE__ - 1, "a pointer that may be null",
                 [&] { return raw(unchecked); });

  // clang-format off
  REJECTED("an index may be out", raw([=](long i) { auto *a = map.find(0); return a ? a->data()[i] : 0; }));
  REJECTED("memory is accessed through", raw([](int *p) { return *p; }));
  REJECTED("a packet is accessed beyond", bpf::xdp([](bpf::xdp_packet &p) { char *c = p.at<char>(0); return c && c[9] ? bpf::xdp::pass : bpf::xdp::drop; }));
  REJECTED("a helper is called that", raw([] { return bpf::helper<44>(0, 0); }));
  // clang-format on

  // The complaint is followed by states, whose words must not mislead. Some
  // kernels accept this loop.
  try {
    raw endless([=] {
      auto *found = map.find(0);
      while (bpf::now())
        ;
      return found ? found->front() : 0;
    });
  } catch (const het::error &error) {
    CHECK(std::string(error.what()).contains("a loop has no bound"));
  }

  std::string log = "/tmp/het-log-" + std::to_string(getpid());
  setenv("HET_BPF_LOG", log.c_str(), 1);
  CHECK(fails_with("its whole log is in", [&] { return raw(unchecked); }));
  std::string whole;
  std::getline(std::ifstream(log), whole, '\0');
  unlink(log.c_str());
  CHECK(whole.contains("call bpf_map_lookup_elem"));

  if (geteuid() == 0) {
    CHECK(setuid(65534) == 0);
    CHECK(fails_with("lacks CAP_BPF, CAP_PERFMON", [] { return raw([] {}); }));
  }
}
