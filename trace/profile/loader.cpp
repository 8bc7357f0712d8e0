#include "trace/profile/loader.h"

#include <algorithm>
#include <set>

#include "trace/profile/counter_loader.h"
#include "trace/profile/schema.h"
#include "trace/profile/table_scan.h"

namespace gprof_lite::trace::profile {
namespace {

constexpr std::string_view kShownKinds[] = {
    "MEMCPY",
    "MEMSET",
    "MEMCPY2",
    "KERNEL",
    "CONCURRENT_KERNEL",
    "DRIVER",
    "RUNTIME",
    "MARKER",
    "UNIFIED_MEMORY_COUNTER",
};

// What nvprof prints and we do not. It prints nothing of the remaining tables either.
struct Unshown {
  std::string_view kind;
  std::string_view what;
};
constexpr Unshown kUnshown[] = {
    {"CDP_KERNEL", "kernels launched from the GPU"},
    {"METRIC_INSTANCE", "metric values for each hardware unit"},
    {"EVENT_INSTANCE", "event counts for each hardware unit"},
    {"INSTANTANEOUS_METRIC", "metric samples"},
    {"INSTANTANEOUS_METRIC_INSTANCE", "metric samples"},
    {"INSTANTANEOUS_EVENT", "event samples"},
    {"INSTANTANEOUS_EVENT_INSTANCE", "event samples"},
    {"PC_SAMPLING", "samples of the program counter"},
    {"ENVIRONMENT", "samples of clocks, power and temperature"},
    {"OPENACC_DATA", "OpenACC records"},
    {"OPENACC_LAUNCH", "OpenACC records"},
    {"OPENACC_OTHER", "OpenACC records"},
    {"OPENMP", "OpenMP records"},
};

// nvprof leaves whatever was in memory in the words that a kind of object does not use.
ObjectId used_words(const NameRow& row) {
  const bool has_second = row.kind != ObjectKind::process && row.kind != ObjectKind::device;
  return {row.object[0], has_second ? row.object[1] : 0,
          row.kind == ObjectKind::stream ? row.object[2] : 0};
}

// Of several bits, nvprof heeds the lowest.
std::optional<MarkerKind> marker_kind(std::uint32_t flags) {
  if ((flags & MarkerRow::kMark) != 0) return MarkerKind::mark;
  if ((flags & MarkerRow::kStart) != 0) return MarkerKind::range_start;
  if ((flags & MarkerRow::kEnd) != 0) return MarkerKind::range_end;
  return std::nullopt;
}

class Loader {
 public:
  Loader(const Catalog& catalog, StringReader& strings, Quota& quota, Contents& contents)
      : catalog_(catalog),
        strings_(strings),
        quota_(quota),
        out_(contents),
        findings_(contents.findings) {}

  void load() {
    check_tables();
    load_devices();
    load_queues();
    load_transfers();
    load_kernels();
    check_devices();
    load_calls();
    load_markers();
    load_unified_memory();
    load_allocations();
    load_process();
    load_names();
    load_tracing_state();
    load_counters(catalog_, strings_, quota_, out_);
    load_failed_calls();
    load_endings();
    count_unshown();
  }

 private:
  template <class Row>
  bool scan(const std::string& table, auto use) {
    return scan_table<Row>(catalog_, table, findings_, use);
  }

  NameId name(StringId id, std::string_view column) { return strings_.name(id, column, findings_); }

  // Returns the key to sort by.
  Nanoseconds note_time(Span time) {
    if (time.start != 0) {
      earliest_ = earliest_ == 0 ? time.start : std::min(earliest_, time.start);
      latest_ = std::max({latest_, time.start, time.end});
    }
    return time.start;
  }

  void note_device(const auto& work) {
    quota_.count(work);
    const std::uint32_t device = work.queue.device;
    if (!out_.devices.contains(device) && !placeholders_.contains(device)) ++unknown_devices_;
  }

  void check_tables() {
    for (const Table& table : all_tables()) {
      if (catalog_.is_computed(table.name)) {
        findings_.damaged(table.name + " is a view or a virtual table, so it was left out");
      } else if (catalog_.own_format() >= table.since && !catalog_.has(table.name)) {
        findings_.damaged("the table " + table.name + " is missing");
      }
    }
    const auto present = [&](std::string_view kind) { return catalog_.has(activity_table(kind)); };
    if (std::ranges::none_of(kShownKinds, present)) {
      findings_.damaged("every table of kernels, copies, calls and markers is missing");
    }
  }

  // As in nvprof, the last row with an id counts, whether or not it was visible to CUDA.
  void load_devices() {
    scan<PlaceholderRow>(own_table("PLACEHOLDER_DEVICE"), [&](const PlaceholderRow& row) {
      quota_.count_device(row.device);
      placeholders_.insert(row.device);
    });
    const std::string table = activity_table("DEVICE");
    scan<Device>(table, [&](Device& device) {
      if (placeholders_.contains(device.id)) return;
      quota_.count(device);
      device.name = name(device.name, table + ".name");
      out_.devices[device.id] = device;
    });
  }

