#include "trace/wire.h"

namespace gprof_lite::trace {
namespace {

// FNV-1a over each event's name and size, and each field's name, offset, size and meaning.
std::uint64_t signature() {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto mix = [&hash](std::string_view text, auto... numbers) {
    const auto add = [&hash](auto value) {
      hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x100000001b3;
    };
    for (const char letter : text) add(letter);
    (add(numbers), ...);
  };
  for_each_event_type([&]<class Event>(EventType<Event> type) {
    Event event{};
    mix(type.kName, sizeof event);
    event.fields([&]<class Field>(std::string_view column, Field& field, Constraint constraint) {
      const auto offset = reinterpret_cast<char*>(&field) - reinterpret_cast<char*>(&event);
      mix(column, offset, sizeof field, constraint.meaning, std::is_floating_point_v<Field>);
      if constexpr (std::is_enum_v<Field>) mix("", last_of(field));
    });
  });
  return hash;
}

}  // namespace

bool is_from_injector(const Problem& problem) {
  using enum ProblemKind;
  return problem.kind < cut_off || problem.kind > unfinished_profile;
}

void encode_signature(std::vector<std::byte>& out) {
  const std::uint64_t hash = signature();
  const Bytes bytes = std::as_bytes(std::span(&hash, 1));
  out.insert(out.end(), bytes.begin(), bytes.end());
}

Decoder::Decoder(const Limits& limits)
    : quota_(limits, [](const std::string& cause) { throw WireError(cause); }) {}

void Decoder::check_signature(Bytes bytes) {
  const std::uint64_t expected = signature();
  if (std::memcmp(bytes.data(), &expected, kSignatureBytes) != 0) {
    throw WireError("data from another version of the injection library");
  }
  has_signature_ = true;
}

}  // namespace gprof_lite::trace
