// JSON whose values know their place, so that every complaint about a file
// starts with NAME:LINE:COLUMN. The compiler and the runtime share it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory_resource>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace het::json {

struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };

class Document;

/// Lives as long as its document. Asking for the wrong kind throws Error.
class Value {
public:
  Kind kind() const { return Is; }
  /// Its name, if it is a member of an object.
  std::string_view key() const { return Key; }

  bool boolean() const;
  double number() const;
  int64_t integer(int64_t Least, int64_t Most) const;
  std::string_view string() const;
  std::span<const Value> elements() const;
  std::span<const Value> members() const;
  /// The member called \p Name, or null. Two of that name are an error.
  const Value *find(std::string_view Name) const;
  /// Refuses members that have none of the names \p Known.
  void allowOnly(const std::vector<std::string_view> &Known) const;

  [[noreturn]] void fail(std::string_view Cause) const;

private:
  friend class Document;
  void expect(Kind Wanted) const;

  const Document *Owner = nullptr;
  /// Text is a string's contents, or another scalar's spelling.
  std::string_view Key, Text;
  std::span<const Value> Children;
  size_t KeyOffset = 0, Offset = 0;
  Kind Is = Kind::Null;
};

class Document {
public:
  /// \p Text is UTF-8, with or without a byte order mark, and must outlive
  /// this. Throws Error.
  /// With \p Visit, the text must be an array. That is given each element as
  /// soon as it is read, and none is kept.
  Document(std::string_view Text, std::string Name,
           const std::function<void(const Value &)> &Visit = nullptr);

  const Value &root() const { return Root; }

private:
  friend class Value;
  class Builder;
  [[noreturn]] void failAt(size_t Offset, std::string_view Cause) const;

  std::string_view Text;
  std::string Name;
  /// A copy of Text, in which the strings are decoded.
  std::string Strings;
  std::pmr::monotonic_buffer_resource Memory;
  Value Root;
};

/// \p Text as a JSON string.
std::string quote(std::string_view Text);

} // namespace het::json
