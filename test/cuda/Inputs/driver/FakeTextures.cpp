// The test double's arrays, textures and surfaces. An array holds no data.
#include "FakeState.h"

using namespace fake;
using std::to_string;

namespace {

struct Shape {
  size_t Width, Height, Depth;
  unsigned Format, Channels, Flags;
};

struct Array : Object {
  Shape Size;
};

struct Sampled : Object {
  bool IsSurface;
};

struct Side {
  size_t X, Y, Z, Level;
  int Type;
  char *Host, *Device;
  Array *Handle;
  void *Reserved;
  size_t Pitch, Height;
};

struct Copy3D {
  Side From, To;
  size_t Width, Height, Depth;
};

struct Resource {
  int Type;
  void *Start;
  unsigned Format, Channels;
  size_t Width;
};

std::list<Array> &Arrays = *new std::list<Array>;
std::list<Sampled> &Objects = *new std::list<Sampled>;

std::string describe(const Side &Given, const Copy3D &Work) {
  if (Given.Type != 3) {
    require(Given.Type == 4 && Given.Pitch >= Work.Width &&
                Given.Height >= Work.Height,
            "rows are in unified memory, and do not overlap");
    return "memory";
  }
  Given.Handle->use();
  return "an array at " + to_string(Given.X) + "," + to_string(Given.Y) + "," +
         to_string(Given.Z);
}

Status create(Sampled **Made, const Resource &Source, bool IsSurface) {
  if (Source.Type == 0)
    static_cast<Array *>(Source.Start)->use();
  else if (reinterpret_cast<uintptr_t>(Source.Start) % TextureAlignment)
    return InvalidValue;
  *Made = &Objects.emplace_back();
  (*Made)->IsSurface = IsSurface;
  return Ok;
}

Status destroy(Object &Given, const char *What) {
  Given.use();
  Given.Live = false;
  report(std::string("destroy ") + What);
  return Ok;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cuArray3DCreate_v2(Array **Made, const Shape *Size) {
  ENTER(true);
  *Made = &Arrays.emplace_back();
  (*Made)->Size = *Size;
  report("array of " + to_string(Size->Width) + "x" + to_string(Size->Height) +
         "x" + to_string(Size->Depth) + ", format " + to_string(Size->Format) +
         "x" + to_string(Size->Channels));
  return Ok;
}

Status cuArrayDestroy(Array *Given) {
  ENTER(true);
  return destroy(*Given, "an array");
}

Status cuMemcpy3DAsync_v2(const Copy3D *Work, Stream *Queue) {
  ENTER(true);
  const auto &[From, To, Width, Height, Depth] = *Work;
  if (!From.Handle && !To.Handle)
    for (size_t Y = 0; Y < Height; ++Y)
      std::memcpy(To.Device + Y * To.Pitch, From.Device + Y * From.Pitch,
                  Width);
  report("copy " + to_string(Work->Width) + "x" + to_string(Work->Height) +
         " from " + describe(Work->From, *Work) + " to " +
         describe(Work->To, *Work) + resolve(Queue)->where());
  return Ok;
}

Status cuTexObjectCreate(Sampled **Made, const Resource *Source,
                         const unsigned *Modes, const void *) {
  ENTER(true);
  report("texture of width " + to_string(Source->Width) + " with flags " +
         to_string(Modes[4]));
  return create(Made, *Source, false);
}

Status cuSurfObjectCreate(Sampled **Made, const Resource *Source) {
  ENTER(true);
  if (Source->Type != 0 ||
      !(static_cast<Array *>(Source->Start)->Size.Flags & 2))
    return InvalidValue;
  return create(Made, *Source, true);
}

Status cuTexObjectDestroy(Sampled *Given) {
  ENTER(true);
  require(!Given->IsSurface, "a surface is not destroyed as a texture");
  return destroy(*Given, "a texture");
}

Status cuSurfObjectDestroy(Sampled *Given) {
  ENTER(true);
  require(Given->IsSurface, "a texture is not destroyed as a surface");
  return destroy(*Given, "a surface");
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
