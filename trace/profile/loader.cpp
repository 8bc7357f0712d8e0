#include "trace/profile/loader.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "trace/profile/nvprof_counters.h"
#include "trace/profile/nvprof_samples.h"
#include "trace/profile/schema.h"
#include "trace/profile/table_scan.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::string_view kShownKinds[] = {"MEMCPY",
                                            "MEMSET",
                                            "MEMCPY2",
                                            "KERNEL",
                                            "CONCURRENT_KERNEL",
                                            "DRIVER",
                                            "RUNTIME",
                                            "MARKER",
                                            "UNIFIED_MEMORY_COUNTER"};

// The tables that nvprof prints and we do not. It ignores the remaining ones too.
struct Unshown {
  std::string_view kind;
  std::string_view what;
};
constexpr Unshown kUnshown[] = {
    {"INSTANTANEOUS_METRIC", "metric samples"},
    {"INSTANTANEOUS_METRIC_INSTANCE", "metric samples"},
    {"INSTANTANEOUS_EVENT", "event samples"},
    {"INSTANTANEOUS_EVENT_INSTANCE", "event samples"},
};

// The names of unknown tables come from the file, so warnings quote few of them, and briefly.
constexpr std::size_t kMaxUnknownTablesNamed = 8;
constexpr std::size_t kMaxTableNameBytes = 64;

Span to_span(Span time) { return time; }
Span to_span(Nanoseconds time) { return {time, 0}; }

// CUPTI's timed records, from which a missing start or end of the process is inferred.
template <class Event>
constexpr bool kIsActivity = EventType<Event>::kPhase == Phase::by_time &&
                             EventType<Event>::kStorage.place == Storage::Place::nvprof_table;

class Loader {
 public:
  Loader(const DatabaseSchema& schema, StringReader& strings, Quota& quota, Contents& contents)
      : schema_(schema),
        strings_(strings),
        quota_(quota),
        out_(contents),
        findings_(contents.findings) {}

  void load_all() {
    check_tables();
    // Activities come first, since what nvprof's own profiles lack is inferred from them.
    for (const bool activities : {true, false}) {
      for_each_event_type([&]<class Event>(EventType<Event> type) {
        if constexpr (EventType<Event>::kPhase != Phase::never) {
          if (kIsActivity<Event> != activities) return;
          load(type);
          out_.rows<Event>().seal();
        }
      });
    }
    if (counters_.empty()) load_nvprof_counters(schema_, strings_, out_);
    load_nvprof_samples(schema_, strings_, out_);
    store<ProcessStart>(start_);
    for (SortedRuns& rows : out_.by_tag) rows.seal();
    if (schema_.is_unfinished()) {
      findings_.unfinished();
    } else {
      check_devices();
    }
    report_unshown();
  }

 private:
  template <class Row>
  bool scan(const std::string& table, auto use) {
    table_ = table;
    return scan_table<Row>(schema_, table, findings_, use);
  }

  // Turns the row's StringIds into NameIds.
  void resolve_names(auto& row) {
    row.fields([this]<class Field>(std::string_view column, Field& field, Constraint constraint) {
      if constexpr (std::is_same_v<Field, NameId>) {
        if (constraint.meaning != Constraint::Meaning::name) return;
        field = strings_.name(field, {table_, column}, findings_);
      }
    });
  }

  template <class Event>
  void store(const RowOf<Event>& row) {
    // An event with a text is counted at replay, when the text is read.
    if constexpr (!HasText<Event>) quota_.count(row);
    if constexpr (kIsActivity<Event> && requires { row.queue, row.time.end; }) {
      ++work_by_device_[row.queue.device];
    }
    Span time{};
    if constexpr (EventType<Event>::kPhase == Phase::by_time) time = to_span(row.time);
    if (kIsActivity<Event> && time.start != 0) {
      start_.time = start_.time == 0 ? time.start : std::min(start_.time, time.start);
      latest_ = std::max({latest_, time.start, time.end});
    }
    out_.add<Event>(time.start, row);
  }

  template <class Event>
  void add(RowOf<Event>& row) {
    resolve_names(row);
    store<Event>(row);
  }

  // Reports the current row as left out, since its `column` has this `fault`.
  void reject(std::string_view column, std::string_view fault = "is out of range") {
    findings_.damaged((table_ + '.').append(column).append(" ").append(fault) +
                      " in rows that were left out");
  }

  // Any event that has no overload below is one row of its table. Returns what scan_table does.
  template <class Event>
  bool load(EventType<Event> /*type*/) {
    static_assert(has_all_columns<Event>(), "an event with an as::kMapped field needs a load()");
    return scan<RowOf<Event>>(table_of<Event>(), [this](RowOf<Event>& row) { add<Event>(row); });
  }

  template <class Event>
    requires std::same_as<Event, NvLink> || std::same_as<Event, PcieDevice>
  void load(EventType<Event> type) {
    for (const std::string& table : {table_of<Event>(), activity_table(type.kStorage.table)})
      scan<Event>(table, [this](Event& row) { add<Event>(row); });
  }

