#include "injector/collectors/activity/graphs/node_names.h"

#include <algorithm>

namespace gprof_lite::injector::graphs {
namespace {

constexpr std::size_t kMaxKeptNames = std::size_t{1} << 16;

}  // namespace

void NodeNames::on_unload(const std::vector<std::string>& kernels) {
  if (kernels.empty() || unloaded_.size() > kMaxKeptNames) any_may_be_stale_ = true;
  if (!any_may_be_stale_) unloaded_.insert(kernels.begin(), kernels.end());
}

void NodeNames::on_instantiate(std::uint32_t graph, Kernels kernels) {
  Executable& executable = executables_[graph] = {std::move(kernels)};
  for (std::size_t index = 0; index < executable.nodes.size(); ++index)
    executable.by_id[executable.nodes[index].id] = index;
}

void NodeNames::on_update(std::uint32_t graph, const Kernels& kernels) {
  Executable& executable = find_or_add(graph);
  const auto name = &Kernels::Node::name;
  if (!std::ranges::equal(executable.nodes, kernels.nodes, {}, name, name))
    return on_node_update(graph, kernels, false);
  add_candidates(executable, {{}, kernels.nested, kernels.has_unlisted});
}

// Records from before and after the change arrive mixed, so a node no longer has one name.
void NodeNames::on_node_update(std::uint32_t graph, const Kernels& kernels, bool is_child) {
  Executable& executable = find_or_add(graph);
  add_candidates(executable, kernels);
  if (is_child || executable.by_id.empty()) return;
  add_candidates(executable, {executable.nodes});
  executable.by_id.clear();
}

std::optional<std::string_view> NodeNames::name_of(std::uint32_t graph, std::uint64_t node,
                                                   std::string_view recorded) const {
  const auto known = executables_.find(graph);
  if (known == executables_.end()) return recorded;
  const Executable& executable = known->second;
  if (const auto index = executable.by_id.find(node); index != executable.by_id.end())
    return executable.nodes[index->second].name;
  if (!(any_may_be_stale_ || unloaded_.contains(recorded)) || executable.nested.contains(recorded))
    return recorded;
  if (executable.nested.size() == 1 && !executable.has_unlisted) return *executable.nested.begin();
  return std::nullopt;
}

void NodeNames::on_destroy(std::uint32_t graph) {
  const auto known = executables_.find(graph);
  if (known == executables_.end()) return;
  while (destroyed_size_ > kMaxKeptNames) {
    const auto oldest = destroyed_.extract(destroyed_.begin());
    destroyed_size_ -= oldest.mapped();
    executables_.erase(oldest.key());
  }
  const std::size_t size = 1 + known->second.nodes.size() + known->second.nested.size();
  if (destroyed_.emplace(graph, size).second) destroyed_size_ += size;
}

// One that is new here was instantiated before any unload, and had kernels that we never listed.
NodeNames::Executable& NodeNames::find_or_add(std::uint32_t graph) {
  return executables_.try_emplace(graph, Executable{{.has_unlisted = true}}).first->second;
}

void NodeNames::add_candidates(Executable& executable, const Kernels& kernels) {
  for (const Kernels::Node& node : kernels.nodes) executable.nested.insert(node.name);
  executable.nested.insert(kernels.nested.begin(), kernels.nested.end());
  executable.has_unlisted = executable.has_unlisted || kernels.has_unlisted;
}

}  // namespace gprof_lite::injector::graphs
