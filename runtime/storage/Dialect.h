// Finding out how a CSV file is written, from its first lines.
#pragma once

#include "runtime/storage/Namespace.h"

namespace het::runtime::storage {

struct Dialect {
  char Separator = ',', LineEnd = '\n';
  /// Zero until some number has shown it.
  char Decimal = 0;
  /// Zero if there are no data.
  uint32_t Columns = 0;
  /// Where the data start, in bytes and in lines.
  uint64_t Start = 0, LinesAbove = 0;
  /// One for each column.
  std::vector<std::string> Names;
  bool HasHeader = false;
};

/// \p Head is the start of the file, or all of it if \p IsWhole. Gives nothing
/// if it needs more. \p Columns is zero unless it is known. Throws Error.
std::optional<Dialect> findDialect(std::string_view Head, bool IsWhole,
                                   const het_csv_options &Given,
                                   uint32_t Columns, const std::string &Name);

/// The decimal mark that whole lines of data use, or zero. \p FirstLine is the
/// number of the first. Throws Error if it could be either.
char findDecimalMark(std::string_view Lines, const Dialect &Form,
                     uint64_t FirstLine, const std::string &Name);

/// The text of the cell that starts \p Rest, fit to be shown in a message.
std::string showCell(std::string_view Rest, const Dialect &Form);

/// "NAME: line L, column C: CAUSE". Both count from 1.
Error dataError(const std::string &Name, uint64_t Line, uint64_t Column,
                const std::string &Cause);

} // namespace het::runtime::storage
