// Programs for tracepoints, probes and counters. A body takes its type's
// context, or the traced arguments themselves.
#ifndef HET_BPF_TRACING_HPP
#define HET_BPF_TRACING_HPP

#include <het/bpf/program.hpp>

namespace het::detail {

class trace_context {
public:
  explicit trace_context(void *context) : native_(context) {}

  // For a helper, or for a `field`.
  void *native() const { return native_; }

protected:
  template <class T, std::size_t index> T word() const {
    return from_word<T>(
        static_cast<const volatile std::uint64_t *>(native_)[index]);
  }

private:
  void *native_;
};

} // namespace het::detail

namespace het::bpf {

class arguments : public detail::trace_context {
public:
  using trace_context::trace_context;

  template <std::size_t index, class T = long> T argument() const {
    return word<T, index>();
  }
};

// A tracepoint's record, as its `format` file in tracefs describes it.
class record : public detail::trace_context {
public:
  using trace_context::trace_context;

  template <std::size_t offset, class T> T at() const {
    static_assert(std::is_scalar_v<T> && offset % sizeof(T) == 0);
    return static_cast<const volatile T *>(native())[offset / sizeof(T)];
  }
  // Of a system call, in a tracepoint such as syscalls/sys_enter_openat.
  template <std::size_t index, class T = long> T argument() const {
    return word<T, 2 + index>();
  }
};

// The registers of x86-64.
class registers : public detail::trace_context {
public:
  using trace_context::trace_context;

  // On entry to a function.
  template <std::size_t index, class T = long> T argument() const {
    static_assert(index < 6, "only six arguments are in registers");
    constexpr std::size_t places[] = {14, 13, 12, 11, 9, 8};
    return word<T, places[index]>();
  }
  // On return from it.
  template <class T = long> T result() const { return word<T, 10>(); }
  std::uint64_t instruction_pointer() const {
    return word<std::uint64_t, 16>();
  }
};

class sample : public registers {
public:
  using registers::registers;

  std::uint64_t period() const { return word<std::uint64_t, 21>(); }
};

} // namespace het::bpf

namespace het::detail {

template <class Context, const char *name>
class trace_program : public bpf::program {
public:
  using context = Context;
  static constexpr const char *section = name;
  static constexpr int failure = 0;

  template <class Body>
  explicit trace_program(const Body &body)
      : program(list<trace_program>(), body) {}

protected:
  template <class Body>
  trace_program(const char *target, const Body &body)
      : program(list<trace_program>(), body, target) {}
};

inline constexpr char tracepoint_section[] = "tracepoint",
                      raw_tracepoint_section[] = "raw_tp",
                      btf_tracepoint_section[] = "tp_btf",
                      fentry_section[] = "fentry", fexit_section[] = "fexit",
                      kprobe_section[] = "kprobe", uprobe_section[] = "uprobe",
                      perf_event_section[] = "perf_event";

// Linux checks such a program against the types of what it is for.
template <const char *name>
class typed_program : public trace_program<bpf::arguments, name> {
public:
  template <class Body>
  typed_program(const std::string &target, const Body &body)
      : trace_program<bpf::arguments, name>(target.c_str(), body) {}
  explicit typed_program(const member_of &member)
      : trace_program<bpf::arguments, name>(member) {}

  bpf::attachment attach() const {
    return this->attach_by(het_bpf_attach_kernel, "", 0);
  }
};

} // namespace het::detail

namespace het::bpf {

enum moment { on_entry, on_return };

class tracepoint
    : public detail::trace_program<record, detail::tracepoint_section> {
public:
  using trace_program::trace_program;

  // As in "sched/sched_switch".
  attachment attach(const std::string &name) const {
    return attach_by(het_bpf_attach_kernel, name.c_str(), 0);
  }
};

class raw_tracepoint
    : public detail::trace_program<arguments, detail::raw_tracepoint_section> {
public:
  using trace_program::trace_program;

  // As in "sched_switch".
  attachment attach(const std::string &name) const {
    return attach_by(het_bpf_attach_kernel, name.c_str(), 0);
  }

  // Runs it once, in this thread, and returns its result.
  template <class... Values> int run(Values... values) const {
    std::uint64_t words[12] = {detail::to_word(values)...};
    het_bpf_run test{words, sizeof words, nullptr, 0, 0, 0, 0};
    detail::check(het_bpf_program_run(handle(), &test));
    return int(test.result);
  }
};

using btf_tracepoint = detail::typed_program<detail::btf_tracepoint_section>;
using fentry = detail::typed_program<detail::fentry_section>;
// The function's result follows its arguments.
using fexit = detail::typed_program<detail::fexit_section>;

class kprobe : public detail::trace_program<registers, detail::kprobe_section> {
public:
  using trace_program::trace_program;

  attachment attach(const std::string &symbol, moment when = on_entry) const {
    return attach_by(het_bpf_attach_kernel, symbol.c_str(), when);
  }
};

class uprobe : public detail::trace_program<registers, detail::uprobe_section> {
public:
  using trace_program::trace_program;
  static constexpr int this_process = 0, every_process = -1;

  // To a function of this process. Calls that were inlined are not seen.
  template <class Function,
            class = std::enable_if_t<std::is_function_v<Function>>>
  attachment attach(Function *target, moment when = on_entry) const {
    return attach_by(het_bpf_attach_address,
                     reinterpret_cast<const void *>(target), when);
  }
  attachment attach(const std::string &file, const std::string &symbol,
                    moment when = on_entry, int process = this_process) const {
    return attach_by(het_bpf_attach_symbol, file.c_str(), symbol.c_str(),
                     process, when);
  }
};

// The type and the config of perf_event_open.
struct counter {
  std::uint32_t type;
  std::uint64_t config;
};
inline constexpr counter cycles{0, 0}, cpu_clock{1, 0}, task_clock{1, 1},
    page_faults{1, 2};

class perf_event
    : public detail::trace_program<sample, detail::perf_event_section> {
public:
  using trace_program::trace_program;
  static constexpr int this_thread = 0, any = -1;

  // Runs it whenever `what` has counted `period`, which for a clock is in
  // nanoseconds. The thread or the processor may be `any`, but not both.
  attachment attach(counter what, std::uint64_t period,
                    int thread = this_thread, int on_processor = any) const {
    return attach_by(het_bpf_attach_counter, what.type, what.config, period,
                     thread, on_processor);
  }
};

} // namespace het::bpf

#endif
