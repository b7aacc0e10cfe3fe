// Any bytes give a dialect or an error, and the parser stays in its buffers. What
// a device accepts, the host reads alike.

#include "het/storage/rows.hpp"
#include "runtime/storage/Dialect.h"

#include <cmath>

using namespace het::runtime::storage;
namespace kernel = het::storage::detail;

template <class Kind>
static void parse(std::string Text, const Dialect &Form, het_value_type Type) {
  Text += Form.LineEnd;
  auto Bytes = static_cast<uint32_t>(Text.size());
  std::vector<char> Padded(Text.begin(), Text.end());
  Padded.resize(Bytes + 64, '7');
  std::vector<Kind> Cells[2];
  het_csv_piece_ Pieces[2];
  const kernel::reader<Kind, kernel::every_row> Reader{};
  auto JobOf = [&](int Side) {
    Cells[Side].resize(Bytes + Form.Columns);
    return het_csv_job_{Padded.data(),
                        reinterpret_cast<char *>(Cells[Side].data()),
                        &Pieces[Side],
                        nullptr,
                        Bytes,
                        Bytes,
                        Form.Columns,
                        Form.Columns,
                        Type,
                        Form.Separator,
                        Form.Decimal,
                        Form.LineEnd,
                        0,
                        0};
  };
  Reader.template run<false>(JobOf(0), 0);
  Reader.template run<true>(JobOf(1), 0);
  if (Pieces[1].problem)
    showCell(std::string_view(Text).substr(Pieces[1].at), Form);

  // Cell by cell, the quick parser agrees with the complete one.
  const het_csv_job_ Job = JobOf(0);
  for (const char *Cell = Padded.data(); Cell < &Padded[Bytes]; ++Cell) {
    kernel::parsed<Kind> Quick = kernel::parse_usual<Kind>(Job, Cell), Whole{};
    if (!Quick.trouble &&
        (__het_csv_parse(&Job, Cell, &Whole.end, &Whole.value) ||
         Quick.end != Whole.end ||
         (Quick.value != Whole.value &&
          !(std::isnan(Quick.value) && std::isnan(Whole.value)))))
      std::abort();
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) try {
  std::string Text(reinterpret_cast<const char *>(Data), Size);
  Dialect Form = findDialect(Text, true, {}, 0, "x").value();
  if (Form.Columns) {
    parse<double>(Text.substr(Form.Start), Form, HET_F64);
    parse<float>(Text.substr(Form.Start), Form, HET_F32);
    parse<uint64_t>(Text.substr(Form.Start), Form, HET_I64);
  }
  return 0;
} catch (const het::runtime::Error &) {
  return 0;
}
