#include "runtime/catalog/Invoke.h"
#include "het/catalog/values.hpp"
#include "runtime/Handles.h"

#include <array>
#include <cmath>

namespace het::catalog {
namespace {

bool isReal(char Element) { return Element == 'f' || Element == 'd'; }

template <class Body> void withElement(char Element, Body Run) {
  [&]<class... All>(std::pair<char, All>... Each) {
    ((Each.first == Element ? Run(Each.second) : void()), ...);
  }(std::pair{'b', false}, std::pair{'c', int8_t{}}, std::pair{'C', uint8_t{}},
    std::pair{'h', int16_t{}}, std::pair{'H', uint16_t{}},
    std::pair{'i', int32_t{}}, std::pair{'I', uint32_t{}},
    std::pair{'l', int64_t{}}, std::pair{'L', uint64_t{}},
    std::pair{'z', uint64_t{}}, std::pair{'f', 0.F}, std::pair{'d', 0.0});
}

template <class To, class From> To cast(From X) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>)
    return detail::nearest<To>(X);
  else
    return To(X);
}

/// Going through one wide type takes a loop for each element, not for each
/// pair.
template <class Wide>
void convertThrough(const void *From, char FromElement, void *To,
                    char ToElement, size_t Count) {
  std::array<Wide, 512> Middle;
  for (size_t First = 0; First < Count; First += Middle.size()) {
    size_t Size = std::min(Middle.size(), Count - First);
    withElement(FromElement, [&]<class T>(T) {
      std::copy_n(static_cast<const T *>(From) + First, Size, Middle.begin());
    });
    withElement(ToElement, [&]<class T>(T) {
      std::transform(Middle.begin(), Middle.begin() + Size,
                     static_cast<T *>(To) + First, cast<T, Wide>);
    });
  }
}

/// The element in which a het_value holds a scalar.
char heldAs(char Element) { return isReal(Element) ? 'd' : 'l'; }

/// On x86-64 and AArch64, integers and reals fill registers of their own, and
/// the words that a function does not take do no harm.
void callDaphne(const Entry &Kernel, const het_value *Arguments,
                het_value &Result) {
  std::array<uint64_t, MaxArguments + 3> Words{};
  std::array<double, 8> Reals{};
  uint64_t Returned = 0, *NextWord = Words.data();
  double *NextReal = Reals.data();
  if (!Kernel.Results.empty())
    *NextWord++ = reinterpret_cast<uintptr_t>(&Returned);
  for (Type Wanted : typesOf(Kernel.Arguments)) {
    const het_value &Given = *Arguments++;
    if (isReal(Wanted.Element))
      convert(&Given.is, heldAs(Given.element), NextReal++, Wanted.Element, 1);
    else
      *NextWord++ = Given.is.integer;
  }
  std::apply(
      [&](auto... All) {
        reinterpret_cast<void (*)(decltype(All)...)>(Kernel.Code)(All...);
      },
      std::tuple_cat(Reals, Words));
  if (Kernel.Results.empty())
    return;
  Result.element = Kernel.Results[1];
  Result.is.integer = int64_t(Returned);
  if (Result.element != 's')
    convert(&Returned, Result.element, &Result.is, heldAs(Result.element), 1);
}

} // namespace

void convert(const void *From, char FromElement, void *To, char ToElement,
             size_t Count) {
  if (FromElement == ToElement && Count)
    std::memcpy(To, From, Count * Type{'s', ToElement}.elementBytes());
  else if (isReal(FromElement))
    convertThrough<double>(From, FromElement, To, ToElement, Count);
  else
    convertThrough<int64_t>(From, FromElement, To, ToElement, Count);
}

void castResult(het_value &Result, char Element) {
  withElement(Element, [&]<class T>(T) {
    Result = detail::carrier<T>::pack(result(Result).as<T>());
  });
}

void invoke(const Entry &Kernel, std::string_view GivenTypes,
            runtime::Handle *Device, bool Moves, const het_value *Arguments,
            het_value &Result) {
  if (Kernel.How == Convention::Daphne)
    return callDaphne(Kernel, Arguments, Result);

  auto Release = [&](void *Memory) { Device->device().release(Memory); };
  std::vector<het_value> Passed(Arguments, Arguments + GivenTypes.size() / 2);
  std::map<std::tuple<const void *, size_t, char>, void *> Made;
  std::vector<std::unique_ptr<void, decltype(Release)>> Copies;
  for (auto [Value, Given, Wanted] : std::views::zip(
           Passed, typesOf(GivenTypes), typesOf(Kernel.Arguments))) {
    if (Given.isScalar() ||
        (!needsCopy(Given, Wanted) &&
         (!Moves || Device->device().allocationOf(Value.is.data))))
      continue;
    // An array that is passed twice has one copy.
    void *&Copy = Made[{Value.is.data, elementsOf(Value), Wanted.Element}];
    if (Copy) {
      Value.is.data = Copy;
      continue;
    }
    Device->wait();
    Copy = Copies
               .emplace_back(Device->device().allocate(elementsOf(Value),
                                                       Wanted.elementBytes()),
                             Release)
               .get();
    convert(std::exchange(Value.is.data, Copy), Given.Element, Copy,
            Wanted.Element, elementsOf(Value));
  }
  reinterpret_cast<het_thunk_ *>(Kernel.Code)(
      reinterpret_cast<het_device *>(Device), Passed.data(), &Result);
  if (Copies.empty())
    return;
  Device->wait();
  for (auto [Value, Given, Wanted] :
       std::views::zip(Passed, typesOf(GivenTypes), typesOf(Kernel.Arguments)))
    if (const void *Own = Arguments++->is.data;
        Wanted.isWritten() && Own != Value.is.data)
      convert(Value.is.data, Wanted.Element, const_cast<void *>(Own),
              Given.Element, elementsOf(Value));
}

} // namespace het::catalog
