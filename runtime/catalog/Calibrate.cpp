// A kernel is given made-up data, on which it may crash or hang. So each is
// timed in a process of its own.

#include "runtime/catalog/Calibrate.h"
#include "runtime/DeviceTable.h"
#include "runtime/Handles.h"
#include "runtime/catalog/Invoke.h"
#include "runtime/catalog/Loaded.h"

#include <cmath>
#include <format>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace het::catalog {
namespace {

using runtime::Handle;
using Clock = std::chrono::steady_clock;

constexpr size_t LargestSize = 1 << 24, SizeStep = 4;
constexpr double EnoughNanoseconds = 4e6;
constexpr unsigned MaxSeconds = 60;

/// The median. A run that is shorter than the clock can tell is repeated.
double timeOf(const std::function<void()> &Run) {
  std::vector<double> Times;
  Run();
  for (size_t Repeats = 1, Total = 0;
       Times.size() < 3 || (Times.size() < 25 && Total < 1'000'000);) {
    Clock::time_point Start = Clock::now();
    for (size_t Turn = 0; Turn < Repeats; ++Turn)
      Run();
    size_t Taken = std::chrono::nanoseconds(Clock::now() - Start).count();
    if (Taken < 2000) {
      Repeats *= 2;
      continue;
    }
    Times.push_back(double(Taken) / double(Repeats));
    Total += Taken;
  }
  std::ranges::sort(Times);
  return Times[Times.size() / 2];
}

/// Arrays rise from 0 to 99, matrices are square, and scalars are 1, 51, 101...
double timeKernel(const Entry &Kernel, Handle &Device, size_t Size) {
  std::vector<uint8_t> Rising(Size);
  for (size_t Index = 0; Index < Size; ++Index)
    Rising[Index] = Index * 100 / Size;
  std::vector<het_value> Values;
  for (int64_t Scalar = 1; Type Each : typesOf(Kernel.Arguments)) {
    het_value &Value = Values.emplace_back();
    Value.element = Each.Element == 's' ? 's' : 'l';
    if (Each.Element == 's') {
      Value.is.data = "";
    } else if (Each.isScalar()) {
      Value.is.integer = std::exchange(Scalar, Scalar + 50);
    } else {
      Value.columns =
          std::tolower(Each.Shape) == 'm' ? size_t(std::sqrt(Size)) : 1;
      Value.rows = Size / Value.columns;
      void *Memory = Device.device().allocate(Size, Each.elementBytes());
      convert(Rising.data(), 'C', Memory, Each.Element, Size);
      Value.is.data = Memory;
    }
  }
  het_value Result{};
  return timeOf([&] {
    reinterpret_cast<het_thunk_ *>(Kernel.Code)(
        reinterpret_cast<het_device *>(&Device), Values.data(), &Result);
    Device.wait();
  });
}

double timeTransfer(Handle &Device, size_t Bytes) {
  std::vector<char> From(Bytes, 1);
  return timeOf([&] {
    Device.device().release(
        std::ranges::copy(
            From, static_cast<char *>(Device.device().allocate(Bytes, 1)))
            .out -
        Bytes);
  });
}

struct Outcome {
  Curve::Point Points[16];
  size_t Count;
  bool Finished;
  char Cause[200];
};

void sweep(const std::string &Name,
           const std::function<double(Handle &, size_t)> &Time,
           Outcome &Out) noexcept try {
  double Last = 0;
  for (size_t Size = 1;
       Size <= LargestSize && (Last < EnoughNanoseconds || Out.Count < 2);
       Size *= SizeStep) {
    // Closing the last handle frees the arrays.
    auto *Device = new Handle(runtime::openDevice(Name));
    Last = std::max(Last, Time(*Device, Size));
    Out.Points[Out.Count++] = {double(Size), Last};
    Device->close();
  }
  Out.Finished = true;
} catch (const std::exception &Cause) {
  std::string_view(Cause.what()).copy(Out.Cause, sizeof Out.Cause - 1);
}

std::expected<Curve, std::string>
measure(const std::string &Device,
        const std::function<double(Handle &, size_t)> &Time) {
  void *Shared = mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t Child = Shared == MAP_FAILED ? -1 : fork();
  if (!Child) {
    alarm(MaxSeconds);
    sweep(Device, Time, *static_cast<Outcome *>(Shared));
    _exit(0);
  }
  Outcome Out{};
  if (Child > 0) {
    while (waitpid(Child, nullptr, 0) < 0 && errno == EINTR)
      ;
    Out = *static_cast<Outcome *>(Shared);
  }
  munmap(Shared, sizeof Out);
  if (!Out.Finished)
    return std::unexpected(Child < 0 ? "cannot start a process"
                           : Out.Cause[0]
                               ? Out.Cause
                               : "it crashed, or took over a minute");
  return Curve{{Out.Points, Out.Points + Out.Count}};
}

} // namespace

void calibrate(const std::function<void(const std::string &)> &Report) {
  std::shared_ptr<const Snapshot> Entries = snapshot();
  Costs Table = *currentCosts();
  for (const std::string &Device : runtime::listDevices()) {
    auto Record = [&](const std::string &Key, const auto &Time) {
      std::expected<Curve, std::string> Cost = measure(Device, Time);
      if (Cost)
        Table.Measured[{Key, Device}] = *Cost;
      Report(std::format(
          "{} on {}: {}", Key, Device,
          Cost ? std::format("{:.0f} ns for 1, {:.0f} ns for 1,000,000",
                             Cost->at(1), Cost->at(1e6))
               : "not measured: " + Cost.error()));
      return Cost.has_value();
    };
    if (!Record(std::string(Costs::TransferKey), timeTransfer))
      continue;
    for (const Entry *Each : Entries->All)
      if (Each->Runs & kindOf(Device) && Each->How != Convention::Daphne &&
          Each->takesArrays() && Each->isCallable())
        Record(Costs::keyOf(*Each), [&](Handle &Own, size_t Size) {
          return timeKernel(*Each, Own, Size);
        });
  }
  Table.save();
  forgetCosts();
}

} // namespace het::catalog
