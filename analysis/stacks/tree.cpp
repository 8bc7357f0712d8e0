#include "analysis/stacks/tree.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace gprof_lite::analysis::stacks {
namespace {

constexpr std::size_t kMaxNodes = std::size_t{4} * trace::Frame::kMaxId;
// Real stacks are cut well before this. A damaged profile's need not be.
constexpr std::uint32_t kMaxTreeDepth = 4096;
constexpr std::size_t kMaxTextBytes = 1024;

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string Place::name() const {
  if (!function.empty() || library.empty()) return function;
  return fmt::format("{}+{:#x}", base_name(library), address);
}

std::string Place::position() const {
  return line != 0 ? fmt::format("{}:{}", base_name(file), line) : name();
}

std::string Place::label() const {
  if (line == 0) return name();
  std::string text = source.empty() ? "in " + name() : source;
  const auto both_spaces = [](char left, char right) { return left == ' ' && right == ' '; };
  text.erase(std::ranges::unique(text, both_spaces).begin(), text.end());
  return fmt::format("{}  {}", position(), text);
}

void Tree::add(const trace::Frame& frame, const NameTable& names) {
  if (frame.id == kNoStack || frame.id > trace::Frame::kMaxId || find(frame.id) != kNoStack) return;
  const auto text = [&names](trace::NameId id) {
    return std::string(first_bytes(names.text(id), kMaxTextBytes));
  };
  const StackId stack = child(find(frame.caller),
                              Place{frame.kind, text(frame.function), text(frame.file), frame.line,
                                    text(frame.source), text(frame.library), frame.address});
  if (frame.id >= by_event_id_.size()) by_event_id_.resize(frame.id + 1);
  by_event_id_[frame.id] = stack;
}

StackId Tree::child(StackId caller, const Place& place) {
  return child(caller, &*places_.insert(place).first);
}

StackId Tree::child(StackId caller, const Place* place) {
  if (const auto known = children_.find({caller, place}); known != children_.end())
    return known->second;
  Node node = nodes_[caller];
  if (nodes_.size() == kMaxNodes || node.depth == kMaxTreeDepth) return caller;
  const auto id = static_cast<StackId>(nodes_.size());
  // A comprehension or a lambda belongs to the line that it is written in.
  const Place& site = *nodes_[node.site].place;
  const bool is_same_line =
      place->line != 0 && place->line == site.line && place->file == site.file;
  if (place->kind == FrameKind::user && !is_same_line) node.site = id;
  if (place->kind == FrameKind::operation || place->kind >= FrameKind::backward)
    node.operation = id;
  if (place->kind >= FrameKind::backward) node.pass = place->kind;
  nodes_.push_back({place, caller, node.depth + 1, node.site, node.operation, node.pass});
  return children_[{caller, place}] = id;
}

StackId Tree::join(StackId outer, StackId inner, StackId from) {
  for (const StackId frame : path(inner, from)) outer = child(outer, nodes_[frame].place);
  return outer;
}

StackId Tree::common_caller(StackId left, StackId right) const {
  while (left != right) {
    StackId& later = left > right ? left : right;
    later = nodes_[later].caller;
  }
  return left;
}

Place Tree::place_outside(StackId stack) const {
  Place found;
  for (; stack != kNoStack; stack = nodes_[stack].caller) {
    const Place& place = *nodes_[stack].place;
    if (place.line != 0 && place.library.empty()) return place;
    const std::string_view name = base_name(place.library);
    if (found.function.empty() && !name.starts_with("libcuda") && !name.starts_with("libcupti"))
      found.function = name;
  }
  return found;
}

std::vector<StackId> Tree::path(StackId stack, StackId from) const {
  std::vector<StackId> frames;
  for (; stack > from; stack = nodes_[stack].caller) frames.push_back(stack);
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace gprof_lite::analysis::stacks
