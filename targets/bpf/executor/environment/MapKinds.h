// The kinds of map, and what some can do beyond a Map's operations.
#pragma once

#include "targets/bpf/executor/environment/Map.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>

namespace het::runtime::bpf::executor {

class Program;

/// For all the kinds whose keys may be absent.
std::shared_ptr<Map> createHashMap(const MapShape &Shape);

/// Holds programs, or other maps.
class MemberMap final : public Map {
public:
  struct Member {
    std::shared_ptr<const Program> Code = {};
    std::shared_ptr<Map> Inner = {};
  };

  explicit MemberMap(const MapShape &Shape) : Map(Shape, 0, 0) {}

  int set(std::string_view Key, Member Value);
  /// Empty if there is none.
  Member get(std::string_view Key);
  int erase(std::string_view Key) override;
  /// A member may refer to this map, so the owner must call this at the end.
  void clear();

private:
  std::mutex Mutex;
  std::map<std::string, Member, std::less<>> Members;
};

/// A queue or a stack. update() pushes, and takes an empty key.
class QueueMap final : public Map {
public:
  explicit QueueMap(const MapShape &Shape);

  int update(std::string_view Key, std::string_view Value, uint64_t Flags,
             std::optional<unsigned> Processor) override;
  std::optional<std::string> next(bool Removes);

private:
  std::mutex Mutex;
  std::deque<std::string> Entries;
};

/// A ring buffer, or a perf event array with one buffer for all processors.
class RecordMap final : public Map {
public:
  struct Record {
    std::string Bytes;
    bool IsBusy = true, IsDiscarded = false;
  };

  RecordMap(const MapShape &Shape, uint64_t Room);

  /// Null if there is no room. The record is the caller's until finish().
  Record *reserve(uint64_t Size);
  void finish(Record &Reserved, bool Discards);
  /// As bpf_ringbuf_query.
  uint64_t query(uint64_t What);
  /// A handled signal ends the wait.
  std::optional<std::string> pop(std::chrono::milliseconds Patience = {});

private:
  std::optional<std::string> take();

  const uint64_t Room;
  std::mutex Mutex;
  std::deque<Record> Records;
  uint64_t Produced = 0, Consumed = 0;
  std::atomic<uint32_t> Finished = 0, Waiters = 0;
};

} // namespace het::runtime::bpf::executor