  // As in nvprof, the last row with an id counts, whether or not it was visible to CUDA.
  void load(EventType<Device> /*type*/) {
    std::set<std::uint32_t> placeholders;
    scan<PlaceholderRow>(own_table("PLACEHOLDER_DEVICE"), [&](const PlaceholderRow& row) {
      quota_.count(row);
      placeholders.insert(row.device);
      work_by_device_.erase(row.device);
    });
    std::map<std::uint32_t, Device> devices;
    scan<Device>(table_of<Device>(), [&](Device& device) {
      if (placeholders.contains(device.id)) return;
      quota_.count(device);
      resolve_names(device);
      devices[device.id] = device;
      work_by_device_.erase(device.id);
    });
    for (const auto& [id, device] : devices) store<Device>(device);
  }

  void load(EventType<DetailedKernel> /*type*/) {
    std::uint32_t rows = 0;
    scan<ChildKernelRow>(activity_table("CDP_KERNEL"), [&](ChildKernelRow& row) {
      row.row = rows++;
      add<DetailedKernel>(row);
    });
    for (const bool serialised : {true, false}) {
      const std::string table = serialised ? activity_table("KERNEL") : table_of<DetailedKernel>();
      scan<KernelRow>(table, [&](KernelRow& row) {
        if (row.name == kNoString) {
          findings_.damaged(table + ".name is 0 in rows that were left unnamed");
        }
        row.row = rows++;
        row.serialised = serialised ? 1 : 0;
        if (row.local_bytes_total == 0) row.local_bytes_total = row.narrow_local_bytes_total;
        add<DetailedKernel>(row);
      });
    }
  }

  void load(EventType<ApiCall> /*type*/) {
    for (const ApiLayer layer : {ApiLayer::driver, ApiLayer::runtime}) {
      const bool driver = layer == ApiLayer::driver;
      scan<ApiRow>(driver ? activity_table("DRIVER") : table_of<ApiCall>(), [&](ApiRow& row) {
        start_.pid = row.pid;  // PROCESS_START or NAME may override it
        row.function.layer = layer;
        row.thread = static_cast<std::uint32_t>(row.signed_thread);
        add<ApiCall>(row);
      });
    }
  }

  void load(EventType<Marker> /*type*/) {
    scan<MarkerRow>(table_of<Marker>(), [&](MarkerRow& row) {
      // If several bits are set, nvprof uses the lowest.
      const auto kind = static_cast<std::size_t>(std::countr_zero(row.flags));
      if (kind >= MarkerRow::kFlags.size()) return reject("flags");
      row.kind = static_cast<MarkerKind>(kind);
      row.thread = row.object[1];
      if (row.kind == MarkerKind::range_end) row.string = kNoString;
      add<Marker>(row);
    });
  }

  void load(EventType<UnifiedMemory> /*type*/) {
    scan<UnifiedMemoryRow>(table_of<UnifiedMemory>(), [&](auto& row) { add<UnifiedMemory>(row); });
  }

  void load(EventType<OpenAcc> /*type*/) {
    for (const std::string_view table : kOpenAccTables)
      scan<OpenAcc>(activity_table(table), [this](OpenAcc& row) { add<OpenAcc>(row); });
  }

  // MEMORY2 and the older MEMORY describe the same blocks, and MEMORY2 has more detail.
  void load(EventType<Allocation> /*type*/) {
    bool found = false;
    scan<MemoryOperationRow>(table_of<Allocation>(), [&](MemoryOperationRow& row) {
      row.freed = row.operation == MemoryOperationRow::kRelease ? 1 : 0;
      if (row.freed == 0 && row.operation != MemoryOperationRow::kAllocation) {
        return reject("memoryOperationType");
      }
      found = true;
      add<Allocation>(row);
    });
    if (found) return;
    scan<MemoryRow>(activity_table("MEMORY"), [&](const MemoryRow& row) {
      const Queue queue{row.device, row.context, 0};
      const auto [start, end] = row.time;
      if (start != 0) store<Allocation>({start, queue, 0, row.address, row.bytes, row.memory, 0});
      if (end != 0) store<Allocation>({end, queue, 0, row.address, row.bytes, row.memory, 1});
    });
  }

  void load(EventType<ProcessStart> /*type*/) {
    scan<ProcessStart>(table_of<ProcessStart>(), [&](ProcessStart& row) {
      resolve_names(row);
      start_ = row;
      has_start_row_ = true;
    });
  }

  // The first row for the process holds its command, unless it was renamed before it was saved.
  void load(EventType<ObjectName> /*type*/) {
    bool first_for_process = true;
    scan<RowOf<ObjectName>>(table_of<ObjectName>(), [&](RowOf<ObjectName>& row) {
      if (row.kind == ObjectKind::unknown) return;
      if (row.kind == ObjectKind::process && std::exchange(first_for_process, false)) {
        const NameId name = strings_.name(row.string, {table_, "name"}, findings_);
        if (!has_start_row_) {
          start_.pid = row.id[0];
          start_.command = name;
        }
        if (name == kNoName || strings_.text_of(name) == strings_.text_of(start_.command)) return;
      }
      // The id is a union in CUPTI, and nvprof leaves garbage in its unused words.
      if (row.kind == ObjectKind::process || row.kind == ObjectKind::device) row.id[1] = 0;
      if (row.kind != ObjectKind::stream) row.id[2] = 0;
      add<ObjectName>(row);
    });
  }

