#include "analysis/critical_path/build.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "analysis/attribution/origins.h"
#include "analysis/critical_path/order.h"
#include "analysis/critical_path/records.h"
#include "trace/api_names.h"

namespace gprof_lite::analysis::critical_path {
namespace {

constexpr std::uint32_t kNotReady = 600;  // as a driver or runtime result
constexpr Time kLongestSpin = 100'000;
constexpr Time kLongestPollInterval = 2'000'000;
// A smaller upload travels with the command, and its call waits for nothing.
constexpr std::uint64_t kLargestInlineCopy = 64 << 10;

// The first that a function's name contains counts.
constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"Graph", Role::other_call},
    {"EventSynchronize", Role::waits_for_event},
    {"StreamSynchronize", Role::waits_for_stream},
    {"Synchronize", Role::waits_for_device},
    {"EventQuery", Role::queries_event},
    {"StreamQuery", Role::queries_stream},
    {"EventRecord", Role::records_event},
    {"StreamWaitEvent", Role::makes_stream_wait},
    {"LaunchHostFunc", Role::queues_host_function},
    {"StreamAddCallback", Role::queues_host_function},
    {"FreeAsync", Role::other_call},
    {"Async", Role::copies_async},
    {"Memcpy", Role::copies},
    {"Free", Role::frees},
    {"HostUnregister", Role::frees},
    {"DeviceReset", Role::frees},
    {"CtxDestroy", Role::frees},
};

Role role_of(std::string_view function) {
  for (const auto& [part, role] : kRoles) {
    if (function.find(part) != std::string_view::npos) return role;
  }
  return Role::other_call;
}

// As the runtime's manual gives it under "API synchronization behavior".
Blocking blocking_of(const trace::Copy& copy) {
  using enum trace::CopyKind;
  if (copy.kind == host_to_host) return Blocking::always;
  if (copy.kind == device_to_host || copy.kind == array_to_host) {
    return copy.destination == trace::MemoryKind::pageable ? Blocking::always
                                                           : Blocking::unless_async;
  }
  if (copy.kind != host_to_device && copy.kind != host_to_array) return Blocking::never;
  if (copy.source == trace::MemoryKind::pinned) return Blocking::unless_async;
  return copy.source == trace::MemoryKind::pageable && copy.bytes > kLargestInlineCopy
             ? Blocking::staged
             : Blocking::never;
}

class GraphReader final : public NameTable {
 public:
  GraphReader(Graph& graph, bool with_stacks) : graph_(graph) {
    if (with_stacks) origins_.emplace(graph.stacks, *this);
  }

  using NameTable::add;
  void add(const trace::Frame& frame) override { track_origin(frame); }
  void add(const trace::GraphNode& node) override { track_origin(node); }
  void add(const trace::Window& window) override { graph_.doubts.windows += window.open != 0; }
  void add(const trace::ProcessEnd& end) override {
    graph_.program_end = std::max(graph_.program_end, graph_.time_of(end.time));
  }

  void add(const trace::Device& device) override {
    NameTable::add(device);
    const trace::DeviceProperties& gpu = device.properties;
    resident_threads_[device.id] = 32.0 * static_cast<double>(gpu.multiprocessors) *
                                   static_cast<double>(gpu.max_warps_per_multiprocessor);
  }

  void add(const trace::Context& context) override {
    records.streams[{context.id, context.null_stream}] = StreamKind::legacy;
  }

  void add(const trace::Stream& stream) override {
    // In the order of CUpti_ActivityStreamFlag.
    constexpr StreamKind kKinds[] = {StreamKind::non_blocking, StreamKind::blocking,
                                     StreamKind::non_blocking, StreamKind::legacy};
    if (const std::uint32_t flag = stream.flag & 0xffffU; flag < std::size(kKinds))
      records.streams.try_emplace({stream.context, stream.id}, kKinds[flag]);
  }

  void add(const trace::DetailedKernel& kernel) override {
    double threads = 1;
    for (std::size_t axis = 0; axis < 3; ++axis)
      threads *= static_cast<double>(kernel.grid[axis]) * kernel.block[axis];
    const double resident = resident_threads_[kernel.queue.device];
    add_work(kernel,
             {.engine = resident > 0 && threads >= resident ? Engine::whole_gpu : Engine::shared});
  }

