#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gprof_lite::injector::graphs {

// The kernels in a graph, as the driver names them.
struct Kernels {
  struct Node {
    std::uint64_t id;
    std::string name;
  };
  std::vector<Node> nodes;
  // Instantiation gives the nodes of child graphs ids that no callback tells.
  std::set<std::string, std::less<>> nested;
  bool has_unlisted = false;  // as in a conditional node, whose body cannot be queried
};

// Does for the kernels in graphs what KernelNames does for the rest. For one thread.
class NodeNames {
 public:
  // Only these kernels' names can be stale. None means that they are not known.
  void on_unload(const std::vector<std::string>& kernels);

  // `graph` is the id of an executable graph, and the ids of the nodes are those of its own.
  void on_instantiate(std::uint32_t graph, Kernels kernels);
  // Every node has been updated, from a graph with these kernels.
  void on_update(std::uint32_t graph, const Kernels& kernels);
  // One node has: a child graph, or a kernel node that now has another kernel.
  void on_node_update(std::uint32_t graph, const Kernels& kernels, bool is_child);

  // The right name for a record. None if its own may be wrong and there is no telling.
  [[nodiscard]] std::optional<std::string_view> name_of(std::uint32_t graph, std::uint64_t node,
                                                        std::string_view recorded) const;

  // Its records may still come, so it is forgotten only when many others have followed it.
  void on_destroy(std::uint32_t graph);

 private:
  struct Executable : Kernels {
    std::unordered_map<std::uint64_t, std::size_t> by_id;  // into `nodes`
  };

  Executable& find_or_add(std::uint32_t graph);
  static void add_candidates(Executable& executable, const Kernels& kernels);

  std::set<std::string, std::less<>> unloaded_;
  bool any_may_be_stale_ = false;
  std::unordered_map<std::uint32_t, Executable> executables_;
  std::map<std::uint32_t, std::size_t> destroyed_;  // with their sizes
  std::size_t destroyed_size_ = 0;
};

}  // namespace gprof_lite::injector::graphs
