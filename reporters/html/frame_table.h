// The call stacks of a page, which its flame graphs and its timeline share. Frames that read the
// same are one, whatever their addresses and processes, so the ranks of a job add few to the
// first's.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/stacks/tree.h"
#include "base/io.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::html {

// A stack is the index of its innermost frame. Trees and places must outlive the table.
class FrameTable {
 public:
  static constexpr std::uint32_t kRoot = 0;

  std::uint32_t add(const stacks::Tree& tree, trace::StackId stack);
  std::uint32_t add_callee(std::uint32_t caller, const stacks::Place& place);
  std::uint32_t add_note(std::uint32_t caller, const std::string& text);

  // Whether that stack, or one that goes through it, was added from that tree.
  [[nodiscard]] bool contains(const stacks::Tree& tree, trace::StackId stack) const;
  [[nodiscard]] std::size_t size() const { return frames_.size(); }
  // As the JSON that page/types.d.ts calls FrameData.
  void write(const Write& write) const;

 private:
  struct Frame {
    std::uint32_t caller;
    std::uint32_t place;
  };

  std::uint32_t place_index(stacks::Place place);
  std::uint32_t frame_index(Frame frame);

  std::map<stacks::Place, std::uint32_t> place_indexes_{{{}, 0}};
  std::vector<const stacks::Place*> places_{&place_indexes_.begin()->first};
  std::unordered_map<std::uint64_t, std::uint32_t> frame_indexes_;  // by caller and place
  std::vector<Frame> frames_{{kRoot, 0}};
  // Earlier results. Among a tree's, kRoot also stands for a stack that has not been added.
  std::unordered_map<const stacks::Place*, std::uint32_t> known_places_;
  std::unordered_map<const stacks::Tree*, std::vector<std::uint32_t>> known_stacks_;
};

}  // namespace gprof_lite::reporters::html
