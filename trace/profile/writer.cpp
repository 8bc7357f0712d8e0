#include "trace/profile/writer.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>
#include <system_error>

#include "base/io.h"
#include "trace/profile/counter_writer.h"
#include "trace/profile/inserter.h"
#include "trace/profile/schema.h"
#include "trace/profile/string_writer.h"

namespace gprof_lite::trace::profile {
namespace {

// Past this many blocks in use, MEMORY gets a block's allocation and release as two rows.
constexpr std::size_t kMaxUnfreedBlocks = 100'000;

constexpr std::uint32_t kMarkerFlags[] = {MarkerRow::kMark, MarkerRow::kStart, MarkerRow::kEnd};

Descriptor open_for_writing(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file) throw ProfileError(error_text(errno) + ".");
  return file;
}

class Writer final : public ProfileWriter {
 public:
  explicit Writer(const std::string& path)
      : database_(open_for_writing(path), Database::Mode::write) {
    // A file that is not finished is thrown away, so nothing has to be undone or made durable.
    database_.run(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = 4096;"
        "PRAGMA auto_vacuum = NONE; PRAGMA locking_mode = NORMAL; PRAGMA cache_size = -8192; "
        "BEGIN;" +
        schema_sql());
    strings_ = std::make_unique<StringWriter>(database_);
  }

  void add(const Name& name) override {
    string_of_name_.push_back(strings_->id_of(name.text));
    counters_.note_name(string_of_name_.back(), name.text);
  }

  void add(const ProcessStart& start) override {
    start_ = {start.time, start.pid, start.rank, string_of(start.host), string_of(start.command)};
    process_starts_.add(start_);
  }

  void add(const Job& job) override { jobs_.add(job); }
  void add(const ProcessEnd& end) override { process_ends_.add(end); }
  void add(const RunEnd& end) override { run_ends_.add(end); }
  void add(const DriverReady& ready) override { driver_ready_.add(ready); }
  void add(const Window& window) override { windows_.add(window); }
  void add(const ApiMuted& muted) override { muted_.add(muted); }
  void add(const Stream& stream) override { streams_.add(stream); }

  void add(const ApiName& name) override { api_names_.add({name.function, string_of(name.name)}); }

  void add(const FailedCall& call) override {
    FailedCall row = call;
    row.kernel = string_of(call.kernel);
    failed_calls_.add(row);
  }

  void add(const Counter& counter) override {
    Counter row = counter;
    for (NameId* name : {&row.name, &row.label, &row.dimension}) *name = string_of(*name);
    counters_.add(row);
  }

  void add(const CounterValue& value) override {
    CounterValue row = value;
    row.kernel = string_of(value.kernel);
    row.reason = string_of(value.reason);
    counters_.add(row);
  }

  void add(const Uncounted& launches) override {
    uncounted_.add({launches.count, launches.device, string_of(launches.kernel),
                    string_of(launches.detail), launches.kind});
  }

  void add(const Problem& problem) override {
    problems_.add({static_cast<std::uint32_t>(problem.kind), problem.count, text(problem.text)});
  }

  void add(const ProcessState& state) override {
    problems_.add({ProblemRow::kFirstState + static_cast<std::uint32_t>(state.kind), 1, kNoString});
  }

  void add(const Device& device) override {
    Device row = device;
    row.name = never_none(string_of(device.name));
    devices_.add(row);
    announced_devices_.insert(device.id);
  }

  void add(const Context& context) override {
    used_devices_.insert(context.device);
    contexts_.add(context);
  }

  void add(const Kernel& kernel) override { add(DetailedKernel{kernel, kernel.time.end}); }

  void add(const DetailedKernel& kernel) override {
    KernelRow row{kernel, static_cast<std::uint32_t>(
                              std::min<std::uint64_t>(kernel.local_bytes_total, UINT32_MAX))};
    row.kernel.name = never_none(string_of(kernel.name));
    used_devices_.insert(kernel.queue.device);
    (kernel.serialised != 0 ? serialised_kernels_ : kernels_).add(row);
  }

  void add(const Copy& copy) override {
    used_devices_.insert(copy.queue.device);
    copies_.add(copy);
  }

  void add(const PeerCopy& copy) override {
    used_devices_.insert({copy.queue.device, copy.source_device, copy.destination_device});
    peer_copies_.add(copy);
  }

  void add(const Memset& memset) override {
    used_devices_.insert(memset.queue.device);
    memsets_.add(memset);
  }

  void add(const ApiCall& call) override {
    (call.function.layer == ApiLayer::driver ? driver_calls_ : runtime_calls_)
        .add({call.time, call.function.id, start_.pid, static_cast<std::int32_t>(call.thread),
              call.correlation, call.result});
  }

  void add(const Marker& marker) override {
    markers_.add({marker.time,
                  kMarkerFlags[static_cast<std::size_t>(marker.kind)],
                  marker.id,
                  {start_.pid, marker.thread, 0},
                  marker.kind == MarkerKind::range_end ? kNoString : text(marker.text),
                  string_of(marker.domain)});
  }

  void add(const ObjectName& name) override {
    if (name.kind == ObjectKind::process) process_named_ = true;
    names_.add({name.kind, name.id, strings_->id_of(name.text)});
  }

  void add(const UnifiedMemory& event) override {
    for_each_device(event, [this](std::uint32_t device) { used_devices_.insert(device); });
    unified_memory_.add({event, start_.pid});
  }

  void add(const Allocation& event) override {
    const bool freed = event.freed != 0;
    memory_operations_.add({event,
                            freed ? MemoryOperationRow::kRelease : MemoryOperationRow::kAllocation,
                            start_.pid});
    pair_up(event);
  }

