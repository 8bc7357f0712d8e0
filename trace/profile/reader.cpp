#include "trace/profile/reader.h"

#include <algorithm>
#include <vector>

#include "trace/profile/loader.h"
#include "trace/profile/schema.h"
#include "trace/profile/sniff.h"

namespace gprof_lite::trace::profile {
namespace {

// A text is read again for each row that has it, so longer ones than this count against the quota
// each time. The injector truncates NVTX texts to less.
constexpr std::size_t kOrdinaryTextBytes = 16 << 10;

// One replay of the contents into a sink.
class Replay {
 public:
  // Looking up texts may add to the findings and the quota, so each replay has its own copies.
  Replay(Contents& contents, StringReader& strings, Quota quota, EventSink& sink)
      : contents_(contents),
        strings_(strings),
        findings_(contents.findings),
        quota_(std::move(quota)),
        sink_(sink) {}

  void run(EventSet wanted) {
    wanted_ = wanted;
    for (const std::string& name : strings_.names()) sink_.add(Name{name});
    play(Phase::header);
    play(Phase::by_time);
    play(Phase::trailer);
    findings_.report(sink_);
    play(Phase::end);
  }

 private:
  struct Source {
    SortedRuns::Cursor cursor;
    std::string table;
    void (Replay::*play_next)(Source& source);
  };

  void play(Phase phase) {
    std::vector<Source> sources;
    for_each_event_type([&]<class Event>(EventType<Event> /*type*/) {
      if (EventType<Event>::kPhase != phase || contents_.rows<Event>().empty()) return;
      if (phase == Phase::by_time && (wanted_ & kEventSet<Event>) == 0) return;
      sources.push_back({SortedRuns::Cursor(contents_.rows<Event>()), table_of<Event>(),
                         &Replay::play_next<Event>});
    });
    const auto key = [](const Source& source) { return source.cursor.key(); };
    while (!sources.empty()) {
      // On a tie, min_element returns the earlier source.
      const auto next =
          phase == Phase::by_time ? std::ranges::min_element(sources, {}, key) : sources.begin();
      (this->*next->play_next)(*next);
      if (next->cursor.done()) sources.erase(next);
    }
  }

  template <class Event>
  void play_next(Source& source) {
    RowOf<Event> row;
    source.cursor.take(&row);
    if (EventType<Event>::kStorage.is_single && !source.cursor.done()) return;
    Event& event = row;
    if constexpr (HasText<Event>) {
      event.fields([&]<class Field>(std::string_view column, Field& field, Constraint /*unused*/) {
        if constexpr (std::is_same_v<Field, std::string_view>) {
          field = strings_.text(row.string, {source.table, column}, findings_);
        }
      });
      if (event.text.size() > kOrdinaryTextBytes) quota_.count_text(event.text.size());
      if (!quota_.admit(event)) {
        return findings_.not_shown(
            "it names more than " + std::to_string(quota_.limits().named_objects) +
                " objects of one kind, and the later ones keep their numbers",
            1);
      }
    }
    sink_.add(event);
  }

  Contents& contents_;
  StringReader& strings_;
  Findings findings_;
  Quota quota_;
  EventSink& sink_;
  EventSet wanted_ = 0;
};

class Profile : public EventSource {
 public:
  Profile(DatabaseFile file, const Limits& limits)
      : database_(std::move(file.descriptor), Database::Mode::read),
        schema_(database_, file.pages),
        quota_(limits, fail_as_past_limit),
        strings_(database_, schema_, quota_) {
    load(schema_, strings_, quota_, contents_);
  }

  void replay(EventSink& sink) override { replay_only(~EventSet{0}, sink); }
  void replay_only(EventSet wanted, EventSink& sink) override {
    Replay(contents_, strings_, quota_, sink).run(wanted);
  }

 private:
  Database database_;
  DatabaseSchema schema_;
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
