#include "targets/bpf/device/Object.h"

#include "runtime/Error.h"
#include "targets/bpf/Abi.h"
#include "targets/bpf/device/Rejection.h"

namespace het::runtime::bpf {

static Error damaged(const std::string &Detail) {
  return {HET_ERROR_DEVICE, "the BPF image is damaged: " + Detail};
}

Object::Object(const Libbpf &Api, std::string_view Elf) : Api(Api) {
  bpf_object_open_opts Options{};
  Options.sz = sizeof Options;
  Options.object_name = "het";
  Options.kernel_log_buf = Log.data();
  Options.kernel_log_size = Log.size();
  Libbpf::Silence Quiet(Api);
  Handle = Api.bpf_object__open_mem(Elf.data(), Elf.size(), &Options);
  if (!Handle)
    throw damaged("libbpf cannot open it: " + Api.describe(errno));
}

Object::~Object() { Api.bpf_object__close(Handle); }

bpf_map *Object::findMap(std::string_view Name) const {
  std::string Terminated(Name);
  if (auto *Map = Api.bpf_object__find_map_by_name(Handle, Terminated.c_str()))
    return Map;
  throw damaged("it lacks " + Terminated);
}

std::string Object::load(std::string_view Name, const MapHeap::Pin &Memory) {
  Libbpf::Silence Quiet(Api);
  bpf_program *Wanted =
      Api.bpf_object__find_program_by_name(Handle, std::string(Name).c_str());
  if (!Wanted)
    throw damaged("it lacks " + std::string(Name));
  for (bpf_program *P = nullptr; (P = Api.bpf_object__next_program(Handle, P));)
    Api.bpf_program__set_autoload(P, P == Wanted);

  bpf_map *HeapMap = findMap(abi::bpf::HeapMap);
  bpf_map *LimitMap = findMap(abi::bpf::LimitSection);
  for (bpf_map *M = nullptr; (M = Api.bpf_object__next_map(Handle, M));)
    Api.bpf_map__set_autocreate(M, M == HeapMap || M == LimitMap);

  abi::bpf::HeapLimit Limit{Memory.Size - 1, Memory.IsArena};
  int Result = Api.bpf_map__set_initial_value(LimitMap, &Limit, sizeof Limit);
  if (!Result)
    Result = Api.bpf_map__reuse_fd(HeapMap, Memory.Map);
  if (!Result)
    Result = Api.bpf_object__load(Handle);
  if (!Result) {
    Program = Api.bpf_program__fd(Wanted);
    return "";
  }
  Log.resize(std::strlen(Log.c_str()));
  return Log.empty() ? Api.describe(-Result) : explainRejection(Log);
}

} // namespace het::runtime::bpf
