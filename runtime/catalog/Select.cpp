#include "runtime/catalog/Select.h"
#include "runtime/Spelling.h"

#include <format>
#include <set>

namespace het::catalog {
namespace {

constexpr size_t MaxListed = 20;

/// Why an entry does not fit. Only a message pays for its text.
struct Refusal {
  /// Those that come later are nearer to fitting.
  enum {
    Hint,
    Count,
    Shape,
    Result,
    Convention,
    Lossy,
    Unwritable,
    Unsorted,
    Device,
    Groups
  } Kind;
  size_t Argument = 0;
};

std::expected<unsigned, Refusal> matchTypes(const Entry &Kernel,
                                            const Query &Asked) {
  if (!Asked.Hint.empty() && Asked.Hint != Kernel.Name &&
      Asked.Hint != Kernel.Symbol)
    return std::unexpected(Refusal{Refusal::Hint});
  if (Kernel.Arguments.size() != Asked.Arguments.size())
    return std::unexpected(Refusal{Refusal::Count});
  unsigned Distance = 0;
  for (size_t Index = 0;
       auto [Given, Wanted] :
       std::views::zip(typesOf(Asked.Arguments), typesOf(Kernel.Arguments))) {
    std::optional<unsigned> Cast = castDistance(Given, Wanted);
    if (!Cast)
      return std::unexpected(Refusal{
          isShapeFor(Given, Wanted) ? Refusal::Lossy : Refusal::Shape, Index});
    if (Wanted.isWritten() && !Given.isWritten() && Asked.Calls)
      return std::unexpected(Refusal{Refusal::Unwritable, Index});
    if (Wanted.Shape == 'o' && Given.Shape != 'o')
      return std::unexpected(Refusal{Refusal::Unsorted, Index});
    Distance += 2 * *Cast;
    ++Index;
  }
  if (Asked.Calls && !Kernel.isCallable())
    return std::unexpected(Refusal{Refusal::Convention});
  if (Asked.Result.Element == '?')
    return Distance;
  auto IsText = [](Type Each) {
    return Each.Element == 's' || Each.Element == 'S';
  };
  Type Gives =
      Kernel.Results.size() == 2 ? typesOf(Kernel.Results)[0] : Type{'x'};
  if (!isShapeFor(Gives, Asked.Result) || IsText(Gives) != IsText(Asked.Result))
    return std::unexpected(Refusal{Refusal::Result});
  return Distance + (Gives.Element != Asked.Result.Element);
}

std::expected<unsigned, Refusal> match(const Entry &Kernel, const Query &Asked,
                                       const Place &Where) {
  std::expected<unsigned, Refusal> Distance = matchTypes(Kernel, Asked);
  Devices Kind = kindOf(Where.Name);
  // The host can work on scalars for any device.
  bool Serves = Kernel.Runs & Kind ||
                (Kernel.Runs == Cpu && Kernel.How != Convention::Launch &&
                 !Kernel.takesArrays());
  if (Distance && !Serves)
    return std::unexpected(Refusal{Refusal::Device});
  if (Distance && Kind == Bpf && Kernel.Groups & ~Where.Groups)
    return std::unexpected(
        Refusal{Refusal::Groups, size_t(Kernel.Groups & ~Where.Groups)});
  return Distance;
}

std::string explainRefusal(Refusal Why, const Entry &Kernel,
                           const Query &Asked) {
  auto Spell = [&](std::string_view Letters) {
    return typesOf(Letters)[Why.Argument].spelling();
  };
  size_t Number = Why.Argument + 1;
  switch (Why.Kind) {
  case Refusal::Hint:
    return "the hint names another";
  case Refusal::Count:
    return std::format("it takes {} arguments, not {}",
                       Kernel.Arguments.size() / 2, Asked.Arguments.size() / 2);
  case Refusal::Shape:
    return std::format("argument {} is {}, not {}", Number,
                       Spell(Asked.Arguments), Spell(Kernel.Arguments));
  case Refusal::Result:
    return "it does not return " + Asked.Result.spelling();
  case Refusal::Convention:
    return "a DAPHNE kernel can be called only with scalars, of which up to 8 "
           "are reals, and for one result";
  case Refusal::Lossy:
    return std::format("casting argument {} from {} to {} could lose data",
                       Number, Spell(Asked.Arguments), Spell(Kernel.Arguments));
  case Refusal::Unwritable:
    return std::format("it writes argument {}, which is const", Number);
  case Refusal::Unsorted:
    return std::format("argument {} must be marked as sorted", Number);
  case Refusal::Device:
    return "it runs only on " + Kernel.devices();
  case Refusal::Groups:
    break;
  }
  return "the BPF device lacks " + describeGroups(Why.Argument);
}

/// What outranks cost; less is better.
auto rankOf(const Option &Each) {
  return std::tuple(Each.Distance, -Each.Kernel->Priority, !Each.CostIsKnown);
}

std::string nameOf(const Entry &Kernel) {
  return std::string(Kernel.Name) + Kernel.signature();
}

} // namespace

std::string Query::spelling() const {
  return Operation + "(" + describe(Arguments) + ")" +
         (Result.Element == '?' ? "" : " -> " + Result.spelling());
}

Selection::Selection(std::span<const Entry *const> All, Query Wanted,
                     std::vector<Place> Among, const Costs &Table)
    : Asked(std::move(Wanted)), Places(std::move(Among)), All(All) {
  for (const Entry *Kernel : All)
    for (size_t Where = 0;
         Kernel->Operation == Asked.Operation && Where < Places.size(); ++Where)
      if (auto Distance = match(*Kernel, Asked, Places[Where])) {
        auto [Cost, IsKnown] = Table.of(*Kernel, Places[Where].Name);
        Options.push_back({Kernel, Where, *Distance, std::move(Cost), IsKnown});
      }
  std::ranges::stable_sort(Options, {}, [](const Option &Each) {
    return std::pair(rankOf(Each), ~Each.Kernel->Version);
  });
}

double Selection::costOf(const Option &Each, const Data &Given) const {
  return Each.Cost.at(double(Given.Elements)) +
         (Given.Transfers.empty() ? 0 : Given.Transfers[Each.Where]);
}

const Option *Selection::choose(const Data &Given) const {
  const Option *Best = nullptr;
  double Least = 0;
  for (const Option &Each : Options) {
    if (Best && rankOf(Each) != rankOf(*Best))
      break;
    if (double Cost = costOf(Each, Given);
        Each.Kernel->Alignment <= Given.Alignment && (!Best || Cost < Least)) {
      Best = &Each;
      Least = Cost;
    }
  }
  return Best;
}

std::vector<const Option *> Selection::contenders() const {
  if (!Options.empty() && !Options.front().Kernel->takesArrays())
    return {choose({})};
  std::vector<const Option *> Found;
  const Option *Sure = nullptr;
  for (const Option &Each : Options) {
    // Calibration may give any of them a cost.
    if (Sure && (Each.Distance != Sure->Distance ||
                 Each.Kernel->Priority != Sure->Kernel->Priority))
      break;
    Found.push_back(&Each);
    if (Each.Kernel->Alignment == 1 && !Each.Kernel->Groups)
      Sure = &Each;
  }
  return Found;
}

std::string Selection::labelOf(const Option &Each) const {
  return nameOf(*Each.Kernel) +
         (Places.size() > 1 ? " on " + Places[Each.Where].Name : "");
}

std::string Selection::whyNot(const Option &Each, const Option *Chosen,
                              const Data &Given) const {
  if (Each.Kernel->Alignment > Given.Alignment)
    return std::format("it needs arrays aligned to {} bytes",
                       Each.Kernel->Alignment);
  if (Each.Distance != Chosen->Distance)
    return Chosen->Distance ? "it needs a wider cast" : "it needs a cast";
  if (Each.Kernel->Priority != Chosen->Kernel->Priority)
    return std::format("its priority is {}", Each.Kernel->Priority);
  if (Each.CostIsKnown != Chosen->CostIsKnown)
    return "its cost is unknown";
  if (costOf(Each, Given) != costOf(*Chosen, Given))
    return std::format("it costs {:.0f} ns", costOf(Each, Given));
  return Each.Kernel->Version != Chosen->Kernel->Version
             ? "its version is older"
             : "it ties, and comes later";
}

void Selection::listOthers(const Option *Chosen, const Data &Given,
                           std::vector<std::string> &Lines) const {
  size_t Count = 0;
  for (const Option &Each : Options)
    if (&Each != Chosen && ++Count <= MaxListed)
      Lines.push_back("passed over " + labelOf(Each) + ": " +
                      whyNot(Each, Chosen, Given));
  std::vector<std::pair<Refusal, const Entry *>> Refused;
  for (const Entry *Kernel : All)
    if (Kernel->Operation == Asked.Operation &&
        std::ranges::none_of(Places, [&](const Place &Where) {
          return match(*Kernel, Asked, Where).has_value();
        }))
      Refused.emplace_back(match(*Kernel, Asked, Places.back()).error(),
                           Kernel);
  std::ranges::stable_sort(Refused, std::greater(),
                           [](const auto &Each) { return Each.first.Kind; });
  for (auto [Why, Kernel] : Refused)
    if (++Count <= MaxListed)
      Lines.push_back("passed over " + nameOf(*Kernel) + ": " +
                      explainRefusal(Why, *Kernel, Asked));
  if (Count > MaxListed)
    Lines.push_back(std::format("passed over {} more", Count - MaxListed));
}

std::vector<std::string> Selection::explain(const Option &Chosen,
                                            const Data &Given) const {
  const Entry &Kernel = *Chosen.Kernel;
  std::vector<std::string> Lines;
  for (size_t Number = 1;
       auto [From, To] :
       std::views::zip(typesOf(Asked.Arguments), typesOf(Kernel.Arguments))) {
    if (castDistance(From, To) != 0)
      Lines.push_back(std::format("cast argument {} from {} to {}{}", Number,
                                  From.spelling(), To.spelling(),
                                  To.isWritten() ? ", and back" : ""));
    ++Number;
  }
  if (Chosen.Distance % 2)
    Lines.push_back("cast the result from " + describe(Kernel.Results) +
                    " to " + Asked.Result.spelling());
  std::string Reason = !Asked.Hint.empty() ? "the hint"
                       : Chosen.Distance ? "the nearest casts that lose nothing"
                                         : "exact types";
  Reason += std::format(", priority {}, on {}", Kernel.Priority,
                        Places[Chosen.Where].Name);
  if (Chosen.CostIsKnown && Given.Elements)
    Reason += std::format(", {:.0f} ns for {} elements", costOf(Chosen, Given),
                          Given.Elements);
  Lines.push_back("reason: " + Reason);
  listOthers(&Chosen, Given, Lines);
  return Lines;
}

std::vector<std::string> Selection::explainFailure(const Data &Given) const {
  std::set<std::string_view> Operations, Names;
  for (const Entry *Each : All) {
    Operations.insert(Each->Operation);
    if (Each->Operation == Asked.Operation)
      Names.insert({Each->Name, Each->Symbol});
  }
  std::string Cause = "no kernel for " + Asked.spelling() +
                      (Places.size() == 1 ? " on " + Places.front().Name : "");
  if (Names.empty())
    Cause += ": no catalog has the operation '" + Asked.Operation + "'" +
             spellingHint(Asked.Operation, {std::from_range, Operations});
  else if (!Asked.Hint.empty() && !Names.contains(Asked.Hint))
    Cause += ": none is called '" + Asked.Hint + "'" +
             spellingHint(Asked.Hint, {std::from_range, Names});
  std::vector<std::string> Lines = {Cause};
  listOthers(nullptr, Given, Lines);
  return Lines;
}

} // namespace het::catalog
