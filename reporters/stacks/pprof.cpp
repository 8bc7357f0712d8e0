// The numbers of the fields are those of pprof's profile.proto.

#include <algorithm>
#include <map>
#include <ranges>

#include "base/buffered_output.h"
#include "base/text.h"
#include "reporters/stacks/export.h"

namespace gprof_lite::reporters::stack_export {
namespace {

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>((number & 0x7f) | 0x80);
  return bytes + static_cast<char>(number);
}

std::string proto_field(std::uint64_t field, std::uint64_t value) {
  return varint(field << 3) + varint(value);
}

std::string proto_field(std::uint64_t field, std::string_view bytes) {
  return (varint((field << 3) | 2) + varint(bytes.size())).append(bytes);
}

// A message's fields may come in any order, so each string and location is written at its first
// use.
class PprofWriter {
 public:
  PprofWriter(const stacks::Weight& first, const Write& write) : out_(write) {
    string_id("");
    string_id("gprof-lite");
    for (const stacks::Weight& weight : stacks::kWeights) {
      const std::string type = proto_field(1, string_id(weight.key));
      out_ += proto_field(kSampleType, type + proto_field(2, string_id("nanoseconds")));
    }
    out_ += proto_field(kDefaultSampleType, string_id(first.key));
  }

  void add(const ProcessReport& process) {
    std::string labels = label("pid", process.pid);
    if (process.rank) labels += label("rank", *process.rank);
    const stacks::Tree& tree = *process.stacks->tree;
    for (const auto& [stack, totals] : process.stacks->by_stack) {
      std::string locations;
      for (trace::StackId at = stack; at != trace::kNoStack; at = tree[at].caller)
        locations += varint(location_id(*tree[at].place));
      if (locations.empty()) locations = varint(location_id({.function = "[no stack]"}));
      std::string values;
      for (const stacks::Weight& weight : stacks::kWeights)
        values += varint(std::min<std::uint64_t>(weight.of(totals), INT64_MAX));
      out_ += proto_field(kSample, proto_field(1, locations) + proto_field(2, values) + labels);
    }
  }

  void finish() { out_.flush(); }

 private:
  enum : std::uint8_t {
    kSampleType = 1,
    kSample = 2,
    kLocation = 4,
    kFunction = 5,
    kString = 6,
    kDefaultSampleType = 14
  };

  std::uint64_t string_id(std::string_view text) {
    const auto [known, is_new] = strings_.try_emplace(std::string(text), strings_.size());
    if (is_new) out_ += proto_field(kString, printable(text));
    return known->second;
  }

  std::string label(std::string_view key, std::uint32_t value) {
    const std::string name = proto_field(1, string_id(key));
    return proto_field(3, name + proto_field(2, string_id(std::to_string(value))));
  }

  std::uint64_t location_id(const stacks::Place& place) {
    const std::uint64_t name = string_id(place.name());
    const std::uint64_t file = string_id(place.file);
    const auto [function, is_new_function] =
        functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new_function) {
      out_ += proto_field(kFunction, proto_field(1, function->second) + proto_field(2, name) +
                                         proto_field(4, file));
    }
    const auto [location, is_new] =
        locations_.try_emplace({function->second, place.line}, locations_.size() + 1);
    if (is_new) {
      const std::string line = proto_field(1, function->second) + proto_field(2, place.line);
      out_ += proto_field(kLocation, proto_field(1, location->second) + proto_field(4, line));
    }
    return location->second;
  }

  BufferedOutput out_;
  std::map<std::string, std::uint64_t> strings_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> locations_;
};

}  // namespace

void write_pprof(const RunReport& run, const stacks::Weight& weight, const Write& write) {
  PprofWriter writer(weight, write);
  for (const ProcessReport& process : run.processes) {
    if (process.stacks) writer.add(process);
  }
  writer.finish();
}

}  // namespace gprof_lite::reporters::stack_export
