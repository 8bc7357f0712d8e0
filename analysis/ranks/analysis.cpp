// Under --merge, records a process's events for the comparison of ranks. Most jobs have no
// collectives, so until one is seen it keeps only the latest events: enough for the calls and
// ranges that arrive before the kernels of their time.
#include "analysis/analysis.h"

#include <cctype>
#include <unordered_map>
#include <utility>

#include "analysis/ranks/records.h"
#include "base/text.h"
#include "trace/collectives.h"
#include "trace/profile/error.h"

namespace gprof_lite::analysis::ranks {
namespace {

constexpr std::size_t kRecentRecords = 16'384;
// A shorter call counts as the code around it.
constexpr Nanoseconds kMinCall = 20'000;
constexpr std::size_t kMaxRangeBytes = 200;
constexpr std::size_t kMaxOpenMpiCalls = 4096;

// "batch 12" becomes "batch #", and "layer3" stays.
void fold_numbers(std::string_view text, std::string& out) {
  out.clear();
  for (const char byte : first_bytes(text, kMaxRangeBytes)) {
    const bool in_word = !out.empty() && std::isalnum(static_cast<unsigned char>(out.back())) != 0;
    if (byte < '0' || byte > '9' || in_word) {
      out += byte;
    } else if (!out.ends_with('#')) {
      out += '#';
    }
  }
}

class Recorder final : public Analysis {
 public:
  using Analysis::add;
  void add(const trace::Name& name) override {
    is_communication_.push_back(trace::is_collective(name.text));
    is_mpi_domain_.push_back(name.text == trace::kMpiDomain);
    ++recording_.names;
  }
  void add(const trace::Frame& frame) override { recording_.frames.push_back(frame); }
  void add(const trace::Window& window) override {
    if (window.open == trace::Window::kOpened) recording_.facts.has_window = true;
  }
  void add(const trace::Kernel& kernel) override {
    if (kernel.serialised != 0) recording_.facts.is_serialised = true;
    if (is_communication_[kernel.name]) communicates_ = true;
    add_work(kernel, Record::Kind::kernel, kernel.name);
  }
  void add(const trace::Copy& copy) override {
    add_work(copy, Record::Kind::copy, static_cast<std::uint32_t>(copy.kind));
  }
  void add(const trace::Memset& memset) override { add_work(memset, Record::Kind::memset, 0); }

  void add(const trace::ApiCall& call) override {
    std::vector<std::uint32_t>& threads = recording_.cuda_threads;
    if (const auto at = std::ranges::lower_bound(threads, call.thread);
        at == threads.end() || *at != call.thread) {
      threads.insert(at, call.thread);
    }
    if (!call.time.timed() || call.time.duration() < kMinCall) return;
    keep({call.time, Operation::call(call.function).symbol(), call.thread, call.stack,
          Record::Kind::call});
  }

  void add(const trace::StackSample& sample) override {
    const Nanoseconds start = saturating_sub(sample.time, sample.weight / 2);
    keep({{start, start + sample.weight}, 0, sample.thread, sample.stack, Record::Kind::sample});
  }

  void add(const trace::Marker& marker) override {
    Record record{{marker.time, marker.time}, 0, marker.thread, marker.id, Record::Kind::range_end};
    if (marker.kind == trace::MarkerKind::mark) return;
    if (marker.kind == trace::MarkerKind::range_start) {
      record.what = range_id(marker.text);
      record.kind = Record::Kind::range_start;
      if (is_mpi_domain_[marker.domain] && marker.text.starts_with("MPI_") &&
          open_mpi_calls_.size() < kMaxOpenMpiCalls) {
        open_mpi_calls_[marker.id] = record;
        return;
      }
    } else if (const auto call = open_mpi_calls_.extract(marker.id)) {
      record = call.mapped();
      record.time.end = std::max(marker.time, record.time.start);
      record.kind = Record::Kind::mpi;
      communicates_ = true;
    }
    keep(record);
  }

  void report(const NameTable& /*names*/, ProcessReport& /*process*/) const override {}

  void finish(const NameTable& names, ProcessReport& process) override {
    if (!communicates_ || process.replayed) return;
    recording_.facts.device = first_device_.value_or(0);
    try {
      if (failure_) throw trace::ProfileError(*failure_);
      recording_.records.seal();
      process.ranks = trace_ranks(recording_, names);
    } catch (const trace::ProfileError& error) {
      process.warnings.push_back(
          {"rank_not_compared",
           std::string("The process is left out of the comparison of ranks: ") + error.what(),
           false});
    }
  }

 private:
  void add_work(const auto& work, Record::Kind kind, std::uint32_t what) {
    if (!work.time.timed()) return;
    first_device_ = std::min(first_device_.value_or(UINT32_MAX), work.queue.device);
    keep({work.time, what, work.queue.device, work.correlation, kind});
  }

  std::uint32_t range_id(std::string_view text) {
    fold_numbers(text, folded_);
    if (const auto known = range_ids_.find(folded_); known != range_ids_.end())
      return known->second;
    if (recording_.ranges.size() == Recording::kMaxRanges) return 0;
    const auto id = static_cast<std::uint32_t>(recording_.ranges.size());
    return range_ids_[recording_.ranges.emplace_back(folded_)] = id;
  }

  void keep(const Record& record) {
    if (communicates_) {
      for (const Record& each : std::exchange(recent_, {})) store(each);
      return store(record);
    }
    if (recent_.size() == 2 * kRecentRecords) {
      const auto middle = recent_.begin() + kRecentRecords;
      const auto is_work = [](const Record& each) { return each.kind <= Record::Kind::memset; };
      if (std::any_of(recent_.begin(), middle, is_work)) recording_.facts.lacks_start = true;
      recent_.erase(recent_.begin(), middle);
    }
    recent_.push_back(record);
  }

  // At the limit, it still takes the late arrivals from before the latest start.
  void store(const Record& record) {
    if (stored_ < Recording::kMaxRecords)
      latest_start_ = std::max(latest_start_, record.time.start);
    if (record.time.start > latest_start_ || stored_ == 2 * Recording::kMaxRecords) {
      recording_.facts.lacks_end = true;
      return;
    }
    ++stored_;
    try {
      if (!failure_) recording_.records.add(record.time.start, record);
    } catch (const trace::ProfileError& error) {
      failure_ = error.what();
    }
  }

  Recording recording_;
  std::vector<bool> is_communication_{false};  // these two are by NameId
  std::vector<bool> is_mpi_domain_{false};
  bool communicates_ = false;
  std::vector<Record> recent_;
  std::size_t stored_ = 0;
  Nanoseconds latest_start_ = 0;
  std::optional<std::uint32_t> first_device_;
  std::unordered_map<std::string_view, std::uint32_t> range_ids_;
  std::string folded_;
  std::unordered_map<std::uint32_t, Record> open_mpi_calls_;
  std::optional<std::string> failure_;
};

}  // namespace

std::unique_ptr<Analysis> make_analysis(const Request& request) {
  return request.compares_ranks ? std::make_unique<Recorder>() : nullptr;
}

}  // namespace gprof_lite::analysis::ranks
