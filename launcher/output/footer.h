// Keeps some lines at the bottom of the terminal on stderr, which the program writes to as well.
//
//   ┌──────────────────┐
//   │ program's output │  the scroll region, which holds the cursor
//   ├──────────────────┤
//   │ our lines        │
//   └──────────────────┘
//
// Nothing on or above the cursor's line is ever erased. Each update is one write, which a terminal
// does not mix with the program's, and is made in the background, since a terminal can stall.
#pragma once

#include <cstddef>
#include <future>
#include <optional>
#include <string>
#include <vector>

namespace gprof_lite::launcher {

class Footer {
 public:
  struct Size {
    std::size_t rows;
    std::size_t columns;

    bool operator==(const Size&) const = default;
  };

  // Whether stderr is a terminal that can move its cursor.
  static bool is_possible();
  // Empty while another job is in the foreground.
  static std::optional<Size> screen();

  Footer() = default;
  Footer(const Footer&) = delete;
  Footer& operator=(const Footer&) = delete;
  ~Footer() { remove(); }

  // The lines are printable and narrower than the screen, and leave it two rows or more. Does
  // nothing while the previous update is still being written.
  void show(const std::vector<std::string>& lines, Size screen);

  // Terminals drop the scroll region when they are resized.
  void on_resize() { must_make_room_ = true; }

  // Erases the lines and resets the scroll region. Waits a second at most.
  void remove();

 private:
  std::optional<Size> shown_on_;
  std::size_t height_ = 0;
  bool must_make_room_ = false;
  std::shared_future<void> written_;
};

}  // namespace gprof_lite::launcher
