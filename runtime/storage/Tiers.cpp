// Placement: which copy of a logical name is read. It uses only descriptors.

#include "runtime/Guarded.h"
#include "runtime/storage/Descriptors.h"

using namespace het::runtime;
using namespace het::runtime::storage;

namespace {

struct Copy {
  std::shared_ptr<Handle> Target;
  std::string Name;
  double Cost;
  bool IsPinned = false;
  /// Without the zeros that pad it, if that is known.
  uint64_t Bytes = UINT64_MAX;
};

Copy copyAt(het_device *Target, const char *Name, double Cost) {
  if (!(Cost >= 0))
    throw Error(HET_ERROR_INVALID, "a copy's cost must be zero or more");
  return {referTo(reinterpret_cast<Handle *>(Target)),
          &required(Name, "the name"), Cost};
}

/// A block device is empty if its start is zero, and all that \p Bytes would
/// cover.
bool isEmpty(Namespace &Place, uint64_t Bytes) {
  het_namespace_kind Kind = Place.describe().kind;
  if (Kind == HET_NAMESPACE_ZONED)
    return Place.contents().empty();
  std::string Part(1 << 20, '\0');
  for (uint64_t At = 0; At <= Bytes; At += Part.size()) {
    size_t Count = Place.read(At, Part);
    if (!Count)
      break;
    if (Kind == HET_NAMESPACE_FILE || Part.find_first_not_of('\0') < Count)
      return false;
  }
  return true;
}

/// A zoned namespace is filled zone by zone, and blocks are padded with zeros.
/// Returns how many of at most \p Limit bytes there were.
uint64_t copyBytes(Namespace &From, Namespace &To, uint64_t Limit) {
  het_namespace Facts = To.describe();
  bool IsZoned = Facts.kind == HET_NAMESPACE_ZONED;
  std::string Part;
  if (!isEmpty(To, std::min(Limit, From.describe().bytes)))
    throw To.error(HET_ERROR_INVALID,
                   "it is not empty, and a copy would overwrite it");
  auto ZoneAt = [&](uint64_t Offset) {
    if (Offset >= Facts.bytes)
      throw ioError("write", To.Name, ENOSPC);
    return To.report(Offset / Facts.zone_bytes);
  };
  uint64_t Offset = 0, Copied = 0;
  for (auto [Begin, End] : From.contents())
    while (Begin < End && Copied < Limit) {
      if (char Next = 0; !From.read(Begin, {&Next, 1}))
        break;
      uint64_t Room = 1 << 20;
      if (IsZoned) {
        het_zone Zone = ZoneAt(Offset);
        if (Offset == Zone.start + Zone.capacity)
          Zone = ZoneAt(Offset = Zone.start + Facts.zone_bytes);
        Room = std::min(Room, Zone.start + Zone.capacity - Offset);
      }
      Part.resize(std::min({Room, End - Begin, Limit - Copied}));
      size_t Count = From.read(Begin, Part);
      if (!Count)
        break;
      Part.resize(Count);
      Part.resize((Count + Facts.block_bytes - 1) / Facts.block_bytes *
                  Facts.block_bytes);
      To.write(Offset, Part);
      Offset += Part.size();
      Begin += Count;
      Copied += Count;
    }
  To.flush();
  return Copied;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct het_tiers {
  // NOLINTEND(readability-identifier-naming)
  std::vector<Copy> &copiesOf(const char *Logical) {
    auto Found = All.find(&required(Logical, "the logical name"));
    if (Found == All.end())
      throw Error(HET_ERROR_NOT_FOUND,
                  std::string("there is no copy of '") + Logical + "'");
    return Found->second;
  }

  auto placeOf(const char *Logical, const char *Name) {
    std::vector<Copy> &Copies = copiesOf(Logical);
    auto Found = std::ranges::find(Copies, Name, &Copy::Name);
    if (Found == Copies.end())
      throw Error(HET_ERROR_NOT_FOUND, std::string("'") + Name +
                                           "' is not a copy of '" + Logical +
                                           "'");
    return Found;
  }

  void add(const char *Logical, Copy More) {
    std::vector<Copy> &Copies = All[&required(Logical, "the logical name")];
    Copies.insert(std::ranges::upper_bound(Copies, More.Cost, {}, &Copy::Cost),
                  std::move(More));
  }

  std::pair<const Copy *, std::unique_ptr<Namespace>>
  open(const char *Logical) {
    std::vector<Copy> &Copies = copiesOf(Logical);
    bool HasPin = std::ranges::any_of(Copies, &Copy::IsPinned);
    std::optional<Error> First;
    for (const Copy &Each : Copies)
      try {
        if (Each.IsPinned == HasPin)
          return {&Each, openNamespace(*Each.Target, Each.Name, HET_OPEN_READ)};
      } catch (const Error &Cause) {
        First = First.value_or(Cause);
      }
    throw Error(*First);
  }

  std::mutex Mutex;
  /// The cheapest first.
  std::map<std::string, std::vector<Copy>> All;
};

static het_status withTiers(het_tiers *Tiers, auto Body) {
  return guarded([&] {
    std::scoped_lock Lock(required(Tiers, "the table of tiers").Mutex);
    Body();
  });
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

het_status het_tiers_create(het_tiers **tiers) {
  return guarded(
      [&] { required(tiers, "the place for the tiers") = new het_tiers; });
}

void het_tiers_destroy(het_tiers *tiers) { delete tiers; }

het_status het_tiers_add(het_tiers *tiers, const char *logical,
                         het_device *target, const char *name, double cost) {
  return withTiers(tiers,
                   [&] { tiers->add(logical, copyAt(target, name, cost)); });
}

het_status het_tiers_open(het_tiers *tiers, const char *logical,
                          het_descriptor *opened) {
  return withTiers(tiers, [&] {
    required(opened, "the place for the descriptor") = 0;
    auto [Chosen, Store] = tiers->open(logical);
    *opened =
        addDescriptor(referTo(Chosen->Target.get()), std::move(Store), false);
  });
}

het_status het_tiers_pin(het_tiers *tiers, const char *logical,
                         const char *name) {
  return withTiers(tiers, [&] {
    const Copy *Chosen = name ? &*tiers->placeOf(logical, name) : nullptr;
    for (Copy &Each : tiers->copiesOf(logical))
      Each.IsPinned = &Each == Chosen;
  });
}

het_status het_tiers_move(het_tiers *tiers, const char *logical,
                          const char *instead_of, het_device *target,
                          const char *name, double cost) {
  return withTiers(tiers, [&] {
    Copy Made = copyAt(target, name, cost);
    Made.IsPinned = instead_of && tiers->placeOf(logical, instead_of)->IsPinned;
    auto [Chosen, Source] = tiers->open(logical);
    std::unique_ptr<Namespace> Place = openNamespace(*Made.Target, Made.Name,
                                                     HET_OPEN_CREATE),
                               Metadata = Source->sibling(".meta");
    if (Metadata && Place->describe().kind != HET_NAMESPACE_FILE)
      throw Place->error(HET_ERROR_INVALID,
                         "it has no place for the original's .meta file");
    Made.Bytes = copyBytes(*Source, *Place, Chosen->Bytes);
    if (Metadata)
      copyBytes(
          *Metadata,
          *openNamespace(*Made.Target, Made.Name + ".meta", HET_OPEN_CREATE),
          UINT64_MAX);
    if (instead_of)
      tiers->copiesOf(logical).erase(tiers->placeOf(logical, instead_of));
    tiers->add(logical, std::move(Made));
  });
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
