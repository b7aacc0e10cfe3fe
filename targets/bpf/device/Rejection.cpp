// The log ends with the refused instruction, the verifier's complaint and a
// line of statistics. Source lines come before their instructions:
//
//   ; return *counts.find(1); @ tool.cpp:12
//   7: (61) r0 = *(u32 *)(r0 +0)
//   R0 invalid mem access 'map_value_or_null'
//   processed 7 insns (limit 1000000) ...

#include "targets/bpf/device/Rejection.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ranges>
#include <vector>

namespace het::runtime::bpf {
namespace {

struct Cause {
  std::string_view Complaint, Sentence;
};

constexpr std::string_view Packet =
    "a packet is accessed beyond what was checked against its end";
constexpr std::string_view Endless =
    "a loop has no bound that Linux can prove; give it a small constant one";
constexpr std::string_view Index =
    "an index may be out of range; compare it with a constant bound first";
constexpr std::string_view Helper = "a helper is called that this type of "
                                    "program, or this Linux, does not have";

constexpr std::string_view Privilege =
    "a pointer is used in a way that needs root or CAP_PERFMON";

/// The first that matches is taken.
constexpr Cause Causes[] = {
    {"for !root", Privilege},
    {"_or_null", "a pointer that may be null is used; test it first"},
    {"invalid access to packet", Packet},
    {"outside of the packet", Packet},
    {"invalid mem access 'scalar'",
     "memory is accessed through a pointer that Linux cannot vouch for: read "
     "the kernel's or a process's memory with a helper, and look into a packet "
     "again after it has been resized"},
    {"infinite loop", Endless},
    {"back-edge", Endless},
    {"is too large. Processed", Endless},
    {"jumps is too complex", Endless},
    {"unbounded", Index},
    {"min value is negative", Index},
    {"invalid access to map value", Index},
    {"invalid access to memory", Index},
    {"variable-offset", Index},
    {"variable offset", Index},
    {"math between", Index},
    {"misaligned", "an access is not aligned to its size"},
    {"invalid bpf_context access",
     "the context is accessed where this type of program may not"},
    {"modified ctx ptr", "the context is accessed at an offset that is not a "
                         "constant"},
    {"doesn't have", "an argument is read that the traced function lacks"},
    {"Unreleased reference",
     "a path ends without submitting or releasing what it reserved"},
    {"GPL", "a helper is called that needs a licence which suits the GPL"},
    {"unknown func", Helper},
    {"invalid func", Helper},
    {"cannot use helper", Helper},
    {"cannot pass map_type", "a helper is given a map of the wrong type"},
    {" expected=", "a helper is given the wrong kind of argument"},
    {"write into map forbidden", "a capture or a constant is written to"},
    {"cannot write into", "memory is written that this program may only read"},
    {"At program exit", "it may return a value that its type does not allow"},
    {"stack size", "it needs more stack than BPF has"},
    {"read from stack", "a variable is read before it is set, or past its end"},
    {"!read_ok", "a value is used before it is set"},
    {"prohibited", "a pointer is computed with in a way that is not allowed"},
};

bool isInstructionOrState(std::string_view Line) {
  size_t Digits = Line.find_first_not_of("0123456789");
  return (Digits && Digits != Line.npos && Line[Digits] == ':') ||
         Line.starts_with("from ");
}

/// Statistics, or the two states that follow "infinite loop detected".
bool isFooter(std::string_view Line) {
  return Line.starts_with("processed ") || Line.starts_with("cur state:") ||
         Line.starts_with("old state:");
}

std::string saveLog(std::string_view Log) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  const char *Path = secure_getenv("HET_BPF_LOG");
  if (!Path || !*Path)
    return "set HET_BPF_LOG=FILE for its whole log";
  std::FILE *File = std::fopen(Path, "we");
  bool Written =
      File && std::fwrite(Log.data(), 1, Log.size(), File) == Log.size();
  Written &= File && std::fclose(File) == 0;
  return (Written ? "its whole log is in " : "its log cannot be written to ") +
         std::string(Path);
}

} // namespace

std::string explainRejection(std::string_view Log) {
  std::string_view Source;
  std::vector<std::string_view> Complaints;
  for (auto Part : std::views::split(Log, '\n')) {
    std::string_view Line(Part);
    if (Line.starts_with("; "))
      Source = Line.substr(2);
    else if (isInstructionOrState(Line))
      Complaints.clear();
    else if (!Line.empty() && !isFooter(Line))
      Complaints.push_back(Line);
  }

  std::string_view Said = Complaints.empty() ? "" : Complaints.back();
  std::string_view Sentence = "the verifier cannot prove that it is safe";
  for (const Cause &Each : Causes)
    if (auto Found = std::ranges::find_if(
            Complaints,
            [&](auto Line) { return Line.contains(Each.Complaint); });
        Found != Complaints.end()) {
      Said = *Found;
      Sentence = Each.Sentence;
      break;
    }

  std::string Text;
  // Linux names the place from 6.9 on.
  if (size_t At = Source.rfind(" @ "); At != Source.npos) {
    Text.append(Source.substr(At + 3)).append(": ");
    Source = Source.substr(0, At);
  }
  Text.append(Sentence);
  if (!Source.empty())
    Text.append("\n    ").append(Source);
  return Text.append("\n  The verifier says \"").append(Said).append("\"; ") +
         saveLog(Log);
}

} // namespace het::runtime::bpf