  void add(const trace::Copy& copy) override {
    const Engine engine = copy.kind == trace::CopyKind::host_to_device   ? Engine::upload
                          : copy.kind == trace::CopyKind::device_to_host ? Engine::download
                                                                         : Engine::shared;
    add_work(copy, {.blocking = blocking_of(copy),
                    .engine = copy.bytes > kLargestInlineCopy ? engine : Engine::shared});
  }

  void add(const trace::Memset& memset) override { add_work(memset, {}); }

  void add(const trace::ApiCall& call) override {
    if (!is_timed(call)) return;
    Label label{.name = name_of(Operation::call(call.function))};
    label.role =
        call.result == 0 || call.result == kNotReady ? roles_[label.name] : Role::other_call;
    if (origins_) label.stack = origins_->add(call);
    const auto [known, is_new] = threads_.try_emplace(call.thread);
    Thread& thread = known->second;
    if (is_new) thread.lane = add_lane({objects().thread_label(call.thread), true, call.thread});
    label.lane = thread.lane;
    // A call inside another is part of that one.
    if (graph_.time_of(call.time.end) < graph_.end_of(thread.last)) return;

    const bool is_query = label.role == Role::queries_event || label.role == Role::queries_stream;
    const bool goes_on_polling =
        thread.polls == label.name &&
        graph_.time_of(call.time.start) - graph_.end_of(thread.last) <= kLongestPollInterval;
    thread.polls = is_query && call.result == kNotReady ? label.name : kNone;
    if (goes_on_polling) return extend_poll(graph_.nodes[thread.last], call, label);
    thread.last = add_node(call, label, thread.last);
  }

  void add(const trace::EventRecord& record) override { add_record(record); }
  void add(const trace::Synchronization& record) override { add_record(record); }
  void add(const trace::GraphEdge& edge) override { records.edges.push_back(edge); }

  Records records;

 private:
  struct Thread {
    LaneId lane = kNone;
    NodeId last = kNone;
    std::uint32_t polls = kNone;  // the name of its last call, if that answered "not ready"
  };

  void track_origin(const auto& event) {
    if (origins_) origins_->add(event);
  }

  void add_record(const auto& record) {
    records.calls.push_back(
        {record.sync_id, record.correlation, record.context, record.stream, record.event});
  }

  void extend_poll(Node& loop, const trace::ApiCall& call, Label label) {
    const Time pause = graph_.time_of(call.time.start) - loop.end;
    if (pause > kLongestSpin) graph_.doubts.between_polls += pause;
    loop.end = graph_.time_of(call.time.end);
    loop.cause = call.correlation;
    if (call.result != 0) return;
    label.role = label.role == Role::queries_event ? Role::waits_for_event : Role::waits_for_stream;
    loop.label = id_of(label);
  }

  void add_work(const auto& work, Label label) {
    if (!work.time.timed()) {
      ++graph_.doubts.untimed_work;
      return;
    }
    const trace::Queue& queue = work.queue;
    const auto [lane, is_new] = streams_.try_emplace({queue.device, queue.context, queue.stream});
    if (is_new) {
      lane->second = add_lane(
          {fmt::format("Stream {} on {}", objects().stream(queue), objects().device(queue.device)),
           false, queue.stream, queue.device, queue.context});
    }
    label.name = name_of(sample_of(work).operation);
    label.lane = lane->second;
    label.in_graph = work.graph != 0;
    label.graph_node = work.graph_node;
    if (origins_) label.stack = origins_->stack_of(work);
    add_node(work, label, kNone);
  }

  NodeId add_node(const auto& event, const Label& label, NodeId previous) {
    if (graph_.nodes.empty()) graph_.origin = event.time.start;
    graph_.nodes.push_back({graph_.time_of(event.time.start), graph_.time_of(event.time.end),
                            id_of(label), previous, kNone, event.correlation});
    graph_.program_end = std::max(graph_.program_end, graph_.nodes.back().end);
    return static_cast<NodeId>(graph_.nodes.size() - 1);
  }

