#include "runtime/storage/Csv.h"
#include "het/storage/number.hpp"
#include "runtime/Installation.h"
#include "runtime/Json.h"
#include "runtime/catalog/Loaded.h"
#include "runtime/storage/Dialect.h"
#include "runtime/storage/Library.h"
#include "runtime/storage/Scan.h"

#include <format>

namespace het::runtime::storage {
namespace {

namespace kernel = het::storage::detail;

/// The same on every device, so that reductions give the same bits.
constexpr uint32_t PieceBytes = 8 << 10;
constexpr size_t MaxMetadataBytes = 64 << 20;

/// What a het_table points to. It grows without being copied.
struct Cells {
  Cells() = default;
  Cells(const Cells &) = delete;
  Cells &operator=(const Cells &) = delete;
  ~Cells() {
    if (Start)
      munmap(Start, Capacity);
  }

  void append(const char *Bytes, size_t Count) {
    constexpr size_t Huge = 2 << 20;
    if (Size + Count > Capacity) {
      size_t Wanted = 2 * (Size + Count);
      resize(Wanted < Huge
                 ? std::bit_ceil(Wanted)
                 : (std::min(Wanted, Size + Count + (1 << 30)) + Huge) & -Huge);
      if (Capacity > Huge)
        madvise(Start, Capacity, MADV_HUGEPAGE);
    }
    std::copy_n(Bytes, Count, Start + Size);
    Size += Count;
  }

  void resize(size_t Bytes) {
    void *Moved = Start ? mremap(Start, Capacity, Bytes, MREMAP_MAYMOVE)
                        : mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (Moved == MAP_FAILED)
      throw std::bad_alloc();
    Start = static_cast<char *>(Moved);
    Capacity = Bytes;
  }

  char *Start = nullptr;
  size_t Size = 0, Capacity = 0;
  std::vector<std::string> Names;
  std::vector<const char *> NamePointers;
};

struct Order {
  het_value_type Type;
  het_csv_options Options;
  std::vector<uint32_t> Selected;
  het_csv_kernel_ Kernel;
  het_table *Into;
};

/// A device pads text with zeros to whole blocks. On a zoned one more text may
/// follow them.
size_t dropPadding(het_namespace_kind Kind, Buffer Text) {
  if (Kind == HET_NAMESPACE_ZONED)
    std::ranges::replace(Text, '\0', ' ');
  return Kind == HET_NAMESPACE_BLOCK ? strnlen(Text.data(), Text.size())
                                     : Text.size();
}

Dialect dialectOf(Namespace &File, const het_csv_options &Options,
                  uint32_t Columns) {
  std::vector<abi::Extent> Parts = File.contents();
  abi::Extent First = Parts.empty() ? abi::Extent() : Parts.front();
  for (size_t Size = 16 << 10;; Size *= 4) {
    std::string Head(std::min(Size, First.End - First.Begin), '\0');
    Head.resize(File.read(First.Begin, Head));
    Head.resize(dropPadding(File.describe().kind, Head));
    if (auto Form = findDialect(Head, Head.size() < Size, Options, Columns,
                                File.Name)) {
      Form->Start += First.Begin;
      return std::move(*Form);
    }
    if (Size >= 4 * MaxRecordBytes)
      throw dataError(
          File.Name, 1, 1,
          std::format("there are no lines of data in the first {} MiB",
                      Size >> 20));
  }
}

class CsvScan final : public Scan {
public:
  CsvScan(Opened &From, Request &Work, const Order &Asked, const Dialect &Form,
          bool KeepsEmptyRows)
      : Scan(From, Work, {0, Form.LineEnd}), Asked(Asked), Form(Form),
        Line(Form.LinesAbove + 1) {
    Job = {nullptr,
           nullptr,
           nullptr,
           nullptr,
           0,
           PieceBytes,
           Form.Columns,
           Form.Columns,
           Asked.Type,
           Form.Separator,
           Form.Decimal,
           Form.LineEnd,
           static_cast<char>(Asked.Options.empty_is_zero != 0),
           static_cast<char>(KeepsEmptyRows)};
    Result->Names = Form.Names;
    if (!Asked.Selected.empty())
      select();
  }

