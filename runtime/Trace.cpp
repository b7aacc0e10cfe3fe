#include "runtime/Trace.h"
#include "runtime/Json.h"
#include "runtime/LocalRank.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <format>
#include <system_error>
#include <unistd.h>

namespace het::runtime {
namespace {

constexpr std::string_view Closing = "\n]}\n";

/// Three decimals, whatever the program's locale.
std::string decimal(double Microseconds) {
  auto Nanoseconds = static_cast<uint64_t>(Microseconds * 1000);
  return std::to_string(Nanoseconds / 1000) + "." +
         std::to_string(1000 + Nanoseconds % 1000).substr(1);
}

} // namespace

Trace *Trace::instance() {
  static Trace *Instance = []() -> Trace * {
    const char *Given = secure_getenv("HET_TRACE");
    if (!Given || !*Given)
      return nullptr;
    std::string Path = Given;
    if (unsigned Rank = LocalRank::own().Number)
      Path += "." + std::to_string(Rank);
    std::FILE *File = std::fopen(Path.c_str(), "we");
    if (!File || std::fseek(File, 0, SEEK_SET) != 0)
      throw Error(HET_ERROR_INVALID,
                  "cannot write HET_TRACE file '" + Path +
                      "': " + std::generic_category().message(errno));
    auto *Created = new Trace(File);
    Created->Owner = getpid();
    std::fputs(R"({"traceEvents":[)", File);
    Created->append("");
    return Created;
  }();
  return Instance;
}

double Trace::now() {
  auto Time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(Time).count();
}

/// Leaves a complete document after each event, so a crash loses nothing.
void Trace::append(const std::string &Event) {
  if (!Event.empty())
    std::fputs(std::exchange(Empty, false) ? "\n" : ",\n", File);
  std::fputs((Event + std::string(Closing)).c_str(), File);
  std::fseek(File, -static_cast<long>(Closing.size()), SEEK_CUR);
}

void Trace::note(std::string_view Name, std::string_view Reason) {
  if (getpid() != Owner)
    return;
  std::scoped_lock Lock(Mutex);
  append(R"({"name":)" + json::quote(Name) +
         R"(,"cat":"catalog","ph":"i","s":"p","pid":)" + std::to_string(Owner) +
         R"(,"ts":)" + decimal(now()) + R"(,"args":{"why":)" +
         json::quote(Reason) + "}}");
}

std::string Trace::placeOf(const Track &Line) const {
  return std::format(R"("pid":{},"tid":{})", Owner, Line.Number);
}

Trace::Track &Trace::track(const std::string &Name) {
  auto [Entry, IsNew] = Tracks.try_emplace(Name, Track{Tracks.size(), 0});
  if (IsNew)
    append(R"({"name":"thread_name","ph":"M",)" + placeOf(Entry->second) +
           R"(,"args":{"name":)" + json::quote(Name) + "}}");
  return Entry->second;
}

/// Ends now. Perfetto drops a slice that overlaps another on its track.
std::string Trace::slice(const std::string &On, double Start) {
  Track &Line = track(On);
  double End = now();
  Start = std::max(Start, std::exchange(Line.BusyUntil, End));
  return std::format(R"("ph":"X",{},"ts":{},"dur":{})", placeOf(Line),
                     decimal(Start), decimal(End - Start));
}

void Trace::transfer(std::string_view Name, uint64_t Bytes, double Start) {
  if (getpid() != Owner)
    return;
  std::scoped_lock Lock(Mutex);
  append(
      std::format(R"({{"name":{},"cat":"transfer",{},"args":{{"bytes":{}}}}})",
                  json::quote(Name), slice("transfers", Start), Bytes));
}

void Trace::count(const het_counters &Now, const std::string &Device) {
  if (getpid() != Owner || !Now.descriptors)
    return;
  std::scoped_lock Lock(Mutex);
  append(std::format(
      R"({{"name":{},"cat":"counters","ph":"C","pid":{},"ts":{},"args":{{)"
      R"("bytes_to_device":{},"bytes_from_device":{},"translation_misses":{},)"
      R"("faults":{},"retries":{},"descriptors":{},"idle_nanoseconds":{}}}}})",
      json::quote(Device), Owner, decimal(now()), Now.bytes_to_device,
      Now.bytes_from_device, Now.translation_misses, Now.faults, Now.retries,
      Now.descriptors, Now.idle_nanoseconds));
}

void Trace::record(const Launch &Work, const std::string &Device) {
  if (getpid() != Owner)
    return;
  std::scoped_lock Lock(Mutex);
  std::string When = slice(Device, Work.Submitted);
  std::string Details = R"("items":)" + std::to_string(Work.Shape.blocks() *
                                                       Work.Shape.threads());
  if (const std::optional<Error> &Failure = Work.failure())
    Details += R"(,"error":)" + json::quote(Failure->what());
  append(R"({"name":)" + json::quote(Work.Kernel.Info->Name) +
         R"(,"cat":"launch",)" + When + R"(,"args":{)" + Details + "}}");
}

} // namespace het::runtime
