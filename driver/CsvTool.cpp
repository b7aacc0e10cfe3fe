#include "driver/CsvTool.h"
#include "het/storage/descriptor.hpp"
#include "runtime/storage/Csv.h"

#include <charconv>
#include <climits>
#include <cmath>
#include <format>
#include <thread>

namespace het {
namespace {

using namespace std::chrono_literals;
using runtime::storage::ValueTypeNames;
__extension__ using Wide = __int128;

constexpr const char *Usage = R"(usage: het csv [OPTION...] FILE

Prints the numbers of a CSV file, with commas and no header. It is read on
HET_DEVICE. FILE may be - for standard input.

  --stats           Print ROWS COLUMNS, and then each column's sum
  --type=T          f32, f64, si8 to si64, or ui8 to ui64
  --columns=N,...   Only these, counted from 1
  --separator=C     One character, tab or space
  --decimal=C       . or ,
  --skip=N          The number of lines above the data
)";

/// From here up, a double does not hold every integer.
constexpr double ExactLimit = 0x1p53;

struct Options {
  std::string File;
  bool Stats = false, Help = false;
  std::optional<het_value_type> Type;
  std::vector<uint32_t> Columns;
  het_csv_options Form{};
};

int numberOf(std::string_view Text, int Least, std::string_view Option) {
  int Number = 0;
  auto [Stop, Status] = std::from_chars(Text.begin(), Text.end(), Number);
  if (Status != std::errc() || Stop != Text.end() || Number < Least ||
      Number == INT_MAX)
    throw std::runtime_error(std::format(
        "{} needs a number from {} up, not '{}'", Option, Least, Text));
  return Number;
}

void setOption(Options &Given, std::string_view Name, std::string_view Value) {
  if (Name == "--type") {
    const auto *Found = std::ranges::find(ValueTypeNames, Value);
    if (Found == std::end(ValueTypeNames))
      throw std::runtime_error(
          std::format("there is no type '{}'; see het csv --help", Value));
    Given.Type = static_cast<het_value_type>(Found - ValueTypeNames);
  } else if (Name == "--columns") {
    for (Value = Value.empty() ? "," : Value; !Value.empty();) {
      size_t End = std::min(Value.find(','), Value.size());
      Given.Columns.push_back(numberOf(Value.substr(0, End), 1, Name) - 1);
      Value.remove_prefix(std::min(End + 1, Value.size()));
    }
  } else if (Name == "--skip") {
    Given.Form.skip = numberOf(Value, 0, Name) + 1;
  } else if (Name == "--separator" || Name == "--decimal") {
    Value = Value == "tab" || Value == "\\t" ? "\t"
            : Value == "space"               ? " "
                                             : Value;
    if (Value.size() != 1)
      throw std::runtime_error(std::format("{} needs one character", Name));
    (Name == "--decimal" ? Given.Form.decimal : Given.Form.separator) =
        Value[0];
  } else {
    throw std::runtime_error(
        std::format("unknown option '{}'; see het csv --help", Name));
  }
}

Options parse(std::span<const char *const> Words) {
  Options Given;
  for (size_t Index = 0; Index < Words.size(); ++Index) {
    std::string_view Word = Words[Index];
    auto Next = [&] { return Index + 1 < Words.size() ? Words[++Index] : ""; };
    if (Word == "--stats")
      Given.Stats = true;
    else if (Word == "--help" || Word == "-h")
      Given.Help = true;
    else if (size_t Equals = Word.find('='); Word.starts_with("--"))
      setOption(Given, Word.substr(0, Equals),
                Equals != Word.npos ? Word.substr(Equals + 1) : Next());
    else if (!std::exchange(Given.File, Word == "-" ? "/dev/stdin" : Word)
                  .empty())
      throw std::runtime_error("het csv reads one file");
  }
  if (Given.File.empty() && !Given.Help)
    throw std::runtime_error("het csv needs a file");
  return Given;
}

/// Large integers are read twice, so a pipe becomes a temporary file.
void keepStandardInput() {
  if (lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0)
    return;
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> Kept(std::tmpfile(),
                                                              std::fclose);
  char Part[64 << 10];
  while (size_t Count = Kept ? std::fread(Part, 1, sizeof Part, stdin) : 0)
    if (std::fwrite(Part, 1, Count, Kept.get()) != Count ||
        std::ferror(stdin) || std::feof(stdin))
      break;
  if (!Kept || std::ferror(stdin) || std::ferror(Kept.get()) ||
      std::fflush(Kept.get()) || dup2(fileno(Kept.get()), STDIN_FILENO) < 0)
    throw std::runtime_error("cannot keep standard input: " +
                             runtime::errorText());
}

/// Draws a bar on a terminal, if the read is long.
void showProgress(const storage::pending<uint64_t> &Read) {
  constexpr size_t Width = 40;
  if (!isatty(STDERR_FILENO))
    return;
  int Ticks = 0;
  for (; !Read.ready(); std::this_thread::sleep_for(2ms), ++Ticks) {
    if (Ticks < 250 || Ticks % 50)
      continue;
    auto [Done, Total] = Read.progress();
    std::string Bar(Total ? std::min(Width, Width * Done / Total) : 0, '#');
    std::fputs((Total ? std::format("\r[{:<{}}] {} of {} MB", Bar, Width,
                                    Done / 1000000, Total / 1000000)
                      : std::format("\r{} MB", Done / 1000000))
                   .c_str(),
               stderr);
  }
  if (Ticks >= 250)
    std::fputs("\r\033[K", stderr);
}

struct Table : het_table {
  Table() : het_table() {}
  Table(const Table &) = delete;
  Table &operator=(const Table &) = delete;
  ~Table() { het_table_free(this); }

