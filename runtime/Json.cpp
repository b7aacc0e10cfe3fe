#include "runtime/Json.h"
#include "runtime/Spelling.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <memory>

namespace het::json {

namespace {

/// A type of its own, or RapidJSON would read from a copy, unknown to Tell.
struct Stream : rapidjson::InsituStringStream {
  using GenericInsituStringStream::GenericInsituStringStream;
};

} // namespace

/// Takes RapidJSON's events. It reports only where a token ends.
class Document::Builder
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
public:
  Builder(Document &Owner, const std::function<void(const Value &)> &Visit)
      : Owner(Owner), Visit(Visit), Input(Owner.Strings.data()) {}

  Value build() {
    rapidjson::ParseResult Result =
        rapidjson::Reader()
            .Parse<rapidjson::kParseValidateEncodingFlag |
                   rapidjson::kParseInsituFlag>(Input, *this);
    if (Result.IsError()) {
      std::string Cause = rapidjson::GetParseError_En(Result.Code());
      Cause.front() = char(std::tolower(Cause.front()));
      Cause.pop_back();
      Owner.failAt(Result.Offset(), "invalid JSON: " + Cause);
    }
    if (Input.Tell() != Owner.Text.size())
      Owner.failAt(Input.Tell(), "invalid JSON: a null character");
    return Pending.front();
  }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-*)
  bool Null() { return add(Kind::Null); }
  bool Bool(bool) { return add(Kind::Boolean); }
  bool Default() { return add(Kind::Number); }
  bool String(const char *Text, unsigned Size, bool) {
    return add(Kind::String, {Text, Size});
  }
  bool Key(const char *Text, unsigned Size, bool) {
    std::string_view Token = takeToken();
    Next.KeyOffset = Token.data() - Owner.Text.data();
    Next.Key = {Text, Size};
    return true;
  }
  bool StartArray() { return open(Kind::Array); }
  bool StartObject() { return open(Kind::Object); }
  bool EndArray(unsigned Count) { return close(Count); }
  bool EndObject(unsigned Count) { return close(Count); }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-*)

private:
  std::string_view takeToken() {
    size_t Start = Owner.Text.find_first_not_of(" \t\r\n,:", End);
    End = Input.Tell();
    return Owner.Text.substr(Start, End - Start);
  }

  bool add(Kind Is, std::string_view Contents = {}) {
    Next.Owner = &Owner;
    Next.Is = Is;
    Next.Text = takeToken();
    Next.Offset = Next.Text.data() - Owner.Text.data();
    if (Is == Kind::String)
      Next.Text = Contents;
    Pending.push_back(std::exchange(Next, {}));
    if (Visit && Pending.size() == 1)
      Pending.back().expect(Kind::Array);
    return Is == Kind::Array || Is == Kind::Object || finish();
  }

  /// The last value is complete.
  bool finish() {
    if (!Visit || Depth != 1)
      return true;
    Visit(Pending.back());
    Pending.pop_back();
    Owner.Memory.release();
    return true;
  }

  bool open(Kind Is) {
    constexpr unsigned MaxDepth = 100;
    if (++Depth > MaxDepth)
      Owner.failAt(Input.Tell() - 1, "the values are nested too deeply");
    return add(Is);
  }

  bool close(unsigned Count) {
    --Depth;
    End = Input.Tell();
    if (Visit && !Depth)
      return true;
    std::span Children(
        std::pmr::polymorphic_allocator<Value>(&Owner.Memory).allocate(Count),
        Count);
    std::ranges::uninitialized_copy(std::span(Pending).last(Count), Children);
    Pending.resize(Pending.size() - Count);
    Pending.back().Children = Children;
    return finish();
  }

  Document &Owner;
  const std::function<void(const Value &)> &Visit;
  Stream Input;
  std::vector<Value> Pending;
  Value Next;
  size_t End = 0;
  unsigned Depth = 0;
};

Document::Document(std::string_view Text, std::string Name,
                   const std::function<void(const Value &)> &Visit)
    : Text(Text.substr(Text.starts_with("\xef\xbb\xbf") ? 3 : 0)),
      Name(std::move(Name)), Strings(this->Text) {
  // RapidJSON reads all of a character's bytes before it checks them.
  Strings.append(4, 0);
  if (Text.starts_with("\xff\xfe") || Text.starts_with("\xfe\xff"))
    failAt(0, "this is UTF-16; save it as UTF-8");
  Root = Builder(*this, Visit).build();
}

void Document::failAt(size_t Offset, std::string_view Cause) const {
  std::string_view Before = Text.substr(0, Offset);
  size_t Line = std::ranges::count(Before, '\n') + 1;
  size_t Column = Before.size() - (Before.rfind('\n') + 1) + 1;
  throw Error(Name + ":" + std::to_string(Line) + ":" + std::to_string(Column) +
              ": " + std::string(Cause));
}

void Value::fail(std::string_view Cause) const { Owner->failAt(Offset, Cause); }

void Value::expect(Kind Wanted) const {
  static constexpr const char *Names[] = {
      "null", "true or false", "a number", "a string", "an array", "an object"};
  if (Is != Wanted)
    fail((Key.empty() ? "this" : "'" + std::string(Key) + "'") + " must be " +
         Names[int(Wanted)] + ", not " +
         std::string(Is == Kind::Boolean ? Text : Names[int(Is)]));
}

bool Value::boolean() const {
  expect(Kind::Boolean);
  return Text == "true";
}

double Value::number() const {
  expect(Kind::Number);
  double Result = 0;
  std::from_chars(Text.begin(), Text.end(), Result);
  return Result;
}

int64_t Value::integer(int64_t Least, int64_t Most) const {
  expect(Kind::Number);
  int64_t Result = 0;
  auto [End, Problem] = std::from_chars(Text.begin(), Text.end(), Result);
  // Some programs write 1 as 1.0.
  bool IsWhole =
      std::string_view(End, Text.end()).find_first_not_of(".0") == Text.npos;
  if (Problem != std::errc() || !IsWhole || Result < Least || Result > Most)
    fail("expected a whole number from " + std::to_string(Least) + " to " +
         std::to_string(Most) + ", not " + std::string(Text));
  return Result;
}

std::string_view Value::string() const {
  expect(Kind::String);
  return Text;
}

std::span<const Value> Value::elements() const {
  expect(Kind::Array);
  return Children;
}

std::span<const Value> Value::members() const {
  expect(Kind::Object);
  return Children;
}

const Value *Value::find(std::string_view Name) const {
  const Value *Found = nullptr;
  for (const Value &Each : members())
    if (Each.Key == Name && std::exchange(Found, &Each))
      Owner->failAt(Each.KeyOffset,
                    "the key '" + std::string(Name) + "' is given twice");
  return Found;
}

void Value::allowOnly(const std::vector<std::string_view> &Known) const {
  for (const Value &Each : members())
    if (!std::ranges::contains(Known, Each.Key))
      Owner->failAt(Each.KeyOffset, "unknown key '" + std::string(Each.Key) +
                                        "'" + spellingHint(Each.Key, Known));
}

std::string quote(std::string_view Text) {
  struct Output : std::string {
    // NOLINTBEGIN(readability-identifier-naming)
    using Ch [[maybe_unused]] = char;
    void Put(char Each) { push_back(Each); }
    void Flush() {}
    // NOLINTEND(readability-identifier-naming)
  } Quoted;
  rapidjson::Writer<Output>(Quoted).String(Text.empty() ? "" : Text.data(),
                                           Text.size());
  return Quoted;
}

} // namespace het::json
