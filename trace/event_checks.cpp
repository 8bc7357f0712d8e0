// Turns a mistake in the declaration of an event into a compile error. It generates no code.

#include <array>
#include <concepts>
#include <utility>

#include "trace/event_types.h"

namespace gprof_lite::trace::event_checks {

template <class Field>
concept Integer = std::integral<Field> && !std::same_as<Field, bool>;  // not every byte is a bool

template <class Field>
concept IntegerArray = std::is_aggregate_v<Field> && Integer<typename Field::value_type>;

template <class Field>
concept HasRule = Integer<Field> || std::same_as<Field, double> ||
                  std::same_as<Field, std::string_view> || requires(Field kind) { last_of(kind); };

struct Listed {
  std::size_t scalars = 0;  // with an array's elements one by one
  int texts = 0;
  bool has_repeats = false;
  bool constraints_fit = true;
};

template <class Event>
constexpr Listed listed_in() {
  Listed listed;
  std::array<const void*, 128> seen{};
  const auto add = [&]<class Field>(Field& field, Constraint::Meaning meaning) {
    static_assert(HasRule<Field>, "no rule validates a field of this type: see as::kValue");
    const bool is_id =
        meaning == Constraint::Meaning::name || meaning == Constraint::Meaning::device;
    const bool fits = is_id ? std::same_as<Field, std::uint32_t> : Integer<Field>;
    if (meaning != Constraint::Meaning::value && !fits) listed.constraints_fit = false;
    if (std::same_as<Field, std::string_view>) ++listed.texts;
    for (std::size_t i = 0; i < listed.scalars; ++i) listed.has_repeats |= seen[i] == &field;
    seen.at(listed.scalars++) = &field;
  };
  Event event{};
  event.fields([&]<class Field>(std::string_view /*column*/, Field& field, Constraint constraint) {
    if constexpr (IntegerArray<Field>) {
      if (constraint.meaning != Constraint::Meaning::value &&
          constraint.meaning != Constraint::Meaning::list)
        listed.constraints_fit = false;
      for (auto& element : field) add(element, constraint.meaning);
    } else {
      add(field, constraint.meaning);
    }
  });
  return listed;
}

// It initialises no aggregate, so a flat list of these fills nested structs, bases and arrays
// scalar by scalar. The longest list that compiles thus counts a struct's scalars.
template <std::size_t Index>
struct AnyScalar {
  template <class Field>
    requires(!std::is_aggregate_v<Field>)
  operator Field() const;
};

template <class Event, std::size_t... Index>
constexpr bool has_at_least(std::index_sequence<Index...> /*scalars*/) {
  return requires { Event{AnyScalar<Index>()...}; };
}

template <class Event>
constexpr void check(EventType<Event> type) {
  constexpr Listed kListed = listed_in<Event>();
  static_assert(has_at_least<Event>(std::make_index_sequence<kListed.scalars>()) &&
                    !has_at_least<Event>(std::make_index_sequence<kListed.scalars + 1>()),
                "a field is missing from fields()");
  static_assert(!kListed.has_repeats, "fields() lists a field twice");
  static_assert(kListed.constraints_fit, "a constraint does not fit the type of its field");
  static_assert(kListed.texts == (HasText<Event> ? 1 : 0), "the only string_view must be `text`");
  static_assert(std::is_trivially_copyable_v<Event>, "an event is sent as its bytes");
  static_assert((type.kPhase == Phase::never) == (type.kStorage.place == Storage::Place::nowhere) ||
                    std::same_as<Event, Name> || std::same_as<Event, Kernel>,
                "an event is replayed if, and only if, it is saved");
}

static_assert((for_each_event_type([](auto type) { check(type); }), true));

}  // namespace gprof_lite::trace::event_checks