  void load_queues() {
    scan<Context>(activity_table("CONTEXT"),
                  [&](const Context& row) { out_.contexts.add(0, row); });
    out_.contexts.seal();
    scan<Stream>(activity_table("STREAM"), [&](const Stream& row) { out_.streams.add(0, row); });
    out_.streams.seal();
  }

  template <class Work>
  void load_transfers(std::string_view kind, SortedRows<Work>& rows) {
    scan<Work>(activity_table(kind), [&](const Work& work) {
      note_device(work);
      rows.add(note_time(work.time), work);
    });
    rows.seal();
  }

  void load_transfers() {
    load_transfers("MEMCPY", out_.copies);
    load_transfers("MEMSET", out_.memsets);
    load_transfers("MEMCPY2", out_.peer_copies);
  }

  void load_kernels() {
    for (const bool serialised : {true, false}) {
      const std::string table = activity_table(serialised ? "KERNEL" : "CONCURRENT_KERNEL");
      const std::string column = table + ".name";
      scan<KernelRow>(table, [&](KernelRow& row) {
        DetailedKernel& kernel = row.kernel;
        if (kernel.name == kNoString)
          findings_.damaged(column + " is 0 in rows that were left unnamed");
        kernel.name = name(kernel.name, column);
        kernel.serialised = serialised ? 1 : 0;
        if (kernel.local_bytes_total == 0) kernel.local_bytes_total = row.local_bytes_total;
        note_device(kernel);
        out_.kernels.add(note_time(kernel.time), kernel);
        out_.launches.add(kernel.correlation, kernel.name);
      });
    }
    out_.kernels.seal();
  }

  void check_devices() {
    if (unknown_devices_ == 0) return;
    const std::string table = activity_table("DEVICE");
    if (catalog_.has(table)) {
      findings_.damaged("the table " + table + " lacks the device of some GPU work",
                        unknown_devices_);
    } else if (catalog_.own_format() == 0) {  // or check_tables has said so
      findings_.damaged("the table " + table + " is missing");
    }
  }

  void load_calls() {
    for (const ApiLayer layer : {ApiLayer::driver, ApiLayer::runtime}) {
      const std::string table = activity_table(layer == ApiLayer::driver ? "DRIVER" : "RUNTIME");
      scan<ApiRow>(table, [&](const ApiRow& row) {
        out_.start.pid = row.pid;  // unless a later table knows better
        out_.calls.add(note_time(row.time), {row.time,
                                             {row.function, layer},
                                             static_cast<std::uint32_t>(row.thread),
                                             row.correlation,
                                             row.result});
      });
    }
    out_.calls.seal();
  }

  void load_markers() {
    const std::string table = activity_table("MARKER");
    const std::string column = table + ".domain";
    scan<MarkerRow>(table, [&](const MarkerRow& row) {
      const std::optional<MarkerKind> kind = marker_kind(row.flags);
      if (!kind) {
        findings_.damaged(table + ".flags is out of range in rows that were left out");
        return;
      }
      const Marker marker{row.time, {}, row.id, row.object[1], name(row.domain, column), *kind};
      out_.markers.add(note_time({row.time, 0}),
                       {marker, *kind == MarkerKind::range_end ? kNoString : row.text});
    });
    out_.markers.seal();
  }

  void load_unified_memory() {
    scan<UnifiedMemoryRow>(activity_table("UNIFIED_MEMORY_COUNTER"),
                           [&](const UnifiedMemoryRow& row) {
                             quota_.count(row.event);
                             out_.unified_memory.add(note_time(row.event.time), row.event);
                           });
    out_.unified_memory.seal();
  }

  // The two tables tell of the same blocks, and the newer tells more.
  void load_allocations() {
    bool found = false;
    const auto add = [&](const Allocation& event) {
      found = true;
      out_.allocations.add(note_time({event.time, 0}), event);
    };
    const std::string table = activity_table("MEMORY2");
    scan<MemoryOperationRow>(table, [&](MemoryOperationRow& row) {
      row.event.freed = row.operation == MemoryOperationRow::kRelease ? 1 : 0;
      if (row.event.freed != 0 || row.operation == MemoryOperationRow::kAllocation) {
        add(row.event);
      } else {
        findings_.damaged(table +
                          ".memoryOperationType is out of range in rows that were left out");
      }
    });
    if (!found) {
      scan<MemoryRow>(activity_table("MEMORY"), [&](const MemoryRow& row) {
        const Queue queue{row.device, row.context, 0};
        if (row.time.start != 0)
          add({row.time.start, queue, 0, row.address, row.bytes, row.memory, 0});
        if (row.time.end != 0) add({row.time.end, queue, 0, row.address, row.bytes, row.memory, 1});
      });
    }
    out_.allocations.seal();
  }