  /// Of the file, and of the result.
  uint64_t Rows = 0, Kept = 0;

  void deliver() {
    if (!Asked.Into)
      return;
    Result->resize(std::max<size_t>(Result->Size, 1));
    for (const std::string &Name : Result->Names)
      Result->NamePointers.push_back(Name.c_str());
    *Asked.Into = {Result->Start, Kept, Job.width, Result->NamePointers.data(),
                   Result.get()};
    std::ignore = Result.release();
  }

private:
  void select() {
    auto *Table = reinterpret_cast<int32_t *>(
        Places.ensure((Form.Columns + 1) * sizeof(int32_t)));
    std::fill_n(Table, Form.Columns, -1);
    Result->Names.clear();
    for (uint32_t Column : Asked.Selected) {
      if (Column >= Form.Columns || Table[Column] >= 0)
        throw From.Store->error(
            HET_ERROR_INVALID,
            Column < Form.Columns
                ? std::format("column {} is selected twice", Column)
                : lacks(Column));
      Table[Column] = static_cast<int32_t>(Result->Names.size());
      Result->Names.push_back(Form.Names[Column]);
    }
    Job.places = Table;
    Job.width = Asked.Selected.size();
  }

  std::string lacks(uint32_t Column) const {
    return std::format(
        "it has only {1} columns, and the one at index {0} is wanted", Column,
        Form.Columns);
  }

  size_t prepare(Buffer Text) override { return dropPadding(Kind, Text); }

  static size_t piecesOf(const het_chunk &Chunk) {
    return (Chunk.bytes + PieceBytes - 1) / PieceBytes;
  }

  het_event *launch(const het_chunk &Chunk, unsigned Slot) override {
    size_t ListBytes =
        (piecesOf(Chunk) * sizeof(het_csv_piece_) + abi::MemoryAlign) &
        -abi::MemoryAlign;
    size_t CellBytes =
        Asked.Into ? (Chunk.bytes + Job.width) * kernel::size_of(Asked.Type)
                   : piecesOf(Chunk) * Asked.Kernel.total_bytes;
    char *Memory = Outputs[Slot].ensure(ListBytes + CellBytes);
    het_csv_job_ &Own = Jobs[Slot] = Job;
    Own.text = Chunk.data;
    Own.bytes = Chunk.bytes;
    Own.pieces = reinterpret_cast<het_csv_piece_ *>(Memory);
    Own.cells = Memory + ListBytes;
    het_event *Done = nullptr;
    check(Asked.Kernel.launch(Asked.Kernel.context, device(), &Own, &Done));
    return Done;
  }

  void finish(const het_chunk &Chunk, unsigned Slot) override {
    size_t CellBytes = kernel::size_of(Asked.Type);
    for (size_t Index = 0; Index < piecesOf(Chunk); ++Index) {
      het_csv_job_ &Own = Jobs[Slot];
      const het_csv_piece_ &Piece = Own.pieces[Index];
      for (bool Again = Piece.problem; Again;
           Again = Piece.problem == kernel::undecided_mark &&
                   decideMark(Chunk, Piece)) {
        Own.decimal = Job.decimal;
        Asked.Kernel.redo(Asked.Kernel.context, &Own, Index);
        took(PieceBytes);
      }
      if (Piece.problem)
        throw explain(Chunk, Piece);
      size_t Bytes = Asked.Into ? size_t{Piece.kept} * Job.width * CellBytes
                                : Asked.Kernel.total_bytes;
      if (Piece.kept && Asked.Into)
        Result->append(Own.cells + Piece.first * CellBytes, Bytes);
      else if (Piece.kept)
        Asked.Kernel.fold(Asked.Kernel.context, Own.cells + Index * Bytes);
      took(sizeof Piece + Bytes);
      Line += Piece.lines;
      Rows += Piece.rows;
      Kept += Piece.kept;
    }
  }

