// A call by operation in a running program. Each thread remembers its
// selections, so a repeated call takes no lock.
#pragma once

#include "runtime/catalog/Invoke.h"
#include "runtime/catalog/Loaded.h"
#include "runtime/catalog/Select.h"

#include <bit>

namespace het::runtime {
class Handle;
class OpenDevice;
} // namespace het::runtime

namespace het::catalog {

/// One kind of call on one device, or on none.
class Call {
public:
  struct Key {
    const void *Identity;
    runtime::OpenDevice *Device;
    char Result = 0;
    const char *Operation = "", *Hint = "";
  };
  explicit Call(Key Own);

  /// These are this thread's own. They throw Error.
  static Call &of(const het_query &Asked, runtime::Handle *Device);
  /// For a SiteRecord.
  static Call &of(const Unit &Site, runtime::Handle *Device);

  /// The choice on the named device, or null.
  const Option *choose(uint64_t Elements, uint64_t Alignment) {
    return Elements == Last.Elements && Alignment == Last.Alignment
               ? Chosen
               : chooseAnew({Elements, Alignment});
  }
  size_t indexOf(const Entry &Kernel) const;

  void run(runtime::Handle *Device, const het_value *Arguments,
           het_value &Result) {
    Data Given = measure(Arguments);
    if (Device && Direct && Given.Elements == Last.Elements &&
        Given.Alignment == Last.Alignment) [[likely]]
      return Direct(reinterpret_cast<het_device *>(Device), Arguments, &Result);
    runSlowly(Device, Arguments, Result);
  }
  std::string explain(const het_value *Arguments) const;

private:
  struct Plan;
  struct Table;
  static Call &find(const Key &Wanted);

  bool isStale() const;
  void prepareQuery();
  void runSlowly(runtime::Handle *Device, const het_value *Arguments,
                 het_value &Result);
  void prepare(uint64_t Now, std::shared_ptr<const Snapshot> Entries,
               Query Asked);
  const Option *chooseAnew(const Data &Given);
  Data measure(const het_value *Arguments) const {
    uint64_t Elements = 0, Bits = abi::MemoryAlign;
    for (uint64_t Left = Arrays; Left; Left &= Left - 1) {
      const het_value &Array = Arguments[std::countr_zero(Left)];
      Elements = std::max(Elements, elementsOf(Array));
      Bits |= reinterpret_cast<uintptr_t>(Array.is.data);
    }
    return {Elements, Bits & -Bits};
  }

  /// For each device. It \p Waits for those that hold the arrays, if asked to.
  std::vector<double> transfersOf(const het_value *Arguments, bool Waits) const;
  void runAnywhere(Data Given, const het_value *Arguments, het_value &Result);
  const Option &require(const Option *Found, const Data &Given) const;

  Key Own;
  std::string Operation, Hint;
  uint64_t MadeIn = 0;
  std::shared_ptr<const Plan> Current;
  /// Bits for the arguments that are arrays.
  uint64_t Arrays = 0;

  Data Last{0, 0};
  const Option *Chosen = nullptr;
  /// Its thunk, if that takes the arguments as they are.
  het_thunk_ *Direct = nullptr;
};

} // namespace het::catalog
