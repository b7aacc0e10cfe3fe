#include "runtime/catalog/Costs.h"
#include "runtime/Json.h"
#include "runtime/catalog/File.h"

#include <filesystem>
#include <format>
#include <fstream>
#include <unistd.h>

namespace het::catalog {

namespace fs = std::filesystem;

constexpr int FormatVersion = 1;

static Curve line(double Fixed, double Each) {
  return {{{0, Fixed}, {1, Fixed + Each}}};
}

double Curve::at(double Size) const {
  auto High = Points.begin() + 1;
  while (High->Size < Size && High + 1 != Points.end())
    ++High;
  Point Low = High[-1];
  return std::max(0.0,
                  Low.Nanoseconds + (Size - Low.Size) *
                                        (High->Nanoseconds - Low.Nanoseconds) /
                                        (High->Size - Low.Size));
}

std::string Costs::path() {
  for (auto [Name, Rest] : {std::pair{"HET_COSTS", ""},
                            {"XDG_CONFIG_HOME", "/hetcc/costs.json"},
                            {"HOME", "/.config/hetcc/costs.json"}})
    if (const char *Value = secure_getenv(Name); Value && *Value)
      return std::string(Value) + Rest;
  return "";
}

static Curve readCurve(const json::Value &List) {
  Curve Made;
  for (const json::Value &Each : List.elements()) {
    if (Each.elements().size() != 2 ||
        (!Made.Points.empty() &&
         Each.elements()[0].number() <= Made.Points.back().Size))
      Each.fail(
          "a point must be a size, larger than the last, and nanoseconds");
    Made.Points.push_back(
        {Each.elements()[0].number(), Each.elements()[1].number()});
  }
  if (Made.Points.size() < 2)
    List.fail("a cost needs two points");
  return Made;
}

Costs Costs::load() {
  Costs Made;
  std::string Path = path();
  if (access(Path.c_str(), F_OK))
    return Made;
  std::string Text = readFile(Path);
  json::Document File(Text, Path);
  const json::Value *Format = File.root().find("format"),
                    *Kernels = File.root().find("costs");
  if (!Format || !Kernels || Format->integer(1, INT32_MAX) > FormatVersion)
    File.root().fail(std::format("these are not costs of format {}; remove the "
                                 "file and run 'het catalog --calibrate'",
                                 FormatVersion));
  for (const json::Value &Kernel : Kernels->members())
    for (const json::Value &Device : Kernel.members())
      Made.Measured[{std::string(Kernel.key()), std::string(Device.key())}] =
          readCurve(Device);
  return Made;
}

void Costs::save() const {
  std::string Text;
  const std::string *Open = nullptr;
  for (const auto &[Key, Cost] : Measured) {
    Text += Open && *Open == Key.first
                ? ","
                : std::format("{}\n  {}: {{", Open ? "}," : "",
                              json::quote(Key.first));
    Open = &Key.first;
    Text += "\n    " + json::quote(Key.second) + ": ";
    for (const Curve::Point &Each : Cost.Points)
      Text += std::format("{}[{:.0f}, {:.1f}]",
                          &Each == Cost.Points.data() ? "[" : ", ", Each.Size,
                          Each.Nanoseconds);
    Text += "]";
  }
  fs::path Path = path(), Draft = std::format("{}.{}", Path.string(), getpid());
  if (Path.empty())
    throw std::runtime_error(
        "there is no place for the costs; set HET_COSTS or HOME");
  std::error_code Problem;
  fs::create_directories(Path.parent_path(), Problem);
  if (std::ofstream(Draft) << std::format(
                                  "{{\"format\": {}, \"costs\": {{{}{}\n}}}}\n",
                                  FormatVersion, Text, Open ? "}" : "")
                           << std::flush)
    fs::rename(Draft, Path, Problem);
  else
    Problem.assign(errno, std::generic_category());
  if (Problem) {
    unlink(Draft.c_str());
    throw std::runtime_error("cannot write '" + Path.string() +
                             "': " + Problem.message());
  }
}

std::string Costs::keyOf(const Entry &Kernel) {
  return std::format("{} {}({}) {}", Kernel.Operation, Kernel.Name,
                     describe(Kernel.Arguments), Kernel.Version);
}

std::pair<Curve, bool> Costs::of(const Entry &Kernel,
                                 std::string_view Device) const {
  if (!Measured.empty())
    if (auto Found = Measured.find({keyOf(Kernel), std::string(Device)});
        Found != Measured.end())
      return {Found->second, true};
  bool IsKnown = Kernel.FixedPicoseconds != UnknownCost;
  double Fixed = IsKnown ? double(Kernel.FixedPicoseconds) / 1000 : 0,
         Item = IsKnown ? double(Kernel.ItemPicoseconds) / 1000 : 1;
  // A cost that serves several kinds of device is the CPU's. These are guesses.
  Devices Kind = Kernel.Runs & Cpu && Kernel.How == Convention::Launch
                     ? kindOf(Device)
                     : Cpu;
  return {Kind == Cuda  ? line(Fixed + 20000, Item / 10)
          : Kind == Bpf ? line(Fixed + 3000, Item * 4)
                        : line(Fixed, Item),
          IsKnown};
}

Curve Costs::ofTransfer(std::string_view Device) const {
  auto Found = Measured.find({std::string(TransferKey), std::string(Device)});
  return Found != Measured.end()
             ? Found->second
             : line(kindOf(Device) == Cuda ? 50000 : 1000, 0.2);
}

} // namespace het::catalog
