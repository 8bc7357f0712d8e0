#include "launcher/stacks/operators.h"

#include "analysis/names.h"
#include "base/text.h"

namespace gprof_lite::launcher::stacks {
namespace {

constexpr std::string_view kAten = "aten::";

// PyTorch names a node for its operator: nll_loss_forward makes a NllLossBackward0.
std::string stem(std::string_view name, std::string_view suffix) {
  std::string text = lower_case(name);
  std::erase(text, '_');
  return text.substr(0, text.rfind(suffix));
}

}  // namespace

Operators::Operators(std::string_view constants) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (std::size_t at = 0; (at = constants.find(kAten)) != std::string_view::npos;) {
    constants.remove_prefix(at + kAten.size());
    names_.emplace(constants.substr(0, constants.find_first_not_of(kLetters)));
  }
}

std::string Operators::name_of(std::string_view function) const {
  function.remove_prefix(kScope.size());
  const std::string_view whole = function.substr(0, function.find("::"));
  std::string_view name = whole;
  while (!name.empty() && !names_.contains(name)) {
    const std::size_t last = name.rfind('_');
    name = name.substr(0, last != std::string_view::npos ? last : 0);
  }
  return std::string(kAten).append(name.empty() ? whole : name);
}

std::string node_name(std::string_view type) {
  const std::string name = analysis::bare_function(analysis::demangle("_Z" + std::string(type)));
  return name.substr(name.rfind(':') + 1);
}

bool makes_node(std::string_view function, std::string_view file, std::string_view node) {
  if (node == "PyNode")
    return file.ends_with("/torch/autograd/function.py") && function.ends_with("apply");
  return function.starts_with(kAten) &&
         stem(function.substr(kAten.size()), "forward") == stem(node, "backward");
}

}  // namespace gprof_lite::launcher::stacks
