#include "runtime/storage/Dialect.h"
#include "het/storage/number.hpp"

#include <format>

namespace het::runtime::storage {
namespace {

namespace kernel = het::storage::detail;

/// How many lines with numbers decide, and how far they are looked for.
constexpr size_t SampleLines = 200, SampleBytes = 256 << 10;
constexpr size_t SearchedLines = 5000, SearchedBytes = 16 << 20;

bool isDigit(char Each) { return kernel::is_digit(Each); }

struct Cell {
  std::string Text;
  /// Whether it is a number under each decimal mark.
  bool WithPoint = false, WithComma = false;

  bool isNumber() const { return WithPoint || WithComma; }
  /// Unlike NA and inf, which may be headings.
  bool isFigure() const {
    return isNumber() && std::ranges::any_of(Text, isDigit);
  }
  bool isWord() const {
    auto First = static_cast<unsigned char>(Text[0]);
    return !isFigure() && (static_cast<unsigned>((First | 0x20) - 'a') < 26 ||
                           First > 127 || First == '(' || First == '[');
  }
  bool isText() const { return !Text.empty() && !isNumber(); }
};

struct Line {
  std::vector<Cell> Cells;
  /// With its end.
  std::string_view Whole;
  uint64_t Number = 0;

  size_t numbers() const {
    return std::ranges::count_if(Cells, &Cell::isFigure);
  }
  bool hasText() const { return std::ranges::any_of(Cells, &Cell::isText); }
  bool startsWithText() const {
    auto First = std::ranges::find_if(
        Cells, [](const Cell &Each) { return !Each.Text.empty(); });
    return First != Cells.end() && First->isText();
  }
  /// Without the empty cells at its end.
  size_t width() const {
    size_t Count = Cells.size();
    while (Count && Cells[Count - 1].Text.empty())
      --Count;
    return Count;
  }
};

/// Asks the kernels' own parser.
bool isNumber(const std::string &Text, char Mark) {
  if (Text.empty() || Text.contains('\n') || Text.contains('"') ||
      Text.contains('\1'))
    return false;
  het_csv_job_ Job{};
  Job.separator = '\1';
  Job.line_end = '\n';
  Job.decimal = Mark;
  std::string Padded = Text + std::string(16, '\n');
  return !kernel::parse<double, true>(Job, Padded.data()).trouble;
}

/// Takes one cell, but not what ends it. Only a heading's quotes can hold a
/// line end, so here they may.
Cell takeCell(std::string_view &Rest, char Separator, char LineEnd) {
  auto IsPadding = [&](char Each) {
    return (Each == ' ' || Each == '\t' || Each == '\r') && Each != LineEnd &&
           (Each != Separator || Each == ' ');
  };
  while (!Rest.empty() && IsPadding(Rest.front()))
    Rest.remove_prefix(1);
  Cell Taken;
  size_t At = 0;
  if (Rest.starts_with('"')) {
    for (At = 1; At < Rest.size(); ++At) {
      if (Rest[At] == '"' && !Rest.substr(At + 1).starts_with('"'))
        break;
      At += Rest[At] == '"';
      Taken.Text += Rest[At];
    }
    // One that nothing closes is only text.
    if (At++ == Rest.size())
      Taken = {}, At = 0;
  }
  for (; At < Rest.size() && Rest[At] != LineEnd && Rest[At] != Separator &&
         (Separator != ' ' || Rest[At] != '\t');
       ++At)
    Taken.Text += Rest[At];
  Rest.remove_prefix(At);
  Taken.Text.erase(Taken.Text.find_last_not_of(" \t\r") + 1);
  Taken.Text.erase(0, Taken.Text.find_first_not_of(" \t\r"));
  return Taken;
}

/// The first lines that are not blank.
std::vector<Line> split(std::string_view Text, char Separator, char LineEnd,
                        uint64_t Number) {
  std::vector<Line> Lines;
  size_t Used = 0, WithNumbers = 0;
  for (std::string_view Rest = Text;
       !Rest.empty() && WithNumbers < SampleLines &&
       Lines.size() < SearchedLines &&
       (Lines.size() < 4 || Text.size() - Rest.size() < SearchedBytes) &&
       (WithNumbers < 4 || Used < SampleBytes);) {
    Line Next{{}, Rest, Number};
    for (bool More = true; More;) {
      Cell &Each = Next.Cells.emplace_back(takeCell(Rest, Separator, LineEnd));
      Each.WithPoint = isNumber(Each.Text, '.');
      Each.WithComma = Each.Text.find_first_of(".,") == std::string::npos
                           ? Each.WithPoint
                           : isNumber(Each.Text, ',');
      More = !Rest.empty() && Rest.front() != LineEnd;
      Rest.remove_prefix(!Rest.empty());
    }
    Next.Whole.remove_suffix(Rest.size());
    Number += std::ranges::count(Next.Whole, LineEnd);
    if (Separator == ' ')
      Next.Cells.resize(std::max<size_t>(1, Next.width()));
    if (Next.numbers()) {
      Used += Next.Whole.size();
      ++WithNumbers;
    }
    if (Next.width())
      Lines.push_back(std::move(Next));
  }
  return Lines;
}

/// The later half of the lines with numbers, which surely are data.
std::vector<const Line *> bodyOf(std::span<const Line> Lines) {
  std::vector<const Line *> Body;
  for (const Line &Row : Lines)
    if (Row.numbers())
      Body.push_back(&Row);
  Body.erase(Body.begin(), Body.begin() + std::ssize(Body) / 2);
  return Body;
}

/// Of those that split the data, one that leaves only numbers comes first, and
/// then one that gives some heading the same width. After that the rarer ones
/// do, as a comma or a space may be part of a cell.
char findSeparator(std::string_view Text, char LineEnd) {
  char Best = ',';
  std::optional<std::pair<bool, bool>> Most;
  for (char Each : {'\t', ';', '|', ',', ' '}) {
    if (!Text.contains(Each))
      continue;
    std::vector<Line> Lines = split(Text, Each, LineEnd, 1);
    std::vector<const Line *> Body = bodyOf(Lines);
    auto IsClean = [&](const Line *Row) {
      return std::ranges::none_of(Row->Cells, [&](const Cell &Part) {
        return Part.isText() || (Each == ',' && Part.Text.contains(' '));
      });
    };
    size_t Width = 0;
    for (const Line *Row : Body)
      Width = std::max<size_t>(
          Width, std::ranges::count_if(Row->Cells, [](const Cell &Part) {
            return !Part.Text.empty();
          }));
    bool HasHeader = std::ranges::any_of(Lines, [&](const Line &Row) {
      return !Body.empty() && !Row.numbers() && Row.width() > 1 &&
             (Row.width() == Width || Row.width() == Body.back()->Cells.size());
    });
    // Tabs and spaces may only pad a line.
    bool Splits =
        Width > 1 || HasHeader ||
        (Each != '\t' && !Body.empty() && Body.back()->Cells.size() > 1);
    std::pair Score{2 * std::ranges::count_if(Body, IsClean) > std::ssize(Body),
                    HasHeader};
    // One heading above "1 000" and "2 500".
    if (Each == ' ' && !Lines.empty() && !Lines.front().numbers() &&
        Lines.front().width() == 1 && !HasHeader &&
        std::ranges::all_of(Body, [](const Line *Row) {
          return isNumber(std::string(Row->Whole.substr(
                              0, Row->Whole.find_last_not_of("\r\n") + 1)),
                          '.');
        }))
      continue;
    if (Splits && Score > Most)
      Best = Each, Most = Score;
  }
  return Best;
}

/// As in "country,2019,2020,2021".
bool isRunOfLabels(const Line &Row) {
  size_t Width = Row.width();
  for (size_t Index = 1; Index < Width; ++Index)
    if (const std::string &Text = Row.Cells[Index].Text;
        Text.size() > 9 ||
        Text !=
            std::to_string(std::strtol(Row.Cells[1].Text.substr(0, 9).c_str(),
                                       nullptr, 10) +
                           Index - 1))
      return false;
  return Row.Cells.front().isText() && Width > 2 &&
         Row.Cells[1].Text.size() == 4;
}

bool isHeading(const Line &Row) { return !Row.numbers() || isRunOfLabels(Row); }

/// The first line of data. What could be data is passed over only if a header
/// follows it.
size_t findData(std::span<const Line> Lines) {
  std::vector<const Line *> Body = bodyOf(Lines);
  if (Body.empty())
    return std::ranges::find_if(
               Lines, [](const Line &Row) { return !Row.hasText(); }) -
           Lines.begin();
  const Line &Usual = *Body[Body.size() / 2];
  auto IsHeader = [&](const Line &Row) {
    return Row.hasText() && isHeading(Row) && Row.width() >= Usual.width();
  };
  auto IsWords = [](const Line &Row) {
    return std::ranges::all_of(std::span(Row.Cells).first(Row.width()),
                               &Cell::isWord);
  };
  auto IsAboveHeader = [&](size_t Index) {
    for (const Line *Later = &Lines[Index] + 1;
         Later < &Usual && Later < &Lines[Index] + 8; ++Later) {
      if (IsHeader(*Later) && IsWords(*Later))
        return Lines[Index].startsWithText() ||
               Lines[Index].width() < std::min<size_t>(2, Later->width());
      if (!Later->hasText())
        break;
    }
    return false;
  };

  bool HasHeader = false;
  for (size_t Index = 0; Index < Lines.size(); ++Index) {
    const Line &Row = Lines[Index];
    bool HasRowsShape = Row.Cells.size() == Usual.Cells.size();
    // Below a header come its units, or below a title that looked like one, the
    // header.
    if (HasHeader
            ? IsWords(Row) && Row.hasText() &&
                  (Row.width() >= Usual.width() || !HasRowsShape)
            : (HasHeader = IsHeader(Row)) || IsAboveHeader(Index) ||
                  (Row.startsWithText() && !HasRowsShape) ||
                  (IsWords(Row) && Row.hasText() && !Usual.startsWithText()))
      continue;
    return Index;
  }
  return Lines.size();
}

char markOf(std::span<const Line> Lines, char Separator,
            const std::string &Name) {
  struct Unsure {
    uint64_t Line, Column;
    std::string Text;
  };
  std::optional<Unsure> Point, Comma;
  for (const Line &Row : Lines)
    for (uint64_t Column = 1; const Cell &Each : Row.Cells) {
      if (Each.WithPoint != Each.WithComma)
        return Each.WithPoint ? '.' : ',';
      if (Each.isNumber() && Each.Text.contains('.') && !Point)
        Point = {Row.Number, Column, Each.Text};
      if (Each.isNumber() && Each.Text.contains(',') && !Comma)
        Comma = {Row.Number, Column, Each.Text};
      ++Column;
    }
  // Semicolons are there because the comma is taken.
  bool LikesComma = Separator == ';';
  if (const auto &Odd = LikesComma ? Point : Comma)
    throw dataError(Name, Odd->Line, Odd->Column,
                    "'" + Odd->Text +
                        "' is ambiguous: its mark may be a decimal one, or may "
                        "group thousands; say which decimal mark the file has");
  return Point ? '.' : Comma ? ',' : '\0';
}

/// "x" over "1,5" and "2,25" may be one column or two.
void refuseLoneDecimals(std::span<const Line> Data, const std::string &Name) {
  auto IsDigits = [](std::string_view Text) {
    return !Text.empty() && Text.find_first_not_of("0123456789") == Text.npos;
  };
  for (const Line &Row : Data)
    if (Row.Cells.size() > 2 || Row.Cells[0].Text.contains('.') ||
        (Row.Cells.size() == 2 && !IsDigits(Row.Cells[1].Text)))
      return;
  throw dataError(
      Name, Data.front().Number, 1,
      "the comma is ambiguous: there is one heading, but it may separate two "
      "columns; name the separator, as ';' for one column with decimal commas");
}

} // namespace

Error dataError(const std::string &Name, uint64_t Line, uint64_t Column,
                const std::string &Cause) {
  return {HET_ERROR_DATA,
          std::format("{}: line {}, column {}: {}", Name, Line, Column, Cause)};
}

std::string showCell(std::string_view Rest, const Dialect &Form) {
  constexpr size_t Longest = 40;
  Rest = Rest.substr(0, Rest.substr(0, 4 * Longest).find(Form.LineEnd))
             .substr(0, 4 * Longest);
  std::string Text = takeCell(Rest, Form.Separator, Form.LineEnd).Text;
  // This escapes control characters, and bytes that are not UTF-8.
  std::string Shown = std::format("{:?}", Text.substr(0, Longest));
  return "'" + Shown.substr(1, Shown.size() - 2) +
         (Text.size() > Longest ? "...'" : "'");
}

char findDecimalMark(std::string_view Lines, const Dialect &Form,
                     uint64_t FirstLine, const std::string &Name) {
  return markOf(split(Lines, Form.Separator, Form.LineEnd, FirstLine),
                Form.Separator, Name);
}

std::optional<Dialect> findDialect(std::string_view Head, bool IsWhole,
                                   const het_csv_options &Given,
                                   uint32_t Columns, const std::string &Name) {
  if (Head.starts_with("\xff\xfe") || Head.starts_with("\xfe\xff"))
    throw dataError(Name, 1, 1, "the file is in UTF-16; save it as UTF-8");
  Dialect Form;
  Form.Start = Head.starts_with("\xef\xbb\xbf") ? 3 : 0;
  if (!Head.contains('\n') &&
      Head.substr(0, Head.size() - !IsWhole).contains('\r'))
    Form.LineEnd = '\r';
  if (!IsWhole)
    Head = Head.substr(0, Head.rfind(Form.LineEnd) + 1);
  size_t Top = Form.Start = std::min<size_t>(Form.Start, Head.size());
  for (; std::cmp_less(Form.LinesAbove + 1, Given.skip) &&
         Form.Start < Head.size();
       ++Form.LinesAbove)
    Form.Start =
        std::min(Head.find(Form.LineEnd, Form.Start), Head.size() - 1) + 1;

  std::string_view Text = Head.substr(Form.Start);
  Form.Separator =
      Given.separator ? Given.separator : findSeparator(Text, Form.LineEnd);
  std::vector<Line> Lines =
      split(Text, Form.Separator, Form.LineEnd, Form.LinesAbove + 1);
  // Then a comma outside quotes cannot be a separator.
  if (!Given.separator && Form.Separator == ',' &&
      (Given.decimal == ',' || Columns == 1) &&
      std::ranges::none_of(bodyOf(Lines), [](const Line *Row) {
        return Row->Whole.contains('"');
      }))
    Lines =
        split(Text, Form.Separator = ';', Form.LineEnd, Form.LinesAbove + 1);
  size_t First = Given.skip ? 0 : findData(Lines);
  if (!IsWhole && First + 2 > Lines.size() && Lines.size() < SearchedLines &&
      (Head.size() < SearchedBytes || Lines.size() < 4))
    return std::nullopt;
  // Rows of nothing but text are data, and wrong.
  if (First == Lines.size() && First > 1)
    First = 1;
  std::span<const Line> Data = std::span(Lines).subspan(First);
  std::vector<Line> Skipped = split(Head.substr(Top, Form.Start - Top),
                                    Form.Separator, Form.LineEnd, 1);
  const Line *Header = First             ? &Lines[First - 1]
                       : Skipped.empty() ? nullptr
                                         : &Skipped.back();

  size_t Widest = 0;
  for (const Line &Row : Data)
    Widest = std::max(Widest, Row.width());
  auto Fits = [&](const Line &Row) {
    return Row.Cells.size() == Header->width() ||
           Row.width() == Header->width();
  };
  // A sentence has a space after its commas.
  bool IsList = First && Header->width() > 1 && !Header->numbers() &&
                Form.Separator != ' ' && !Header->Whole.contains(", ");
  Form.HasHeader =
      Header && (Data.empty() || IsList ||
                 std::ranges::any_of(Data, [&](const Line &Row) {
                   return Fits(Row) ||
                          (Row.width() < Header->width() &&
                           Row.Cells.size() == Header->Cells.size());
                 }));
  if (Header && Header->width() == 1 && Widest == 2 && Form.Separator == ',' &&
      !Given.separator && !Given.decimal && !Columns &&
      Header->Cells.size() == 1 && !Header->Cells[0].Text.contains(' ') &&
      Header->Number + 1 == Data[0].Number)
    refuseLoneDecimals(Data, Name);
  Form.Columns =
      Columns ? Columns
      : Form.HasHeader
          ? std::max(Header->width(), std::min(Widest, Header->Cells.size()))
      : Data.empty() ? 0
                     : std::min(Widest, Data.front().Cells.size());
  Form.Names.resize(Form.Columns);
  for (size_t Index = 0;
       Form.HasHeader &&
       Index < std::min<size_t>(Form.Columns, Header->width());
       ++Index)
    Form.Names[Index] = Header->Cells[Index].Text;

  if (First) {
    Form.Start = Header->Whole.end() - Head.begin();
    Form.LinesAbove =
        Header->Number - 1 + std::ranges::count(Header->Whole, Form.LineEnd);
  }
  Form.Decimal =
      Given.decimal ? Given.decimal : markOf(Data, Form.Separator, Name);
  return Form;
}

} // namespace het::runtime::storage
