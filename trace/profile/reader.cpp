#include "trace/profile/reader.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "trace/profile/loader.h"
#include "trace/profile/schema.h"
#include "trace/profile/sniff.h"

namespace gprof_lite::trace::profile {
namespace {

// A text is read again for each row that has it, so longer ones than this count against the quota
// each time. The injector cuts those from NVTX to less.
constexpr std::size_t kOrdinaryTextBytes = 16 << 10;

// Plays several sorted tables as one. Of rows with one time, those of an earlier table come first.
class Merge {
 public:
  template <class Row>
  void add(const SortedRows<Row>& rows, const auto& play) {
    if (rows.empty()) return;
    auto cursor = std::make_shared<typename SortedRows<Row>::Cursor>(rows);
    lanes_.push_back({cursor, [source = cursor.get(), play] { play(source->next()); }});
  }

  void run() {
    while (!lanes_.empty()) {
      const auto first =
          std::ranges::min_element(lanes_, {}, [](const Lane& lane) { return lane.cursor->key(); });
      first->play_one();
      if (first->cursor->done()) lanes_.erase(first);
    }
  }

 private:
  struct Lane {
    std::shared_ptr<SortedRuns::Cursor> cursor;
    std::function<void()> play_one;
  };

  std::vector<Lane> lanes_;
};

bool admit(const ObjectName& name, Quota& quota, Findings& findings) {
  if (quota.admit(name)) return true;
  findings.not_shown("it names more than " + std::to_string(quota.limits().named_objects) +
                         " objects of one kind, and the later ones keep their numbers",
                     1);
  return false;
}

bool admit(const auto& event, Quota& quota, Findings& /*findings*/) {
  quota.count(event);
  return true;
}

class Profile : public EventSource {
 public:
  Profile(DatabaseFile file, const Limits& limits)
      : database_(std::move(file.descriptor), Database::Mode::read),
        catalog_(database_, file.pages),
        quota_(limits, fail_as_past_limit),
        strings_(database_, catalog_, quota_) {
    load(catalog_, strings_, quota_, contents_);
  }

  void replay(EventSink& sink) override {
    // Looking up texts may add to these two.
    Findings findings = contents_.findings;
    Quota quota = quota_;
    const auto play = [&sink](const auto& event) { sink.add(event); };
    const auto play_with_text = [&](const std::string& column) {
      return [&, column](auto row) {
        row.event.text = strings_.text(row.text, column, findings);
        if (row.event.text.size() > kOrdinaryTextBytes) quota.count_text(row.event.text.size());
        if (admit(row.event, quota, findings)) sink.add(row.event);
      };
    };

    for (const std::string& name : strings_.names()) sink.add(Name{name});
    sink.add(contents_.start);
    if (contents_.job) sink.add(*contents_.job);
    if (contents_.ready) sink.add(*contents_.ready);
    for (const auto& [id, device] : contents_.devices) sink.add(device);
    contents_.contexts.for_each(play);
    contents_.streams.for_each(play);
    contents_.object_names.for_each(play_with_text(activity_table("NAME.name")));
    contents_.api_names.for_each(play);
    contents_.muted.for_each(play);

    Merge merge;  // in nvprof's order
    merge.add(contents_.windows, play);
    merge.add(contents_.copies, play);
    merge.add(contents_.memsets, play);
    merge.add(contents_.peer_copies, play);
    merge.add(contents_.kernels, play);
    merge.add(contents_.calls, play);
    merge.add(contents_.markers, play_with_text(activity_table("MARKER.name")));
    merge.add(contents_.unified_memory, play);
    merge.add(contents_.allocations, play);
    merge.run();

    for (const auto& [id, counter] : contents_.counters) sink.add(counter);
    contents_.counter_values.for_each(play);
    contents_.uncounted.for_each(play);
    contents_.failed_calls.for_each(play);
    contents_.problems.for_each(play_with_text(own_table("PROBLEM.text")));
    for (const StateKind kind : contents_.states) sink.add(ProcessState{kind});
    findings.report(sink);
    if (contents_.end) sink.add(*contents_.end);
    if (contents_.run_end) sink.add(*contents_.run_end);
  }

  std::string_view last_kernel(CorrelationId correlation) override {
    return strings_.text_of(contents_.launches.find(correlation));
  }

 private:
  Database database_;
  Catalog catalog_;
  Quota quota_;
  StringReader strings_;
  Contents contents_;
};

}  // namespace
}  // namespace gprof_lite::trace::profile

namespace gprof_lite::trace {

std::unique_ptr<EventSource> open_profile(const std::string& path, const Limits& limits) {
  return std::make_unique<profile::Profile>(profile::open_database_file(path), limits);
}

}  // namespace gprof_lite::trace
