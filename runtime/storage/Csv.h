// The host's side of read_csv. The kernels are in het/storage/rows.hpp.
#pragma once

#include "runtime/storage/Descriptors.h"

namespace het::runtime::storage {

/// What DAPHNE's x.csv.meta says of x.csv.
struct Metadata {
  uint64_t Rows;
  uint32_t Columns;
  /// Unless the columns differ.
  std::optional<het_value_type> Type;
  std::vector<std::string> Labels;

  /// Nothing if there is no such file. Throws Error.
  static std::optional<Metadata> of(Namespace &File);
};

/// As DAPHNE names them, and in the order of het_value_type.
constexpr std::string_view ValueTypeNames[] = {
    "f64", "f32", "si8", "si16", "si32", "si64", "ui8", "ui16", "ui32", "ui64"};

/// The kernel that the standard catalog has. See findInstalledFile.
het_csv_kernel_ standardCsvKernel(het_value_type Type,
                                  std::string_view LibraryDir);

/// Checks and copies its arguments. \p Into is null for a reduction.
Request::Body csvReader(het_value_type Type, const het_csv_options &Options,
                        const het_csv_kernel_ &Kernel, het_table *Into);
void freeTable(het_table &Table);

} // namespace het::runtime::storage
