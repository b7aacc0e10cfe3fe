// How a lambda or a function becomes a program.
#ifndef HET_BPF_PROGRAM_HPP
#define HET_BPF_PROGRAM_HPP

#include <het/bpf/base.hpp>

// What Linux is told. It keeps most helpers for licences that suit the GPL.
#ifndef HET_BPF_LICENSE
#define HET_BPF_LICENSE "Dual BSD/GPL"
#endif

namespace het::detail {

template <auto function> struct named_function {
  template <class... Arguments>
  auto operator()(Arguments &&...arguments) const
      -> decltype(function(arguments...)) {
    return function(arguments...);
  }
};

template <class... Types> struct list {};

template <class Result, class... Parameters>
list<Parameters...> parameters_of(Result (*)(Parameters...));
template <class Result, class Closure, class... Parameters>
list<Parameters...> parameters_of(Result (Closure::*)(Parameters...) const);
template <auto function>
auto parameters_of(const named_function<function> &)
    -> decltype(parameters_of(function));
template <class Closure>
auto parameters_of(const Closure &)
    -> decltype(parameters_of(&Closure::operator()));

// The two sources of a body's argument.
struct whole_context {
  template <class Context> static Context &from(Context &context) {
    return context;
  }
};
template <class T, std::size_t index> struct nth_argument {
  template <class Context> static T from(Context &context) {
    return context.template argument<index, T>();
  }
};

template <class Kind, class Body, class... Sources>
void event_program(void *native, const Body *__restrict body, int *result) {
  __het_bpf_event_describe(Kind::section, HET_BPF_LICENSE, sizeof(Body),
                           int(Kind::failure));
  [[maybe_unused]] typename Kind::context context(native);
  using given = decltype((*body)(Sources::from(context)...));
  using wanted = std::remove_const_t<decltype(Kind::failure)>;
  if constexpr (std::is_void_v<given> && !std::is_enum_v<wanted>) {
    (*body)(Sources::from(context)...);
    *result = 0;
  } else {
    static_assert(std::is_convertible_v<given, wanted>,
                  "a packet's program returns a verdict, such as xdp::pass or "
                  "tc::drop, and any other returns an int or nothing");
    *result = int((*body)(Sources::from(context)...));
  }
}

template <class Kind, class Body, class... Sources> const void *pin_program() {
  return __het_pinned_kernel(
      reinterpret_cast<const void *>(&event_program<Kind, Body, Sources...>),
      "bpf_event");
}

template <class Kind, class Body, class... Types, std::size_t... indices>
const void *pin_with_arguments(std::index_sequence<indices...>) {
  return pin_program<Kind, Body, nth_argument<Types, indices>...>();
}
template <class Kind, class Body, class... Types>
const void *pin_with_arguments(list<Types...>) {
  static_assert(!(std::is_reference_v<Types> || ...),
                "a body takes a reference only to its own type's context; "
                "declare a traced reference as a pointer");
  return pin_with_arguments<Kind, Body, std::decay_t<Types>...>(
      std::index_sequence_for<Types...>());
}

} // namespace het::detail

namespace het::bpf {

// Makes a function a program's body: xdp program(function<filter>);
template <auto body> constexpr detail::named_function<body> function{};

// Keeps a program attached, until the last copy is destroyed.
class [[nodiscard("the program is detached when this is destroyed")]] attachment
    : public object {
public:
  attachment() = default;

  // Destroys this copy.
  void detach() { *this = attachment(); }

private:
  friend class program;
};

// A program that Linux, or else the user-space executor, has accepted.
class program : public object {
protected:
  template <class Kind, class Body>
  program(detail::list<Kind>, const Body &body, const char *target = nullptr) {
    static_assert(std::is_class_v<Body>,
                  "name a function as het::bpf::function<name>");
    const void *id = nullptr;
    if constexpr (std::is_invocable_v<const Body &, typename Kind::context &>)
      id = detail::pin_program<Kind, Body, detail::whole_context>();
    else if constexpr (std::is_class_v<Body>)
      id = detail::pin_with_arguments<Kind, Body>(
          decltype(detail::parameters_of(body))());
    detail::check(het_bpf_program_load(id, &body, target, out()));
  }

  template <class Kind>
  program(detail::list<Kind>, const detail::member_of &member) {
    detail::check(
        het_bpf_file_program(member.file, member.name, Kind::section, out()));
  }

  template <class Function, class... Arguments>
  attachment attach_by(Function attach, Arguments... arguments) const {
    attachment made;
    detail::check(attach(handle(), arguments..., made.out()));
    return made;
  }
};

} // namespace het::bpf

#endif
