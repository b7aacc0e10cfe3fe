// For programs that run under service_harness.py.
#pragma once

#include "../../conformance/Inputs/check.h"

#include <chrono>
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

// The error that `run` throws.
template <class Run> het::error error_of(Run run) {
  try {
    (void)run();
  } catch (const het::error &error) {
    return error;
  }
  return {HET_OK, ""};
}

inline pid_t service_pid() {
  const char *text = secure_getenv("HETD_PID");
  CHECK(text);
  return pid_t(strtol(text, nullptr, 10));
}

// Runs `body` in a child process.
template <class Body> pid_t spawn(Body body) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    body();
    _exit(0);
  }
  return child;
}

inline bool succeeds(pid_t child) {
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// Whether `holds` comes true, given far more time than it needs.
template <class Condition> bool eventually(Condition holds) {
  for (int tries = 0; tries < 30000 && !holds(); ++tries)
    usleep(1000);
  return holds();
}

// A launch that sets flags[0], and then runs until the host sets flags[1].
inline het::event spin(const het::device &dev, int *flags, size_t items = 1) {
  return dev.launch(items, [=](size_t) {
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELAXED);
    while (!__atomic_load_n(&flags[1], __ATOMIC_RELAXED))
      ;
  });
}

inline bool has_started(const int *flags) {
  return eventually([&] { return __atomic_load_n(flags, __ATOMIC_RELAXED); });
}