  void load(EventType<ApiName> /*type*/) {
    scan<ApiName>(table_of<ApiName>(), [&](ApiName& row) {
      resolve_names(row);
      if (row.name != kNoName) store<ApiName>(row);
    });
  }

  // Without these three tables, as in nvprof's own profiles, the run is assumed to be complete.
  void load(EventType<DriverReady> type) {
    if (!load<DriverReady>(type)) store<DriverReady>({!out_.rows<UnifiedMemory>().empty()});
  }
  void load(EventType<Window> type) {
    if (!load<Window>(type)) out_.add<Window>(0, {start_.time, 1});
  }
  void load(EventType<ProcessEnd> type) {
    if (!load<ProcessEnd>(type)) store<ProcessEnd>({latest_});
  }

  // The last row with an id counts.
  void load(EventType<Counter> /*type*/) {
    scan<Counter>(table_of<Counter>(), [&](Counter& row) {
      resolve_names(row);
      counters_[row.id] = row;
    });
    for (const auto& [id, counter] : counters_) store<Counter>(counter);
  }

  void load(EventType<CounterValue> /*type*/) {
    scan<CounterValue>(table_of<CounterValue>(), [&](CounterValue& row) {
      if (!counters_.contains(row.counter)) return reject("counter", "is unknown");
      const bool has_reason = row.reason != kNoString;
      resolve_names(row);
      // Otherwise a missing value would read as 0.
      if (has_reason && row.reason == kNoName) row.reason = strings_.name("the profile is damaged");
      store<CounterValue>(row);
    });
  }

  // An unknown kind may mean that records are missing, so it counts as damage.
  void load(EventType<Problem> /*type*/) {
    scan<ProblemRow>(table_of<Problem>(), [&](const ProblemRow& row) {
      if (row.kind >= std::size(kStoredKinds)) {
        reject("kind", "is out of range, or from a newer gprof-lite,");
      } else if (const auto* kind = std::get_if<ProblemKind>(&kStoredKinds[row.kind])) {
        store<Problem>({{row.count, {}, *kind}, row.text});
      } else {
        states_.insert(std::get<StateKind>(kStoredKinds[row.kind]));
      }
    });
  }
  void load(EventType<ProcessState> /*type*/) {
    for (const StateKind kind : states_) store<ProcessState>({kind});
  }

  void check_tables() {
    for (const Table& table : all_tables()) {
      const bool required =
          table.required_since != 0 && schema_.own_format() >= table.required_since;
      if (schema_.is_computed(table.name)) {
        findings_.damaged(table.name + " is a view or a virtual table, so it was left out");
      } else if (required && !schema_.has(table.name)) {
        findings_.damaged("the table " + table.name + " is missing");
      }
    }
    const auto present = [&](std::string_view kind) { return schema_.has(activity_table(kind)); };
    if (std::ranges::none_of(kShownKinds, present)) {
      findings_.damaged("every table of kernels, copies, calls and markers is missing");
    }
  }

  void check_devices() {
    const std::string table = table_of<Device>();
    if (schema_.has(table)) {
      for (const auto& [device, rows] : work_by_device_) {
        findings_.damaged("the table " + table + " lacks the device of some GPU work", rows);
      }
    } else if (!work_by_device_.empty() &&
               schema_.own_format() == 0) {  // else check_tables says so
      findings_.damaged("the table " + table + " is missing");
    }
  }

  void report_unshown() {
    for (const auto& [kind, what] : kUnshown) {
      const std::string table = activity_table(kind);
      std::uint64_t count = 0;
      for (TableScan rows(schema_, table, {}, findings_); rows.step();) ++count;
      if (count > 0)
        findings_.not_shown("the table " + table + " holds " + std::string(what), count);
    }
    std::size_t named = 0;
    for (const std::string& table : schema_.unknown_own_tables()) {
      findings_.not_shown(++named > kMaxUnknownTablesNamed
                              ? "it has still more tables that this gprof-lite does not know"
                              : "this gprof-lite does not know the table " +
                                    printable_ascii(table.substr(0, kMaxTableNameBytes)) +
                                    ". Upgrade gprof-lite to read it",
                          1);
    }
  }

  const DatabaseSchema& schema_;
  StringReader& strings_;
  Quota& quota_;
  Contents& out_;
  Findings& findings_;
  std::string table_;  // the one being scanned
  // Rows of GPU work. Loading the devices leaves only those whose device has no row.
  std::map<std::uint32_t, std::uint64_t> work_by_device_;
  std::map<std::uint32_t, Counter> counters_;
  std::set<StateKind> states_;
  ProcessStart start_{.rank = kNoRank};
  bool has_start_row_ = false;
  Nanoseconds latest_ = 0;
};

}  // namespace

void load(const DatabaseSchema& schema, StringReader& strings, Quota& quota, Contents& contents) {
  Loader(schema, strings, quota, contents).load_all();
}

}  // namespace gprof_lite::trace::profile
