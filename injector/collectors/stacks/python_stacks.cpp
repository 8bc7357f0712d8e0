#include "injector/collectors/stacks/python_stacks.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/text.h"
#include "injector/collectors/stacks/line_table.h"

namespace gprof_lite::injector::stacks {
namespace {

constexpr std::size_t kMaxCachedBytes = std::size_t{8} << 20;
constexpr std::size_t kMaxNameLength = 4096;
constexpr std::size_t kMaxLineTableBytes = std::size_t{4} << 20;

template <class Memory>
std::string read_bytes(std::pair<Address, std::size_t> range) {
  std::string bytes(range.second, '\0');
  if (!bytes.empty() && !Memory::read(range.first, bytes.data(), bytes.size())) bytes.clear();
  return bytes;
}

template <class Memory>
bool holds(std::pair<Address, std::size_t> range, std::string_view bytes) {
  if (range.second != bytes.size()) return false;
  if constexpr (std::is_same_v<Memory, DirectMemory>) {
    return std::string_view(static_cast<const char*>(to_pointer(range.first)), range.second) ==
           bytes;
  } else {
    return read_bytes<Memory>(range) == bytes;
  }
}

template <class Memory>
std::pair<Address, std::size_t> contents_of(Address bytes, std::size_t at_most) {
  if (bytes == 0) return {};
  return {bytes + python_object::kBytes,
          std::min(at_most, load<std::size_t, Memory>(bytes + python_object::kLength))};
}

std::string to_utf8(std::string_view characters, std::size_t width) {
  // A file name's bytes that are not UTF-8 are kept as these.
  constexpr char32_t kEscapedBytes = 0xDC80;
  std::string text;
  for (; characters.size() >= width; characters.remove_prefix(width)) {
    char32_t character = 0;
    std::memcpy(&character, characters.data(), width);
    if ((character & ~0x7FU) == kEscapedBytes) {
      text += static_cast<char>(character & 0xFF);
    } else {
      append_utf8(text, character);
    }
  }
  return text;
}

}  // namespace

PythonStacks::Found PythonStacks::own(Address state) {
  frames_.clear();
  python_.walk<DirectMemory>(state, [this](const PythonFrame& frame) {
    if (python_.is_code<DirectMemory>(frame.code)) frames_.push_back(frame);
    return true;
  });
  return look_up<DirectMemory>();
}

PythonStacks::Found PythonStacks::of_thread(Address state) {
  constexpr std::size_t kMaxSampledFrames = 1 << 14;
  frames_.clear();
  const bool is_whole = python_.walk<CheckedMemory>(state, [this](const PythonFrame& frame) {
    frames_.push_back(frame);
    return frames_.size() < kMaxSampledFrames;
  });
  return is_whole ? look_up<CheckedMemory>() : Found{};
}

PythonStacks::Found PythonStacks::of_frames(std::span<const PythonFrame> innermost_first) {
  frames_.assign(innermost_first.begin(), innermost_first.end());
  return look_up<CheckedMemory>();
}

template <class Memory>
PythonStacks::Found PythonStacks::look_up() {
  if (frames_.empty()) return {};
  const std::uint32_t left_out = cut_middle(frames_);
  const Address version = python_.layout().code.version;
  // Each frame's part is independent of the others', so that the processor can overlap them.
  std::uint64_t key = left_out;
  for (PythonFrame& frame : frames_) {
    if (version != 0) frame.version = load<std::uint32_t, Memory>(frame.code + version);
    const auto position = static_cast<std::uint32_t>(frame.offset);
    key = std::rotl(key, 7) + Digest().add(frame.code + (std::uint64_t{position} << 44)).value();
  }
  if (const auto seen = seen_.find(key); seen != seen_.end() && seen->second.frames == frames_) {
    std::size_t same = 0;
    while (same < frames_.size() &&
           (frames_[same].version != 0 ||
            is_unchanged<Memory>(frames_[same], *seen->second.places[same]))) {
      ++same;
    }
    if (same == frames_.size()) return seen->second.found;
  }
  if (cached_bytes_ > kMaxCachedBytes) {
    seen_.clear();
    places_.clear();
    cached_bytes_ = 0;
  }
  Stack stack{frames_};
  for (const PythonFrame& frame : frames_) {
    if (stack.places.emplace_back(place_of<Memory>(frame)) == nullptr) return {};
  }
  stack.found = define(stack, left_out);
  cached_bytes_ += sizeof stack + (frames_.size() * (sizeof(PythonFrame) + sizeof stack.places[0]));
  return seen_.insert_or_assign(key, std::move(stack)).first->second.found;
}

template <class Memory>
std::shared_ptr<const PythonStacks::Place> PythonStacks::place_of(const PythonFrame& frame) {
  if (!python_.is_code<Memory>(frame.code)) return nullptr;
  std::shared_ptr<const Place>& known = places_[{frame.code, frame.offset}];
  if (known && known->version == frame.version &&
      (frame.version != 0 || is_unchanged<Memory>(frame, *known))) {
    return known;
  }
  const auto& fields = python_.layout().code;
  Place place{.first_line = load<int, Memory>(frame.code + fields.first_line),
              .version = frame.version};
  for (auto [text, field] : {std::pair(&place.file, fields.file), {&place.function, fields.name}}) {
    text->bytes = read_bytes<Memory>(
        characters<Memory>(load<Address, Memory>(frame.code + field), text->width));
  }
  const std::string table = read_bytes<Memory>(contents_of<Memory>(
      load<Address, Memory>(frame.code + fields.line_table), kMaxLineTableBytes));
  const FoundLine found =
      find_line(python_.layout().minor_version, table, place.first_line, frame.offset);
  place.line = found.line;
  // One byte more tells a table that ends there from one that goes on.
  if (frame.version == 0) place.line_table = table.substr(0, found.bytes_used + 1);
  cached_bytes_ += sizeof place + place.file.bytes.size() + place.function.bytes.size() +
                   place.line_table.size();
  known = std::make_shared<const Place>(std::move(place));
  return known;
}

template <class Memory>
bool PythonStacks::is_unchanged(const PythonFrame& frame, const Place& place) const {
  const auto& fields = python_.layout().code;
  const auto object = [&](Address field) { return load<Address, Memory>(frame.code + field); };
  std::size_t width = 1;
  return load<int, Memory>(frame.code + fields.first_line) == place.first_line &&
         holds<Memory>(contents_of<Memory>(object(fields.line_table), place.line_table.size()),
                       place.line_table) &&
         holds<Memory>(characters<Memory>(object(fields.name), width), place.function.bytes) &&
         holds<Memory>(characters<Memory>(object(fields.file), width), place.file.bytes);
}

template <class Memory>
std::pair<Address, std::size_t> PythonStacks::characters(Address string, std::size_t& width) const {
  if (string == 0) return {};
  const auto state = load<std::uint8_t, Memory>(string + python_object::kStringState);
  const std::size_t kind = (state >> 2) & 7U;
  if ((state & python_object::kCompact) == 0 || !std::has_single_bit(kind)) return {};
  width = kind;
  const auto& offsets = python_.layout().string;
  const auto length = load<std::size_t, Memory>(string + python_object::kLength);
  return {string + ((state & python_object::kAscii) != 0 ? offsets.ascii : offsets.other),
          std::min(length, kMaxNameLength) * width};
}

PythonStacks::Found PythonStacks::define(const Stack& stack, std::uint32_t left_out) {
  Digest contents = Digest().add("python").add(left_out);
  for (const auto& place : stack.places)
    contents.add(place->file.bytes).add(place->function.bytes).add(place->line);
  const auto send = [places = stack.places, left_out](EventQueue& events) {
    const auto intern = [&](const Text& text) {
      return events.intern_unless_empty(to_utf8(text.bytes, text.width));
    };
    std::vector<trace::PythonStack::Entry> entries;
    entries.reserve(places.size());
    for (const auto& place : std::views::reverse(places))
      entries.push_back({intern(place->file), intern(place->function), place->line});
    events.add_essential(trace::PythonStack{bytes_of(entries), left_out});
  };
  const std::string file = to_utf8(stack.places[0]->file.bytes, stack.places[0]->file.width);
  return {stacks_.define(contents, send), file.ends_with("/torch/autograd/graph.py") ||
                                              file.ends_with("/torch/autograd/__init__.py")};
}

}  // namespace gprof_lite::injector::stacks
