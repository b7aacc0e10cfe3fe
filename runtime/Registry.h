// The kernels and device variables of all loaded objects, by ID.
#pragma once

#include "runtime/Launch.h"

#include <list>
#include <mutex>
#include <unordered_map>

namespace het::runtime {

/// One kernel or variable as one unit describes it. Units may share an ID, when
/// each has the same inline definition.
template <class Description> struct Registered {
  const abi::Unit *Unit;
  const Description *Info;
  /// Each image that holds it, with its place there.
  std::vector<std::pair<const Image *, size_t>> Images;
  /// A kernel's specialised versions, in order.
  std::vector<Registered> Versions{};
};
using RegisteredKernel = Registered<abi::KernelInfo>;
using RegisteredVariable = Registered<abi::VariableInfo>;

class UnknownId : public Error {
public:
  explicit UnknownId(const std::string &Message)
      : Error(HET_ERROR_INVALID, Message) {}
};

class Registry {
public:
  static Registry &instance();

  /// Only notes the address, since it runs at every program's start.
  void add(const abi::Unit &Unit);
  void remove(const abi::Unit &Unit);
  /// Throws UnknownId unless \p Id is a kernel's. Valid until its unit is
  /// removed.
  std::vector<RegisteredKernel> find(const void *Id);
  /// Likewise for a variable.
  std::vector<RegisteredVariable> findVariable(const void *Id);
  /// Those of all units that can be read.
  std::vector<const Image *> images();

  /// Held across fork, so that the child finds the registry whole.
  std::mutex Mutex;

private:
  struct ReadUnit {
    const abi::Unit *Unit;
    abi::KernelsRecord Record;
    std::vector<Image> Images;
  };

  template <class Description>
  using Table = std::unordered_multimap<const void *, Registered<Description>>;

  void read(const abi::Unit &Unit);
  void readAll();
  template <class Description>
  std::vector<Registered<Description>>
  find(const Table<Description> &Among, const void *Id, const char *Otherwise);

  std::vector<const abi::Unit *> Unread;
  std::list<ReadUnit> Units;
  Table<abi::KernelInfo> Kernels;
  Table<abi::VariableInfo> Variables;
  std::string Unreadable; ///< Why some unit could not be read.
};

} // namespace het::runtime
