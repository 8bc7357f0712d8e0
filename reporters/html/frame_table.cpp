#include "reporters/html/frame_table.h"

#include "base/json_writer.h"

namespace gprof_lite::reporters::html {
namespace {

std::string_view kind_word(const stacks::Place& place) {
  if (place.is_gpu_work) return place.source.empty() ? "copy" : "kernel";
  if (place.kind >= trace::FrameKind::note) return "note";
  if (place.kind == trace::FrameKind::operation) return "operator";
  return place.kind == trace::FrameKind::user ? "user" : "library";
}

}  // namespace

std::uint32_t FrameTable::add(const stacks::Tree& tree, trace::StackId stack) {
  std::vector<std::uint32_t>& known = known_stacks_[&tree];
  known.resize(tree.size(), kRoot);
  trace::StackId from = stack;
  while (from != trace::kNoStack && known[from] == kRoot) from = tree[from].caller;
  for (const trace::StackId frame : tree.path(stack, from))
    known[frame] = add_callee(known[tree[frame].caller], *tree[frame].place);
  return known[stack];
}

bool FrameTable::contains(const stacks::Tree& tree, trace::StackId stack) const {
  const auto known = known_stacks_.find(&tree);
  return known != known_stacks_.end() && stack < known->second.size() &&
         known->second[stack] != kRoot;
}

std::uint32_t FrameTable::add_callee(std::uint32_t caller, const stacks::Place& place) {
  const auto [known, is_new] = known_places_.try_emplace(&place);
  if (is_new) known->second = place_index(place);
  return frame_index({caller, known->second});
}

std::uint32_t FrameTable::add_note(std::uint32_t caller, const std::string& text) {
  return frame_index({caller, place_index({trace::FrameKind::note, text})});
}

std::uint32_t FrameTable::place_index(stacks::Place place) {
  place.function = place.name();
  place.address = 0;
  const auto [entry, is_new] =
      place_indexes_.try_emplace(std::move(place), static_cast<std::uint32_t>(places_.size()));
  if (is_new) places_.push_back(&entry->first);
  return entry->second;
}

std::uint32_t FrameTable::frame_index(Frame frame) {
  const auto [entry, is_new] =
      frame_indexes_.try_emplace((std::uint64_t{frame.caller} << 32) | frame.place,
                                 static_cast<std::uint32_t>(frames_.size()));
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

void FrameTable::write(const Write& write) const {
  JsonWriter json(JsonWriter::Layout::compact, write);
  json.object([&] {
    json.key("places").objects(places_, [&](const stacks::Place* place) {
      json.member("kind", kind_word(*place));
      json.member("function", place->function);
      if (!place->file.empty()) json.member("file", place->file);
      if (place->line != 0) json.member("line", place->line);
      if (!place->source.empty() && !place->is_gpu_work) json.member("source", place->source);
      if (!place->library.empty()) json.member("library", place->library);
    });
    json.key("frame_places").array([&] {
      for (const Frame& frame : frames_) json.value(frame.place);
    });
    json.key("frame_callers").array([&] {
      for (const Frame& frame : frames_) json.value(frame.caller);
    });
  });
  json.finish();
}

}  // namespace gprof_lite::reporters::html
