// The standard catalog for calls that are chosen at run time. hetcc compiles
// it.

#include <het/catalog.hpp>

#define HET_REGISTER(Operation, Item, T)                                       \
  HET_ENTRY_(HET_STANDARD_ENTRY_(Operation, T, host, Item));                   \
  HET_ENTRY_(HET_STANDARD_ENTRY_(Operation, T, launch, Item));
#define HET_REGISTER_ALL(Operation, Item)                                      \
  HET_REGISTER(Operation, Item, float)                                         \
  HET_REGISTER(Operation, Item, double)                                        \
  HET_REGISTER(Operation, Item, int32_t)                                       \
  HET_REGISTER(Operation, Item, int64_t)                                       \
  HET_REGISTER(Operation, Item, uint64_t)

HET_STANDARD_OPERATIONS_(HET_REGISTER_ALL)