  /// Calls \p Use with the cells, as what they are.
  void visit(auto Use) const {
    [&]<class... T>(std::tuple<T...> *) {
      int Index = 0;
      ((Index++ == Type ? Use(static_cast<const T *>(data)) : void()), ...);
    }(static_cast<std::tuple<double, float, int8_t, int16_t, int32_t, int64_t,
                             uint8_t, uint16_t, uint32_t, uint64_t> *>(
        nullptr));
  }

  het_value_type Type = HET_F64;
};

/// Appends a whole number in full, and another in as few digits as tell it
/// apart.
template <class T> void append(std::string &Text, T Value) {
  char Digits[64];
  if constexpr (std::is_floating_point_v<T>)
    if (std::abs(Value) < 0x1p64 && Value == std::trunc(Value))
      return void(
          Text.append(Digits, std::to_chars(Digits, std::end(Digits), Value,
                                            std::chars_format::fixed)
                                  .ptr));
  Text.append(Digits, std::to_chars(Digits, std::end(Digits), Value).ptr);
}

/// Each column's sum, as two doubles that lose almost nothing between them.
struct Sums {
  template <class T>
  Sums(const T *Cells, size_t Rows, size_t Columns)
      : High(Columns), Low(Columns), Largest(Columns) {
    for (const T *End = Cells + Rows * Columns; Cells != End; Cells += Columns)
      add(Cells, High.data(), Low.data(), Largest.data(), Columns);
  }

  template <class T>
  static void add(const T *Cells, double *__restrict High,
                  double *__restrict Low, double *__restrict Largest,
                  size_t Columns) {
    for (size_t Column = 0; Column < Columns; ++Column) {
      auto Value = static_cast<double>(Cells[Column]);
      Value = std::isnan(Value) ? 0 : Value;
      double Sum = High[Column] + Value, Part = Sum - High[Column];
      Low[Column] += (High[Column] - (Sum - Part)) + (Value - Part);
      High[Column] = Sum;
      Largest[Column] = std::max(Largest[Column], std::abs(Value));
    }
  }

  void print(std::string &Text, size_t Column) const {
    double Sum = High[Column], Rest = Low[Column];
    if (Largest[Column] < ExactLimit && std::abs(Sum) >= ExactLimit &&
        Rest == std::trunc(Rest))
      Text +=
          std::format("{}", static_cast<Wide>(Sum) + static_cast<Wide>(Rest));
    else
      append(Text, std::isfinite(Sum) ? Sum + Rest
                   : std::isnan(Sum)  ? NAN
                                      : Sum);
  }

  std::vector<double> High, Low, Largest;
};

class Tool {
public:
  Tool(const Options &Given, const std::string &LibraryDir)
      : Given(Given), File(storage::open(Given.File)), LibraryDir(LibraryDir) {
    std::optional<het_value_type> Type = Given.Type;
    if (!Type)
      runtime::storage::submit(File.get(), false,
                               [&](runtime::storage::Opened &From, auto &) {
                                 auto Said = runtime::storage::Metadata::of(
                                     *From.Store);
                                 Type = Said ? Said->Type : std::nullopt;
                                 return 0;
                               })
          ->wait();
    read(All, Type.value_or(HET_F64), Given.Columns, false);
    All.visit([&](const auto *Cells) {
      Totals.emplace(Cells, All.rows, All.columns);
    });
    Exact.resize(All.columns);
    if (!Type)
      findLargeIntegers();
  }

