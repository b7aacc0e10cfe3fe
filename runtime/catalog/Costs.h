// How long kernels take: as declared, or as measured on this machine.
#pragma once

#include "runtime/catalog/Entry.h"

#include <map>

namespace het::catalog {

/// Nanoseconds by size: straight between its points, and on past the last two.
struct Curve {
  struct Point {
    double Size, Nanoseconds;
  };
  /// At least two, in order of size.
  std::vector<Point> Points;

  double at(double Size) const;
};

class Costs {
public:
  /// HET_COSTS, or else a file in the user's configuration folder.
  static std::string path();
  /// Empty if there is no such file. Throws std::runtime_error if it is
  /// damaged.
  static Costs load();
  /// Throws std::runtime_error.
  void save() const;

  /// By elements. The second says whether anyone has stated or measured it.
  std::pair<Curve, bool> of(const Entry &Kernel, std::string_view Device) const;
  /// By bytes, of moving data to or from \p Device.
  Curve ofTransfer(std::string_view Device) const;

  /// What identifies a kernel from one build to the next.
  static std::string keyOf(const Entry &Kernel);
  static constexpr std::string_view TransferKey = "transfer";

  /// By key and device.
  std::map<std::pair<std::string, std::string>, Curve> Measured;
};

} // namespace het::catalog