  void load_process() {
    out_.start.time = earliest_;
    out_.start.rank = kNoRank;
    const std::string table = own_table("PROCESS_START");
    scan<ProcessStart>(table, [&](const ProcessStart& row) {
      out_.start = {row.time, row.pid, row.rank, name(row.host, table + ".host"),
                    name(row.command, table + ".command")};
      knows_process_ = true;
    });
  }

  // The first row for the process holds its command, unless it was renamed before it was saved.
  void load_names() {
    const std::string table = activity_table("NAME");
    bool first_for_process = true;
    scan<NameRow>(table, [&](const NameRow& row) {
      if (row.kind == ObjectKind::unknown) return;
      if (row.kind == ObjectKind::process && std::exchange(first_for_process, false)) {
        const NameId text = name(row.text, table + ".name");
        if (!knows_process_) {
          out_.start.pid = row.object[0];
          out_.start.command = text;
        }
        if (text == kNoName || strings_.text_of(text) == strings_.text_of(out_.start.command))
          return;
      }
      out_.object_names.add(0, {{{}, used_words(row), row.kind}, row.text});
    });
    out_.object_names.seal();

    const std::string functions = own_table("API_NAME");
    scan<ApiName>(functions, [&](const ApiName& row) {
      const NameId text = name(row.name, functions + ".name");
      if (text != kNoName) out_.api_names.add(0, {row.function, text});
    });
    out_.api_names.seal();
  }

  // Here and in load_endings, where our table is not there to say otherwise, the run was whole.
  void load_tracing_state() {
    scan<Job>(own_table("JOB"), [&](Job row) { out_.job = row; });
    if (!scan<DriverReady>(own_table("DRIVER_READY"), [&](DriverReady row) { out_.ready = row; })) {
      out_.ready = DriverReady{!out_.unified_memory.empty()};
    }
    if (!scan<Window>(own_table("WINDOW"), [&](Window row) { out_.windows.add(row.time, row); })) {
      out_.windows.add(0, {out_.start.time, 1});
    }
    out_.windows.seal();
    scan<ApiMuted>(own_table("API_MUTED"), [&](ApiMuted row) { out_.muted.add(0, row); });
    out_.muted.seal();
  }

  void load_failed_calls() {
    const std::string table = own_table("FAILED_CALL");
    scan<FailedCall>(table, [&](FailedCall row) {
      row.kernel = name(row.kernel, table + ".kernel");
      out_.failed_calls.add(0, row);
    });
    out_.failed_calls.seal();
  }

  void load_endings() {
    const std::string table = own_table("PROBLEM");
    scan<ProblemRow>(table, [&](const ProblemRow& row) {
      if (row.kind > static_cast<std::uint32_t>(last_of(ProblemKind{}))) {
        findings_.damaged(table + ".kind is out of range in rows that were left out");
      } else if (const auto state = row.kind - ProblemRow::kFirstState;
                 state <= static_cast<std::uint32_t>(last_of(StateKind{}))) {
        out_.states.insert(static_cast<StateKind>(state));
      } else {
        out_.problems.add(0, {{row.count, {}, static_cast<ProblemKind>(row.kind)}, row.text});
      }
    });
    out_.problems.seal();
    if (!scan<ProcessEnd>(own_table("PROCESS_END"), [&](ProcessEnd row) { out_.end = row; })) {
      out_.end = ProcessEnd{latest_};
    }
    const std::string run = own_table("RUN_END");
    scan<RunEnd>(run, [&](const RunEnd& row) {
      constexpr std::int32_t kLastSignal = 127;
      if (row.signal >= 0 && row.signal <= kLastSignal) {
        out_.run_end = row;
      } else {
        findings_.damaged(run + ".signal is out of range in rows that were left out");
      }
    });
  }

  void count_unshown() {
    for (const auto& [kind, what] : kUnshown) {
      const std::string table = activity_table(kind);
      std::uint64_t count = 0;
      for (TableScan rows(catalog_, table, {}, findings_); rows.step();) ++count;
      if (count > 0)
        findings_.not_shown("the table " + table + " holds " + std::string(what), count);
    }
  }

  const Catalog& catalog_;
  StringReader& strings_;
  Quota& quota_;
  Contents& out_;
  Findings& findings_;
  std::set<std::uint32_t> placeholders_;
  std::uint64_t unknown_devices_ = 0;
  Nanoseconds earliest_ = 0;
  Nanoseconds latest_ = 0;
  bool knows_process_ = false;
};

}  // namespace

void load(const Catalog& catalog, StringReader& strings, Quota& quota, Contents& contents) {
  Loader(catalog, strings, quota, contents).load();
}

}  // namespace gprof_lite::trace::profile
