// What waits for what in one process.
//
//   thread  [launch]──[launch]──[synchronize    ]──[launch]      ── previous
//               ╲         ╲              ▲                       ╲  call
//   stream       [kernel   ]──[kernel   ]┘                       ▲  awaited
//
// A node has at most three edges, and a join stands for two nodes, so each takes 32 bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "analysis/stacks/tree.h"
#include "analysis/summary/tally.h"

namespace gprof_lite::analysis::critical_path {

// Nanoseconds since the graph's origin. Whole numbers are exact for 100 days, and nothing
// overflows.
using Time = double;
using NodeId = std::uint32_t;
using LaneId = std::uint32_t;
inline constexpr std::uint32_t kNone = UINT32_MAX;

inline trace::Nanoseconds nanoseconds(Time time) {
  return static_cast<trace::Nanoseconds>(std::clamp(time + 0.5, Time{0}, 0x1p62));
}

// nvprof's name for the time on the path that is in no call and no work.
inline constexpr std::string_view kOtherTime = "<Other>";

// As in JSON.
inline std::string_view kind_word(Operation::Kind kind) {
  constexpr std::string_view kWords[] = {"kernel", "copy", "memset", "call"};
  return kWords[static_cast<std::size_t>(kind)];
}

enum class Role : std::uint8_t {
  work,         // a kernel, copy or memset
  join,         // ends when both `previous` and `awaited` have
  stream_join,  // the same, where the stream of `previous` waits for another
  // The rest are calls.
  other_call,
  copies,
  copies_async,
  records_event,
  makes_stream_wait,
  queues_host_function,
  queries_event,  // a loop of these two becomes one wait
  queries_stream,
  frees,  // it waits for the GPU without saying so
  waits_for_event,
  waits_for_stream,
  waits_for_device,
};

// When the call that queues a copy returns.
enum class Blocking : std::uint8_t {
  never,
  unless_async,
  always,
  staged,  // a pageable upload: after the stream's earlier work, and about when the copy ends
};

// What runs one piece of work at a time, whatever the stream.
enum class Engine : std::uint8_t { shared, upload, download, whole_gpu };

// What many nodes have in common.
struct Label {
  std::uint32_t name = kNone;
  LaneId lane = kNone;
  trace::StackId stack = trace::kNoStack;
  Role role = Role::work;
  Blocking blocking = Blocking::never;
  Engine engine = Engine::shared;
  bool in_graph = false;
  std::uint64_t graph_node = 0;

  auto operator<=>(const Label&) const = default;
  [[nodiscard]] bool is_call() const { return role >= Role::other_call; }
  [[nodiscard]] bool is_join() const { return role == Role::join || role == Role::stream_join; }
  [[nodiscard]] bool is_wait() const { return role >= Role::waits_for_event; }
};

struct Node {
  Time start;
  Time end;
  std::uint32_t label;
  NodeId previous = kNone;  // in its stream or thread
  // Work starts after this has ended, and a call returns after it.
  NodeId awaited = kNone;
  // Of work, the call that queued it. Of a call, what its thread had waited for outside CUDA.
  NodeId cause = kNone;
};

struct OperationName {
  Operation::Kind kind;
  std::string text;     // as in the summary
  std::string symbol;   // a kernel's mangled name, or CUPTI's name for a function
  Time usual_cost = 0;  // of a call that queues work, when the queue has room

  [[nodiscard]] std::string_view shown(bool demangled) const {
    return demangled || kind != Operation::Kind::kernel ? text : symbol;
  }
};

// A thread or a stream.
struct Lane {
  std::string name;
  bool is_thread = false;
  std::uint32_t id = 0;
  std::uint32_t device = 0;  // these two are a stream's
  std::uint32_t context = 0;
  // The rest is a thread's.
  bool uses_gpu = false;
  bool is_active = false;  // it launches kernels or waits for the GPU
  LaneId group = kNone;    // see group_of()
  LaneId partner = kNone;  // a thread that waits while this one runs
};

// Where the graph is less than certain.
struct Doubts {
  std::uint64_t windows = 0;
  std::uint64_t untimed_work = 0;
  std::uint64_t work_without_call = 0;
  std::uint64_t guessed_waits = 0;
  std::uint64_t guessed_graph_launches = 0;
  std::uint64_t contradictions = 0;
  std::uint64_t cycles = 0;
  std::uint64_t host_functions = 0;
  bool has_cut_chain = false;  // of graph nodes without work
  Time unexplained_waiting = 0;
  Time suspect_pauses = 0;  // of threads, which ended just as their work did
  Time work_time = 0;
  Time between_polls = 0;  // where that is long enough for work
  std::uint64_t hand_offs = 0;
  std::uint64_t doubtful_joins = 0;
  std::uint64_t independent_threads = 0;
  bool has_unknown_streams = false;
  bool has_wait_records = false;
  bool has_edge_records = false;
};

struct Graph {
  trace::Nanoseconds origin = 0;
  Time program_start = 0;
  Time program_end = 0;
  std::deque<Node> nodes;  // calls and work by their starts, and then the joins
  std::vector<Label> labels{{.role = Role::join}, {.role = Role::stream_join}};
  std::vector<OperationName> names;
  std::vector<Lane> lanes;
  std::vector<NodeId> last_nodes;                        // the run ends when all of these have
  std::vector<std::pair<NodeId, NodeId>> staged_copies;  // by call
  // What is usual between queued pieces of work, and from a launch's return to its work.
  Time queue_gap = 0;
  Time launch_latency = 0;
  stacks::Tree stacks;
  Doubts doubts;

  [[nodiscard]] const Label& label(NodeId node) const { return labels[nodes[node].label]; }
  [[nodiscard]] Time time_of(trace::Nanoseconds time) const {
    return time >= origin ? static_cast<Time>(time - origin) : -static_cast<Time>(origin - time);
  }
  [[nodiscard]] trace::Span span_of(Time start, Time end) const {
    const auto point = [this](Time time) {
      return time >= 0 ? origin + nanoseconds(time) : origin - nanoseconds(-time);
    };
    return {point(start), point(end)};
  }
  // Far in the past for kNone.
  [[nodiscard]] Time end_of(NodeId node) const { return node != kNone ? nodes[node].end : -1e30; }

  NodeId add_join(NodeId previous, NodeId awaited, Role role = Role::join) {
    const Time end = std::max(end_of(previous), end_of(awaited));
    nodes.push_back({end, end, role == Role::join ? 0U : 1U, previous, awaited});
    return static_cast<NodeId>(nodes.size() - 1);
  }
  // The same, unless one node will do.
  NodeId both(NodeId first, NodeId second) {
    if (first == kNone || first == second) return second;
    return second == kNone ? first : add_join(first, second);
  }
};

}  // namespace gprof_lite::analysis::critical_path
