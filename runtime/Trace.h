// HET_TRACE=FILE: a trace of launches and transfers in Chrome's JSON format.
#pragma once

#include "runtime/Launch.h"

#include <cstdio>
#include <map>
#include <mutex>

namespace het::runtime {

class Trace {
public:
  /// Null unless a trace was asked for. Throws if it cannot be written.
  static Trace *instance();
  /// Microseconds.
  static double now();

  /// Records that \p Work has just finished.
  void record(const Launch &Work, const std::string &Device);
  /// Records a copy that began at \p Start and has just ended.
  void transfer(std::string_view Name, uint64_t Bytes, double Start);
  /// Records the counters of a device that has any.
  void count(const het_counters &Now, const std::string &Device);
  /// Records a decision.
  void note(std::string_view Name, std::string_view Reason);

private:
  explicit Trace(std::FILE *File) : File(File) {}
  void append(const std::string &Event);

  struct Track {
    size_t Number;
    double BusyUntil;
  };
  Track &track(const std::string &Name);
  std::string slice(const std::string &On, double Start);
  std::string placeOf(const Track &Line) const;

  std::mutex Mutex;
  std::FILE *File;
  int Owner = 0;
  bool Empty = true;
  std::map<std::string, Track> Tracks;
};

} // namespace het::runtime
