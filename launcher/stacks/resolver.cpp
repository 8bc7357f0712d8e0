#include "launcher/stacks/resolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "analysis/names.h"
#include "base/text.h"
#include "launcher/stacks/own_code.h"
#include "trace/wire.h"

namespace gprof_lite::launcher::stacks {
namespace {

using trace::FrameKind;

constexpr std::size_t kMaxModules = 1 << 16;
constexpr std::size_t kMaxRawStacks = 1 << 20;
constexpr std::size_t kMaxRawPlaces = std::size_t{1} << 26;
constexpr std::size_t kMaxCachedPlaces = 1 << 18;

template <class Entry>
std::vector<Entry> entries_in(std::string_view bytes) {
  if (bytes.size() % sizeof(Entry) != 0 || bytes.size() > trace::kMaxFrames * sizeof(Entry))
    throw trace::WireError("a call stack of the wrong size");
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!bytes.empty()) std::memcpy(entries.data(), bytes.data(), bytes.size());
  return entries;
}

std::string_view without_scope(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace

void Resolver::add(const trace::Module& module) {
  if (next_binaries_.size() == kMaxModules) throw trace::WireError("too many libraries");
  const std::string& path = frames_.text(module.path);
  if (module.start < module.end)
    next_binaries_.push_back({module, path, module.is_interpreter != 0 || is_installed(path)});
  if (module.is_last == 0) return;
  // A new binary may be where compiled code was.
  if (symbols_.set_binaries(std::exchange(next_binaries_, {}))) by_address_.clear();
}

void Resolver::add(const trace::PythonStack& stack) {
  Places places;
  bool is_own = true;
  for (const auto& entry : entries_in<trace::PythonStack::Entry>(stack.text)) {
    if (stack.left_out != 0 && places.size() == trace::kMaxFrames / 2)
      places.push_back(gap(stack.left_out));
    if (python_places_.size() == kMaxCachedPlaces) python_places_.clear();
    Frames::PlaceId& place = python_places_[{entry.file, entry.function, entry.line, is_own}];
    if (place == 0) {
      trace::Frame frame{.function = frames_.shifted(entry.function),
                         .file = frames_.shifted(entry.file),
                         .line = entry.line};
      if (const std::string file = frames_.text(frame.file); is_own_python(file, is_own)) {
        frame.kind = FrameKind::user;
        frame.source = frames_.name(sources_.line(file, frame.line, started_));
      }
      place = frames_.place(frame);
    }
    is_own = frames_.details(place).kind == FrameKind::user;
    places.push_back(place);
  }
  add_raw({std::move(places)});
}

void Resolver::add(const trace::NativeStack& stack) {
  std::vector addresses = entries_in<std::uint64_t>(stack.text);
  for (std::uint64_t& address : addresses) --address;  // from the return address into the call
  Places places = native_places(std::move(addresses), stack.left_out);
  const auto is_callback = [this](Frames::PlaceId place) {
    return frames_.text(frames_.details(place).library).find("/libcupti") != std::string::npos;
  };
  while (!places.empty() && is_callback(places.back())) places.pop_back();
  if (stack.kernel != trace::kNoName) mark_kernel_stub(places, frames_.text(stack.kernel));
  add_raw({std::move(places)});
}

void Resolver::add(const trace::CallStack& stack) {
  const StackId outer = stack.node != trace::kNoName ? backward_prefix(stack) : trace::kNoStack;
  add_raw({.stack = frames_.append(frames_.append(outer, raw(stack.python).places),
                                   raw(stack.native).places)});
}

void Resolver::add(const trace::RawSample& sample) {
  if (last_samples_.size() == kMaxCachedPlaces) last_samples_.clear();
  StackId& stack = last_samples_[sample.thread];
  if (sample.kind != trace::SampleKind::unchanged) {
    stack = frames_.append(trace::kNoStack, raw(sample.python).places, true);
    if (sample.program_counter != 0) {
      auto [addresses, is_whole] = symbols_.unwind(sample, stack != trace::kNoStack);
      std::ranges::reverse(addresses);
      const std::size_t excess = addresses.size() - std::min(addresses.size(), trace::kMaxFrames);
      const auto middle =
          addresses.begin() + (excess > 0 ? std::ptrdiff_t{trace::kMaxFrames / 2} : 0);
      addresses.erase(middle, middle + static_cast<std::ptrdiff_t>(excess));
      Places places = native_places(std::move(addresses), static_cast<std::uint32_t>(excess));
      if (!is_whole) places.insert(places.begin(), frames_.note("[unknown callers]"));
      stack = frames_.append(stack, places, true);
    }
  }
  if (stack != trace::kNoStack)
    out_.add(trace::StackSample{sample.time, sample.weight, sample.thread, stack});
}

void Resolver::add_raw(Raw raw) {
  if (raws_.size() > kMaxRawStacks) throw trace::WireError("too many call stacks");
  if (raw_places_ + raw.places.size() > kMaxRawPlaces) {
    frames_.report_limit("they take too much memory, and the later ones have no site");
    raw.places = {};
  }
  raw_places_ += raw.places.size();
  raws_.push_back(std::move(raw));
}

const Resolver::Places& Resolver::places_at(std::uint64_t address) {
  if (by_address_.size() == kMaxCachedPlaces) by_address_.clear();
  Binary* binary = symbols_.binary_at(address);
  Places& places = by_address_[binary != nullptr ? address : 0];
  if (!places.empty()) return places;
  if (binary == nullptr)
    return places = {frames_.place({.function = frames_.name("[generated code]")})};
  for (const CodeLocation& location : Symbols::locate(*binary, address))
    places.push_back(place_of(*binary, address, location));
  if (!Symbols::is_supported()) {
    frames_.report_limit("this gprof-lite was built without libdw, so native frames have no names");
  } else if (binary->is_unreadable && !binary->is_installed) {
    frames_.report_limit(fmt::format(
        "{} was deleted, replaced or unreadable, so its frames have only offsets", binary->path));
  }
  return places;
}

Frames::PlaceId Resolver::place_of(Binary& binary, std::uint64_t address,
                                   const CodeLocation& location) {
  std::string function = analysis::bare_function(analysis::demangle(location.symbol));
  trace::Frame frame{.address = Symbols::address_in_file(binary, address),
                     .file = frames_.name(location.file),
                     .line = location.line,
                     .library = frames_.name(binary.path)};
  // Where the program has its symbols, a function without one is a static library's.
  const bool is_library = binary.is_installed || is_installed(location.file) ||
                          is_library_function(function, location.line != 0) ||
                          (function.empty() && location.line == 0 && !binary.is_stripped);
  if (Operators::is_operator(function)) {
    frame.kind = FrameKind::operation;
    function = Symbols::operators_of(binary).name_of(function);
  } else if (!is_library) {
    frame.kind = FrameKind::user;
    frame.source =
        frames_.name(sources_.line(location.file, location.line, binary.module.file_modified));
  }
  frame.function = frames_.name(function);
  return frames_.place(frame);
}

Resolver::Places Resolver::native_places(std::vector<std::uint64_t> outermost_first,
                                         std::uint32_t left_out) {
  Places places;
  for (std::size_t index = 0; index < outermost_first.size(); ++index) {
    if (left_out != 0 && index == trace::kMaxFrames / 2) places.push_back(gap(left_out));
    std::ranges::copy(places_at(outermost_first[index]), std::back_inserter(places));
  }
  return places;
}

// For `kernel<<<...>>>()`, nvcc calls a host function that has the kernel's name and line.
void Resolver::mark_kernel_stub(Places& places, const std::string& kernel) {
  const std::string name = analysis::bare_function(analysis::demangle(kernel));
  for (Frames::PlaceId& place : std::views::reverse(places)) {
    trace::Frame frame = frames_.details(place);
    if (frame.kind != FrameKind::user) continue;
    if (without_scope(frames_.text(frame.function)) != without_scope(name)) return;
    frame.kind = FrameKind::library;
    frame.source = trace::kNoName;
    place = frames_.place(frame);
    return;
  }
}

StackId Resolver::backward_prefix(const trace::CallStack& stack) {
  const std::string node = node_name(frames_.text(stack.node));
  StackId outer = trace::kNoStack;
  for (StackId at = raw(stack.forward).stack; at != trace::kNoStack; at = frames_.caller_of(at)) {
    const trace::Frame& frame = frames_.innermost(at);
    if (frame.kind >= FrameKind::backward) break;
    if (makes_node(frames_.text(frame.function), frames_.text(frame.file), node)) {
      outer = at;
      break;
    }
  }
  const FrameKind kind =
      outer != trace::kNoStack ? FrameKind::backward : FrameKind::unmatched_backward;
  if (outer == trace::kNoStack) outer = frames_.append(outer, raw(stack.caller).places);
  return frames_.append(outer, std::array{frames_.note("[backward] " + node, kind)});
}

Frames::PlaceId Resolver::gap(std::uint32_t left_out) {
  return frames_.note(fmt::format("[{} left out]", counted(left_out, "frame")));
}

}  // namespace gprof_lite::launcher::stacks