  void print() {
    if (Given.Stats) {
      Text = std::format("{} {}\n", All.rows, All.columns);
      printRow([&](size_t Column) { printSum(Column); });
    } else {
      All.visit([&](const auto *Cells) {
        for (size_t Row = 0; Row < All.rows; ++Row, Cells += All.columns)
          printRow([&](size_t Column) {
            if (Exact[Column].empty() || std::isnan(Cells[Column]))
              append(Text, Cells[Column]);
            else
              Text += std::format("{}", Exact[Column][Row]);
          });
      });
    }
    write();
  }

private:
  void read(Table &Into, het_value_type Type,
            const std::vector<uint32_t> &Columns, bool EmptyIsZero) {
    het_csv_options Form = Given.Form;
    Form.columns = Columns.empty() ? nullptr : Columns.data();
    Form.column_count = Columns.size();
    Form.empty_is_zero = EmptyIsZero;
    het_csv_kernel_ Kernel =
        runtime::storage::standardCsvKernel(Type, LibraryDir);
    auto Read = storage::detail::start([&](het_request **Started) {
      return __het_read_csv(File.get(), Into.Type = Type, &Form, &Kernel, &Into,
                            Started);
    });
    showProgress(Read);
    Read.wait();
  }

  /// Reads the columns again that hold 64-bit integers, which doubles round.
  void findLargeIntegers() {
    std::vector<uint32_t> Found[2];
    const auto *Cells = static_cast<const double *>(All.data);
    for (size_t Column = 0; Column < All.columns; ++Column) {
      if (Totals->Largest[Column] < ExactLimit ||
          Totals->Largest[Column] > 0x1p64)
        continue;
      bool IsWhole = true, IsSigned = false;
      for (size_t Row = 0; Row < All.rows && IsWhole; ++Row) {
        double Value = Cells[Row * All.columns + Column];
        IsWhole = std::isnan(Value) || Value == std::trunc(Value);
        IsSigned |= Value < 0;
      }
      if (IsWhole)
        Found[IsSigned].push_back(Column);
    }
    readExactly(Found[0], HET_U64);
    readExactly(Found[1], HET_I64);
  }

  void readExactly(std::span<const uint32_t> Places, het_value_type Type) try {
    if (Places.empty())
      return;
    std::vector<uint32_t> Columns;
    for (uint32_t Place : Places)
      Columns.push_back(Given.Columns.empty() ? Place : Given.Columns[Place]);
    Table Again;
    read(Again, Type, Columns, true);
    if (Again.rows != All.rows)
      throw std::runtime_error(Given.File + " changed while it was read");
    Again.visit([&](const auto *Cells) {
      for (size_t Index = 0; Index < Again.rows * Places.size(); ++Index)
        Exact[Places[Index % Places.size()]].push_back(
            static_cast<Wide>(Cells[Index]));
    });
  } catch (const het::error &Cause) {
    if (Cause.code() == HET_ERROR_INVALID)
      throw std::runtime_error(Given.File +
                               " has integers that a double would round, and "
                               "cannot be read twice; name a --type");
    if (Cause.code() != HET_ERROR_DATA)
      throw;
    // Some column is not of that type after all, and stays a double.
    if (Places.size() > 1) {
      readExactly(Places.first(Places.size() / 2), Type);
      readExactly(Places.subspan(Places.size() / 2), Type);
    }
  }

  void printSum(size_t Column) {
    Wide Sum = 0;
    for (Wide Each : Exact[Column])
      Sum += Each;
    bool IsWide = All.Type == HET_I64 || All.Type == HET_U64;
    if (IsWide)
      All.visit([&](const auto *Cells) {
        for (size_t Row = 0; Row < All.rows; ++Row)
          Sum += static_cast<Wide>(Cells[Row * All.columns + Column]);
      });
    if (IsWide || !Exact[Column].empty())
      Text += std::format("{}", Sum);
    else
      Totals->print(Text, Column);
  }

  void printRow(auto PrintCell) {
    for (size_t Column = 0; Column < All.columns; ++Column) {
      if (Column)
        Text += ',';
      PrintCell(Column);
    }
    Text += '\n';
    if (Text.size() > 64 << 10)
      write();
  }

  void write() {
    if (std::fwrite(Text.data(), 1, Text.size(), stdout) != Text.size() ||
        std::fflush(stdout))
      throw std::runtime_error("cannot write the output: " +
                               runtime::errorText());
    Text.clear();
  }

  const Options &Given;
  const storage::descriptor File;
  const std::string &LibraryDir;
  Table All;
  std::optional<Sums> Totals;
  /// For each column: its values, if they have been read again.
  std::vector<std::vector<Wide>> Exact;
  std::string Text;
};

} // namespace

void runCsvTool(std::span<const char *const> Words,
                const std::string &LibraryDir) {
  Options Given = parse(Words);
  if (Given.File == "/dev/stdin")
    keepStandardInput();
  if (Given.Help)
    std::fputs(Usage, stdout);
  else
    Tool(Given, LibraryDir).print();
}

} // namespace het
