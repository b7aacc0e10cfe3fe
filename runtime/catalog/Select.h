// The one rule by which the compiler, the runtime and the tool choose a kernel.
// docs/catalog.md states it.
#pragma once

#include "runtime/catalog/Costs.h"

namespace het::catalog {

struct Query {
  std::string Operation, Arguments;
  /// A kernel's name, or "".
  std::string Hint{};
  /// The result that is wanted. '?' as its element means any or none.
  Type Result{'s', '?'};
  /// Whether the kernel will be called, rather than only named.
  bool Calls = true;

  bool hasArrays() const {
    return !std::ranges::all_of(typesOf(Arguments), &Type::isScalar);
  }
  /// "sum(Column<float>)".
  std::string spelling() const;
};

/// A device that the call may run on.
struct Place {
  std::string Name;
  /// See Entry::Groups.
  uint8_t Groups = 0xff;
};

/// What is known only at the call.
struct Data {
  /// Of the largest array.
  uint64_t Elements = 0;
  /// The least of any array.
  uint64_t Alignment = abi::MemoryAlign;
  /// For each place, the nanoseconds to bring the arrays there and back; or
  /// empty.
  std::span<const double> Transfers{};
};

struct Option {
  const Entry *Kernel;
  size_t Where;
  /// How far the casts go, or zero if the types are exact.
  unsigned Distance;
  Curve Cost;
  bool CostIsKnown;
};

class Selection {
public:
  /// \p All may hold other operations too, and must outlive this.
  Selection(std::span<const Entry *const> All, Query Asked,
            std::vector<Place> Places, const Costs &Table);

  /// Null if no kernel fits.
  const Option *choose(const Data &Given) const;
  /// Those that some data could make the choice.
  std::vector<const Option *> contenders() const;

  /// The casts and the reason, with a line for each kernel that was passed
  /// over.
  std::vector<std::string> explain(const Option &Chosen,
                                   const Data &Given) const;
  /// Why there is no choice, and then such lines.
  std::vector<std::string> explainFailure(const Data &Given) const;

  const Query Asked;
  const std::vector<Place> Places;

private:
  double costOf(const Option &Each, const Data &Given) const;
  std::string labelOf(const Option &Each) const;
  std::string whyNot(const Option &Each, const Option *Chosen,
                     const Data &Given) const;
  void listOthers(const Option *Chosen, const Data &Given,
                  std::vector<std::string> &Lines) const;

  std::span<const Entry *const> All;
  /// The best first, but for their costs.
  std::vector<Option> Options;
};

} // namespace het::catalog