  LaneId add_lane(Lane lane) {
    graph_.lanes.push_back(std::move(lane));
    return static_cast<LaneId>(graph_.lanes.size() - 1);
  }

  std::uint32_t id_of(const Label& label) {
    const auto [known, is_new] = labels_.try_emplace(label, graph_.labels.size());
    if (is_new) graph_.labels.push_back(label);
    return known->second;
  }

  std::uint32_t name_of(Operation operation) {
    const auto [known, is_new] = names_.try_emplace(operation, graph_.names.size());
    if (!is_new) return known->second;
    OperationName name{operation.kind(), std::string(kMemsetName)};
    if (name.kind == Operation::Kind::kernel) {
      name.symbol = text(operation.symbol());
      name.text = kernel_name(name.symbol, true);
    } else if (name.kind == Operation::Kind::copy) {
      name.text = copy_name(operation.copy_kind());
    } else if (name.kind == Operation::Kind::call) {
      name.symbol = trace::callback_name(operation.function());
      name.text = function_name(operation.function());
    }
    roles_.push_back(role_of(name.text));
    graph_.names.push_back(std::move(name));
    return known->second;
  }

  Graph& graph_;
  std::optional<attribution::Origins> origins_;
  std::map<std::uint32_t, double> resident_threads_;  // by device
  std::map<Label, std::uint32_t> labels_;
  std::unordered_map<Operation, std::uint32_t, Operation::Hash> names_;
  std::vector<Role> roles_;  // by name
  std::unordered_map<std::uint32_t, Thread> threads_;
  std::map<std::array<std::uint32_t, 3>, LaneId> streams_;
};

Time median_or(std::vector<Time>& times, Time fallback) {
  if (times.empty()) return fallback;
  const auto middle = times.begin() + (std::ssize(times) / 2);
  std::ranges::nth_element(times, middle);
  return std::max(*middle, Time{0});
}

// Each is taken from the work that plainly waited for only one thing.
void measure_latencies(Graph& graph) {
  constexpr Time kPlainly = 10'000;
  constexpr std::size_t kSamples = 100'000;
  std::vector<Time> gaps;
  std::vector<Time> latencies;
  const std::size_t stride = (2 * (graph.nodes.size() / kSamples / 2)) + 1;
  for (std::size_t id = 0; id < graph.nodes.size(); id += stride) {
    const Node& work = graph.nodes[id];
    if (graph.labels[work.label].role != Role::work || work.cause == kNone) continue;
    const Node& call = graph.nodes[work.cause];
    const Time free = std::max(graph.end_of(work.previous), graph.end_of(work.awaited));
    if (free > call.end + kPlainly) gaps.push_back(work.start - free);
    if (free < call.start) latencies.push_back(work.start - call.end);
  }
  graph.launch_latency = median_or(latencies, 0);
  graph.queue_gap = median_or(gaps, std::min(graph.launch_latency, Time{1000}));
}

}  // namespace

std::uint64_t operations_of(const ProcessReport& process) {
  std::uint64_t count = 0;
  for (const auto* rows : {&process.kernels, &process.copies, &process.api_calls}) {
    for (const Row& row : *rows) count += row.operations();
  }
  return count;
}

std::shared_ptr<const Graph> build_graph(const ProcessReport& process, bool with_stacks) {
  const auto graph = std::make_shared<Graph>();
  graph->origin = process.start;
  GraphReader reader(*graph, with_stacks && process.stack_settings);
  process.events->replay(reader);
  const bool has_origin = process.run && process.run->origin != 0;
  graph->program_start =
      std::min(graph->time_of(has_origin ? process.run->origin : process.start), Time{0});
  graph->doubts.has_wait_records = !reader.records.calls.empty();
  graph->doubts.has_edge_records = !reader.records.edges.empty();
  link_gpu(*graph, std::move(reader.records));
  link_threads(*graph);
  in_order(
      std::as_const(*graph), [](NodeId /*node*/, Point /*point*/) {},
      [&graph](NodeId node, NodeId Node::* edge) {
        graph->nodes[node].*edge = kNone;
        ++graph->doubts.cycles;
      });
  measure_latencies(*graph);
  return graph;
}

}  // namespace gprof_lite::analysis::critical_path