  /// Only whole numbers have come so far.
  bool decideMark(const het_chunk &Chunk, const het_csv_piece_ &Piece) {
    std::string_view Text(Chunk.data, Chunk.bytes);
    Job.decimal = findDecimalMark(
        Text.substr(Text.substr(0, Piece.at).rfind(Form.LineEnd) + 1), Form,
        Line + Piece.lines, From.Store->Name);
    return Job.decimal;
  }

  Error explain(const het_chunk &Chunk, const het_csv_piece_ &Piece) const {
    std::string Cell = showCell(
        std::string_view(Chunk.data, Chunk.bytes).substr(Piece.at), Form);
    std::string_view Type = ValueTypeNames[Asked.Type];
    auto Fail = [&](const std::string &Cause) {
      return dataError(From.Store->Name, Line + Piece.lines,
                       Piece.column + uint64_t{1}, Cause);
    };
    switch (Piece.problem) {
    case kernel::open_quote:
      return Fail("a quote is not closed on its line");
    case kernel::empty_cell:
      return Fail(
          std::format("the cell has no value, and {} has no NaN", Type));
    case kernel::not_whole:
      return Fail(
          std::format("{} is not a whole number, as {} needs", Cell, Type));
    case kernel::out_of_range:
      return Fail(std::format("{} is out of the range of {}", Cell, Type));
    case kernel::too_few_cells:
      return Fail(std::format("a ragged row: it has {} of {} cells",
                              Piece.column, Form.Columns));
    case kernel::too_many_cells:
      return Fail(
          std::format("a ragged row: it has more than {} cells", Form.Columns));
    case kernel::no_such_column:
      return From.Store->error(HET_ERROR_INVALID, lacks(Piece.column));
    default:
      std::string Cause = Cell + " is not a number";
      if (Job.decimal &&
          Cell.contains(static_cast<char>(Job.decimal ^ '.' ^ ',')))
        Cause +=
            std::format(" in a file whose decimal mark is '{}'", Job.decimal);
      if (!Form.HasHeader && !Rows && !Piece.rows && !Asked.Options.skip)
        Cause += "; if this line is a header, say how many lines to skip";
      return Fail(Cause);
    }
  }

