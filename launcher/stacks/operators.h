// PyTorch's operators and backward nodes, from the symbols of its library.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace gprof_lite::launcher::stacks {

class Operators {
 public:
  static bool is_operator(std::string_view function) { return function.starts_with(kScope); }

  // `constants` is the read-only data of the library, which has each operator's name.
  explicit Operators(std::string_view constants);

  // "aten::add_" for "at::_ops::add__Tensor::call", whose class has the overload's name too.
  [[nodiscard]] std::string name_of(std::string_view function) const;

 private:
  static constexpr std::string_view kScope = "at::_ops::";

  std::set<std::string, std::less<>> names_;
};

// "AddmmBackward0" for the mangled name of its class.
std::string node_name(std::string_view type);
// Whether that frame of a forward call makes such nodes.
bool makes_node(std::string_view function, std::string_view file, std::string_view node);

}  // namespace gprof_lite::launcher::stacks
