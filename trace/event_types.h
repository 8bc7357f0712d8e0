// GPROF_LITE_EVENTS as types and constants, for the code that handles every kind of event alike.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "trace/events.h"

namespace gprof_lite::trace {

enum class Sender : std::uint8_t { injector, launcher };

// The phases of a replay, in order. The Names come before them all, and a saved Kernel comes back
// as a DetailedKernel. `by_time` sorts by the field `time`; the others keep the recorded order.
enum class Phase : std::uint8_t { header, by_time, trailer, end, never };

struct Storage {
  enum class Place : std::uint8_t { nowhere, string_table, nvprof_table, own_table };

  static constexpr Storage not_saved() { return {Place::nowhere}; }
  static constexpr Storage strings() { return {Place::string_table}; }
  // The table CUPTI_ACTIVITY_KIND_<name>, whose columns nvprof has fixed.
  static constexpr Storage nvprof(std::string_view name) { return {Place::nvprof_table, name}; }
  // The table GPROF_LITE_<name>, with a column for each field. A profile may lack it.
  static constexpr Storage own(std::string_view name) { return {Place::own_table, name}; }
  // Every profile of this format or a later one has the table, or is damaged.
  constexpr Storage since(int format) const { return {place, table, format, is_single}; }
  // Only the table's last row is replayed.
  constexpr Storage single() const { return {place, table, required_since, true}; }

  Place place;
  std::string_view table;
  int required_since = 0;
  bool is_single = false;
};

#define GPROF_LITE_ENUMERATOR(Event, ...) k##Event,
enum class EventTag : std::uint8_t { GPROF_LITE_EVENTS(GPROF_LITE_ENUMERATOR) };
#undef GPROF_LITE_ENUMERATOR

// If the compiler finds this incomplete, the event is missing from GPROF_LITE_EVENTS.
template <class Event>
struct EventType;

#define GPROF_LITE_EVENT_TYPE(Struct, sender, phase, storage)                    \
  template <>                                                                    \
  struct EventType<Struct> {                                                     \
    static constexpr std::string_view kName = #Struct;                           \
    static constexpr auto kTag = static_cast<std::uint8_t>(EventTag::k##Struct); \
    static constexpr Sender kSender = Sender::sender;                            \
    static constexpr Phase kPhase = Phase::phase;                                \
    static constexpr Storage kStorage = Storage::storage;                        \
  };
GPROF_LITE_EVENTS(GPROF_LITE_EVENT_TYPE)
#undef GPROF_LITE_EVENT_TYPE

// A bit for each tag.
using EventSet = std::uint64_t;
template <class... Event>
inline constexpr EventSet kEventSet = ((EventSet{1} << EventType<Event>::kTag) | ...);
inline constexpr EventSet kGpuWork = kEventSet<DetailedKernel, Copy, PeerCopy, Memset>;

// Calls visit(EventType<Event>()) for each event, in the order of the tags.
constexpr void for_each_event_type(auto&& visit) {
#define GPROF_LITE_VISIT(Event, ...) visit(EventType<Event>());
  GPROF_LITE_EVENTS(GPROF_LITE_VISIT)
#undef GPROF_LITE_VISIT
}

template <class Event>
concept HasText = requires(Event event) { event.text.size(); };

// Calls use(field) for each field that is an id of this kind: a name or a device.
template <Constraint::Meaning Kind>
[[gnu::flatten]] constexpr void for_each_id(auto& event, const auto& use) {
  event.fields([&]<class Field>(std::string_view /*column*/, Field& field, Constraint constraint) {
    if constexpr (std::is_same_v<Field, std::uint32_t>) {
      if (constraint.meaning == Kind) use(field);
    }
  });
}

// Calls use(id) for each device involved. UnifiedMemory has an overload of its own.
void for_each_device(auto event, const auto& use) {
  for_each_id<Constraint::Meaning::device>(event, use);
}

}  // namespace gprof_lite::trace