  const Order &Asked;
  const Dialect &Form;
  const het_namespace_kind Kind = From.Store->describe().kind;
  het_csv_job_ Job{};
  std::array<het_csv_job_, Slots> Jobs{};
  std::array<DeviceBuffer, Slots> Outputs{DeviceBuffer(*From.Target),
                                          DeviceBuffer(*From.Target)};
  DeviceBuffer Places{*From.Target};
  /// The number of the next line that finishes.
  uint64_t Line;
  std::unique_ptr<Cells> Result = std::make_unique<Cells>();
};

uint64_t readCsv(const Order &Asked, Opened &From, Request &Work) {
  Namespace &File = *From.Store;
  std::optional<Metadata> Said = Metadata::of(File);
  Dialect Form = dialectOf(File, Asked.Options, Said ? Said->Columns : 0);
  if (Said && Said->Labels.size() == Form.Columns)
    Form.Names = Said->Labels;
  CsvScan Reader(From, Work, Asked, Form,
                 Said && Form.Columns > 1 && Form.Separator != ' ');
  if (Form.Columns)
    Reader.run(Form.Start);
  if (Said && Said->Rows != Reader.Rows)
    throw File.error(HET_ERROR_DATA,
                     std::format("it has {} rows, but its .meta file says {}",
                                 Reader.Rows, Said->Rows));
  Reader.deliver();
  return Reader.Kept;
}

} // namespace

std::optional<Metadata> Metadata::of(Namespace &File) try {
  std::unique_ptr<Namespace> Source = File.sibling(".meta");
  if (!Source)
    return std::nullopt;
  std::string Text(std::min(Source->describe().bytes, MaxMetadataBytes), '\0');
  Text.resize(Source->read(0, Text));
  json::Document Parsed(Text, File.Name + ".meta");
  auto Member = [](const json::Value &Object,
                   const char *Name) -> const json::Value & {
    if (const json::Value *Found = Object.find(Name))
      return *Found;
    Object.fail(std::format("'{}' is missing", Name));
  };
  // Text can still be left out of a read.
  auto TypeOf = [](const json::Value &Name) -> std::optional<het_value_type> {
    const auto *Found = std::ranges::find(ValueTypeNames, Name.string());
    if (Found != std::end(ValueTypeNames))
      return static_cast<het_value_type>(Found - ValueTypeNames);
    if (!Name.string().contains("str"))
      Name.fail("this is not a value type");
    return std::nullopt;
  };

  const json::Value &Root = Parsed.root();
  Metadata Said{
      static_cast<uint64_t>(Member(Root, "numRows").integer(0, INT64_MAX)),
      static_cast<uint32_t>(Member(Root, "numCols").integer(0, MaxRecordBytes)),
      {},
      {}};
  if (const json::Value *Type = Root.find("valueType"))
    Said.Type = TypeOf(*Type);
  if (const json::Value *Schema = Root.find("schema")) {
    if (Schema->elements().size() != Said.Columns)
      Schema->fail("the schema does not have numCols columns");
    const std::optional<het_value_type> Usual = Said.Type;
    for (const json::Value &Column : Schema->elements()) {
      const json::Value *Own = Column.find("valueType"),
                        *Label = Column.find("label");
      std::optional<het_value_type> Type =
          Own && !Own->string().empty() ? TypeOf(*Own) : Usual;
      Said.Type =
          Said.Labels.empty() || Type == Said.Type ? Type : std::nullopt;
      Said.Labels.emplace_back(Label ? Label->string() : "");
    }
  }
  return Said;
} catch (const json::Error &Cause) {
  throw Error(HET_ERROR_DATA, Cause.what());
}

het_csv_kernel_ standardCsvKernel(het_value_type Type,
                                  std::string_view LibraryDir) {
  std::string Path = findInstalledFile(catalog::StandardLibrary, LibraryDir);
  if (Path.empty())
    throw Error(HET_ERROR_NO_IMAGE,
                "het_read_csv needs hetcc's lib/het/libhet_standard.so; "
                "install hetcc, or put it on the PATH");
  const Library Standard(Path.c_str());
  requireSameRuntime(Standard.Handle);
  het_csv_kernel_ Found{};
  reinterpret_cast<void (*)(het_value_type, het_csv_kernel_ *)>(
      Standard.find("__het_csv_kernel"))(Type, &Found);
  return Found;
}

Request::Body csvReader(het_value_type Type, const het_csv_options &Options,
                        const het_csv_kernel_ &Kernel, het_table *Into) {
  auto Require = [](bool Holds, const char *Otherwise) {
    if (!Holds)
      throw Error(HET_ERROR_INVALID, Otherwise);
  };
  Require(static_cast<size_t>(Type) < std::size(ValueTypeNames),
          "there is no such value type");
  Require(!Options.decimal || Options.decimal == '.' || Options.decimal == ',',
          "the decimal mark must be '.' or ','");
  Require(!Options.separator || Options.separator == '\t' ||
              std::string_view(" ,;|:^~!&@").contains(Options.separator),
          "the separator must be a tab, a space or one of ,;|:^~!&@");
  Require(Options.skip >= 0, "the number of lines to skip is negative");
  Order Asked{Type,
              Options,
              {Options.columns,
               Options.columns + (Options.columns ? Options.column_count : 0)},
              Kernel,
              Into};
  return [Asked](Opened &From, Request &Work) {
    return readCsv(Asked, From, Work);
  };
}

void freeTable(het_table &Table) {
  delete static_cast<Cells *>(std::exchange(Table, {}).owner_);
}

} // namespace het::runtime::storage
