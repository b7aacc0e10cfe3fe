// The maps, programs and variables of anyone's BPF ELF object.
#ifndef HET_BPF_FILE_HPP
#define HET_BPF_FILE_HPP

#include <het/bpf/base.hpp>

namespace het::bpf {

// The first map or program that is asked for loads the object.
class object_file : public object {
public:
  explicit object_file(const std::string &path) {
    detail::check(het_bpf_file_open(path.c_str(), __FILE__, out()));
  }

  // As in map<hash_map<int, long>>("counts"). Its kind and sizes must match.
  template <class Map> Map map(const std::string &name) const {
    return Map(detail::member_of{handle(), name.c_str()});
  }
  // As in program<xdp>("filter"). Its section must match.
  template <class Program> Program program(const std::string &name) const {
    return Program(detail::member_of{handle(), name.c_str()});
  }

  // A global variable. A constant can be set until the object is loaded.
  template <class T> T get(const std::string &name) const {
    T value{};
    copy(name, value, false);
    return value;
  }
  template <class T> void set(const std::string &name, T value) const {
    copy(name, value, true);
  }

private:
  template <class T>
  void copy(const std::string &name, T &value, bool writes) const {
    static_assert(std::is_trivially_copyable_v<T>);
    detail::check(het_bpf_file_variable(handle(), name.c_str(), &value,
                                        sizeof value, writes));
  }
};

} // namespace het::bpf

#endif
