// Pointers, locals, constants, copies and captures.
//
// REQUIRES: bpf-kernel
// RUN: %het++ -O2 -std=c++20 --offload-arch=bpf %s -o %t && %t
// RUN: env HET_BPF_PROFILE=linux %t
// RUN: %het++ -O0 -g -std=c++20 --offload-arch=bpf %s -o %t && %t

#include "Inputs/check.h"

#include <array>
#include <string_view>

struct Node {
  Node *Child[2];
  u64 Key;
};

static void hostBuiltTree() {
  het::device Dev("bpf");
  Node *Nodes = Dev.alloc<Node>(Items), **Found = Dev.alloc<Node *>(Items);
  Node *Root = nullptr;
  for (size_t I = 0; I < Items; ++I) {
    Nodes[I].Key = I * 77 % Items;
    Node **Link = &Root;
    while (*Link)
      Link = &(*Link)->Child[Nodes[I].Key > (*Link)->Key];
    *Link = Nodes + I;
  }
  Dev.launch(Items,
             [=](size_t I) {
               Node *At = Root;
               while (At && At->Key != I)
                 At = At->Child[I > At->Key];
               Found[I] = At;
             })
      .wait();
  for (size_t I = 0; I < Items; ++I)
    REQUIRE(Found[I]->Key == I);
}

static void largeCapture() {
  het::device Dev("bpf");
  std::array<u32, 16000> Table;
  for (u32 K = 0; K < Table.size(); ++K)
    Table[K] = K * K;
  u32 *Out = Dev.alloc<u32>(Items);
  Dev.launch(Items, [=](size_t I) { Out[I] = Table[I * 62]; }).wait();
  for (size_t I = 0; I < Items; ++I)
    REQUIRE(Out[I] == Table[I * 62]);
}

static void movedFloats() {
  struct Point {
    float X, Y;
    double Weight;
  };
  het::device Dev("bpf");
  Point *Points = Dev.alloc<Point>(2), Given{1.5f, 2.5f, 3.5};
  Dev.launch(2,
             [=](size_t I) {
               Point Copy = Given;
               if (I)
                 std::swap(Copy.X, Copy.Y);
               Copy.Weight = I ? -Copy.Weight : 0.25;
               Points[I] = Copy;
             })
      .wait();
  REQUIRE(Points[0].X == 1.5f && Points[0].Weight == 0.25);
  REQUIRE(Points[1].X == 2.5f && Points[1].Weight == -3.5);
}

static void gridWithoutBarriers() {
  het::device Dev("bpf");
  size_t *Out = Dev.alloc<size_t>(15 * 8 * 4);
  Dev.launch(het::grid{{3, 2, 2}, {5, 4, 2}},
             [=](het::item It) {
               size_t At =
                   (It.global(2) * 8 + It.global(1)) * 15 + It.global(0);
               Out[At] += At + It.grid_size(At % 3);
             })
      .wait();
  for (size_t I = 0; I < 15 * 8 * 4; ++I)
    REQUIRE(Out[I] == I + (I % 3 ? 2 : 3));
}

struct Unit {
  const char *Name;
  short Scale;
  const Unit *Next;
};
static const Unit Units[] = {
    {"byte", 1, Units + 1}, {"word", 8, Units + 2}, {"page", 4096, nullptr}};

int main() {
  hostBuiltTree();
  largeCapture();
  movedFloats();
  gridWithoutBarriers();
  compare("pointers in constants", [](size_t I, const u64 *) {
    u64 Hash = 0;
    for (const Unit *U = Units + I % 3; U; U = U->Next)
      Hash = Hash * 131 + U->Name[I % 4] * U->Scale +
             std::string_view(U->Name).size();
    return Hash;
  });
  compare("a local, a constant or the heap", [](size_t I, const u64 *In) {
    static const u64 Constant[] = {5, 6, 7};
    u64 Local[] = {I, I * 2, I * 3};
    const u64 *Choices[] = {Local, Constant, In};
    return Choices[In[I] % 3][I % 3];
  });
  compare("copies", [](size_t I, const u64 *In) {
    u8 Bytes[700];
    std::memset(Bytes, I, sizeof Bytes);
    std::memcpy(Bytes + I % 13, In, I);
    std::memmove(Bytes + In[I] % 20, Bytes + In[I + 1] % 20, In[I + 2] % 300);
    std::memmove(Bytes + 1, Bytes, 23);
    std::memset(Bytes + I, 0, I % 19);
    u64 Hash = std::memcmp(Bytes, Bytes + 3, I % 5) < 0;
    for (u8 Byte : Bytes)
      Hash = Hash * 131 + Byte;
    return Hash;
  });
  compare("packed fields", [](size_t I, const u64 *In) {
    struct [[gnu::packed]] Record {
      u8 Tag;
      u64 Value;
      int Low : 5, High : 19;
    };
    Record R = reinterpret_cast<const Record *>(In)[I];
    return R.Tag + R.Value + R.Low * R.High;
  });
}
