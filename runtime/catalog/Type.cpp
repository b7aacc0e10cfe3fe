#include "runtime/catalog/Type.h"
#include "runtime/Spelling.h"

namespace het::catalog {
namespace {

struct Scalar {
  std::string_view Name;
  char Letter;
  size_t Bytes = 0;
  /// The bits of a whole number that it holds exactly, without the sign.
  unsigned Digits = 0;
  bool IsSigned = false, IsReal = false;
};

/// The first name of each letter is DAPHNE's.
constexpr Scalar Scalars[] = {{"double", 'd', 8, 53, true, true},
                              {"float", 'f', 4, 24, true, true},
                              {"int64_t", 'l', 8, 63, true},
                              {"int32_t", 'i', 4, 31, true},
                              {"int16_t", 'h', 2, 15, true},
                              {"int8_t", 'c', 1, 7, true},
                              {"uint64_t", 'L', 8, 64},
                              {"uint32_t", 'I', 4, 32},
                              {"uint16_t", 'H', 2, 16},
                              {"uint8_t", 'C', 1, 8},
                              {"size_t", 'z', 8, 64},
                              {"bool", 'b', 1, 1},
                              {"char", 's'},
                              {"std::string", 'S'},
                              {"int", 'i'},
                              {"long", 'l'},
                              {"short", 'h'},
                              {"unsigned", 'I'}};

struct Container {
  std::string_view Before, After;
  char Letter;
};

constexpr Container Containers[] = {{"DenseMatrix<", ">", 'm'},
                                    {"CSRMatrix<", ">", 'c'},
                                    {"Column<", ">", 'a'},
                                    {"List<DenseMatrix<", ">>", 'l'},
                                    {"List<CSRMatrix<", ">>", 'L'},
                                    {"StridedMemRefType<", ",1>", '1'},
                                    {"StridedMemRefType<", ",2>", '2'},
                                    {"StridedMemRefType<", ",3>", '3'},
                                    {"StridedMemRefType<", ",4>", '4'},
                                    {"Frame", "", 'f'},
                                    {"Structure", "", 'u'},
                                    {"DaphneContext", "", 'x'},
                                    {"span<", ">", 'a'},
                                    {"matrix<", ">", 'm'},
                                    {"", "", 's'}};

bool hasElement(const Container &Each) {
  return Each.Before.empty() || !Each.After.empty();
}

template <class Row, size_t Size>
const Row *rowOf(const Row (&Table)[Size], char Letter) {
  const Row *Found = std::ranges::find(Table, Letter, &Row::Letter);
  return Found == std::end(Table) ? nullptr : Found;
}

/// Without what says how it is used.
char plainShape(char Shape) {
  return Shape == 'A' || Shape == 'o' ? 'a' : Shape == 'M' ? 'm' : Shape;
}

std::optional<unsigned> elementDistance(char From, char To) {
  const Scalar *Old = rowOf(Scalars, From), *New = rowOf(Scalars, To);
  if (From == To || (Old && New && !Old->Bytes && !New->Bytes))
    return 0;
  if (!Old || !New || !Old->Bytes || Old->Digits > New->Digits ||
      Old->IsSigned > New->IsSigned || Old->IsReal > New->IsReal)
    return std::nullopt;
  // Any wider integer is nearer than a real, and one of the same sign is
  // nearest.
  return 1 + 2 * (New->Bytes - Old->Bytes) + (Old->IsSigned != New->IsSigned) +
         (Old->IsReal != New->IsReal ? 16 : 0);
}

bool consume(std::string_view &Text, std::string_view Start) {
  bool Has = Text.starts_with(Start);
  Text.remove_prefix(Has ? Start.size() : 0);
  return Has;
}

std::optional<Type> parsePlain(std::string_view Text) {
  for (const Container &Each : Containers) {
    std::string_view Inner = Text;
    if (!consume(Inner, Each.Before) || !Inner.ends_with(Each.After))
      continue;
    Inner.remove_suffix(Each.After.size());
    if (!hasElement(Each) && Inner.empty())
      return Type{Each.Letter};
    if (const Scalar *Found = std::ranges::find(Scalars, Inner, &Scalar::Name);
        Found != std::end(Scalars) && hasElement(Each))
      return Type{Each.Letter, Found->Letter};
  }
  return std::nullopt;
}

} // namespace

bool Type::isValid() const {
  const Container *Around = rowOf(Containers, plainShape(Shape));
  return Around && (hasElement(*Around) ? rowOf(Scalars, Element) != nullptr
                                        : Element == '-');
}

size_t Type::elementBytes() const { return rowOf(Scalars, Element)->Bytes; }

std::string Type::spelling() const {
  const Container &Around = *rowOf(Containers, plainShape(Shape));
  return std::string(Around.Before)
      .append(hasElement(Around) ? rowOf(Scalars, Element)->Name : "")
      .append(Around.After);
}

std::expected<Type, std::string> parseType(std::string_view Text) {
  if (std::optional<Type> Found = parsePlain(Text))
    return *Found;
  std::string Packed(Text);
  for (std::string_view Noise : {"het::", "const ", " const", " ", "*"})
    for (size_t At; (At = Packed.find(Noise)) != std::string::npos &&
                    (Noise != "*" || Packed == "char*");)
      Packed.erase(At, Noise.size());
  std::string_view Rest = Packed;
  bool IsSorted = consume(Rest, "sorted"), IsWritten = consume(Rest, "out");
  std::optional<Type> Found = parsePlain(Rest);
  if (Found && IsSorted + IsWritten == 0)
    return *Found;
  if (Found && IsSorted != IsWritten &&
      (Found->Shape == 'a' || (IsWritten && Found->Shape == 'm')))
    return Type{IsSorted              ? 'o'
                : Found->Shape == 'a' ? 'A'
                                      : 'M',
                Found->Element};

  std::vector<std::string> Known;
  for (const Container &Each : Containers)
    for (const Scalar &Inner : Scalars)
      Known.push_back(Type{Each.Letter, Inner.Letter}.spelling());
  return std::unexpected("unknown type '" + std::string(Text) + "'" +
                         spellingHint(Text, {Known.begin(), Known.end()}));
}

std::string describe(std::string_view Letters) {
  std::string Text;
  for (Type Each : typesOf(Letters))
    Text.append(Text.empty() ? "" : ", ")
        .append(Each.isWritten()    ? "out "
                : Each.Shape == 'o' ? "sorted "
                                    : "")
        .append(Each.spelling());
  return Text;
}

bool isShapeFor(Type Given, Type Wanted) {
  char Shape = plainShape(Given.Shape);
  return Shape == plainShape(Wanted.Shape) ||
         (Wanted.Shape == 'u' && std::string_view("mcf").contains(Shape));
}

bool needsCopy(Type Given, Type Wanted) {
  auto Plain = [](char Element) { return Element == 'z' ? 'L' : Element; };
  return !Given.isScalar() && Plain(Given.Element) != Plain(Wanted.Element);
}

std::optional<unsigned> castDistance(Type From, Type To) {
  if (!isShapeFor(From, To))
    return std::nullopt;
  if (To.Shape == 'u')
    return From.Shape != 'u';
  return elementDistance(From.Element, To.Element);
}

} // namespace het::catalog