  void finish() override {
    if (!process_named_) {
      names_.add({ObjectKind::process, {start_.pid, 0, 0}, never_none(start_.command)});
    }
    add_placeholder_devices();
    for (const auto& [address, block] : unfreed_) memory_.add(block);
    own_version_.add({kOwnVersion});
    for (AnyInserter* inserter : inserters_) inserter->finish();
    strings_.reset();
    database_.run("INSERT INTO Version VALUES(" + std::to_string(kWrittenVersion) + "); COMMIT");
    database_.close();
  }

 private:
  [[nodiscard]] StringId string_of(NameId name) const { return string_of_name_.at(name); }
  StringId text(std::string_view text) { return text.empty() ? kNoString : strings_->id_of(text); }
  // nvprof crashes on a kernel that has no string.
  StringId never_none(StringId id) { return id != kNoString ? id : strings_->id_of(""); }

  // nvprof crashes without any device, and on some records of a device that has no row.
  void add_placeholder_devices() {
    if (announced_devices_.empty() && used_devices_.empty()) used_devices_.insert(0);
    for (const std::uint32_t device : used_devices_) {
      if (announced_devices_.contains(device)) continue;
      devices_.add({.id = device, .name = strings_->id_of("Unknown device")});
      placeholders_.add({device});
    }
  }

  void pair_up(const Allocation& event) {
    const bool freed = event.freed != 0;
    if (const auto earlier = unfreed_.extract(event.address)) {
      if (freed) earlier.mapped().time.end = event.time;
      memory_.add(earlier.mapped());
      if (freed) return;
    }
    const MemoryRow block{freed ? Span{0, event.time} : Span{event.time, 0},
                          event.address,
                          event.bytes,
                          event.memory,
                          start_.pid,
                          event.queue.device,
                          event.queue.context};
    if (freed || unfreed_.size() == kMaxUnfreedBlocks) {
      memory_.add(block);
    } else {
      unfreed_.emplace(event.address, block);
    }
  }

  template <class Row>
  Inserter<Row> activity(std::string_view kind) {
    return {database_, activity_table(kind), inserters_};
  }
  template <class Row>
  Inserter<Row> own(std::string_view kind) {
    return {database_, own_table(kind), inserters_};
  }

  Database database_;
  std::unique_ptr<StringWriter> strings_;
  std::vector<StringId> string_of_name_{kNoString};
  ProcessStart start_{};
  bool process_named_ = false;
  std::set<std::uint32_t> announced_devices_;
  std::set<std::uint32_t> used_devices_;
  std::map<std::uint64_t, MemoryRow> unfreed_;  // by address

  std::vector<AnyInserter*> inserters_;
  Inserter<Device> devices_ = activity<Device>("DEVICE");
  Inserter<Context> contexts_ = activity<Context>("CONTEXT");
  Inserter<Stream> streams_ = activity<Stream>("STREAM");
  Inserter<NameRow> names_ = activity<NameRow>("NAME");
  Inserter<KernelRow> kernels_ = activity<KernelRow>("CONCURRENT_KERNEL");
  Inserter<KernelRow> serialised_kernels_ = activity<KernelRow>("KERNEL");
  Inserter<Copy> copies_ = activity<Copy>("MEMCPY");
  Inserter<PeerCopy> peer_copies_ = activity<PeerCopy>("MEMCPY2");
  Inserter<Memset> memsets_ = activity<Memset>("MEMSET");
  Inserter<ApiRow> driver_calls_ = activity<ApiRow>("DRIVER");
  Inserter<ApiRow> runtime_calls_ = activity<ApiRow>("RUNTIME");
  Inserter<MarkerRow> markers_ = activity<MarkerRow>("MARKER");
  Inserter<UnifiedMemoryRow> unified_memory_ = activity<UnifiedMemoryRow>("UNIFIED_MEMORY_COUNTER");
  Inserter<MemoryOperationRow> memory_operations_ = activity<MemoryOperationRow>("MEMORY2");
  Inserter<MemoryRow> memory_ = activity<MemoryRow>("MEMORY");
  Inserter<VersionRow> own_version_ = own<VersionRow>("VERSION");
  Inserter<ProcessStart> process_starts_ = own<ProcessStart>("PROCESS_START");
  Inserter<Job> jobs_ = own<Job>("JOB");
  Inserter<ProcessEnd> process_ends_ = own<ProcessEnd>("PROCESS_END");
  Inserter<RunEnd> run_ends_ = own<RunEnd>("RUN_END");
  Inserter<DriverReady> driver_ready_ = own<DriverReady>("DRIVER_READY");
  Inserter<Window> windows_ = own<Window>("WINDOW");
  Inserter<ApiName> api_names_ = own<ApiName>("API_NAME");
  Inserter<ApiMuted> muted_ = own<ApiMuted>("API_MUTED");
  Inserter<FailedCall> failed_calls_ = own<FailedCall>("FAILED_CALL");
  CounterWriter counters_{database_, inserters_};
  Inserter<Uncounted> uncounted_ = own<Uncounted>("UNCOUNTED");
  Inserter<ProblemRow> problems_ = own<ProblemRow>("PROBLEM");
  Inserter<PlaceholderRow> placeholders_ = own<PlaceholderRow>("PLACEHOLDER_DEVICE");
};

}  // namespace
}  // namespace gprof_lite::trace::profile

namespace gprof_lite::trace {

std::unique_ptr<ProfileWriter> start_profile(const std::string& path) {
  return std::make_unique<profile::Writer>(path);
}

}  // namespace gprof_lite::trace
