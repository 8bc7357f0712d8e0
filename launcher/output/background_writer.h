#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <string_view>
#include <utility>

#include "base/io.h"

namespace gprof_lite::launcher {

// Writes one batch of a long report on another thread while the next is being formatted. A short
// report is written at the end, with no thread.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(Write write) : write_(std::move(write)) {}

  void add(std::string_view piece) {
    filling_ += piece;
    if (filling_.size() < kBatchBytes) return;
    wait();
    writing_.swap(filling_);
    filling_.clear();
    // If no thread can be created, this runs in wait().
    written_ = std::async(std::function<void()>([this] { write_(writing_); }));
  }

  void finish() {
    wait();
    write_(filling_);
  }

 private:
  static constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

  void wait() {
    if (written_.valid()) written_.get();
  }

  Write write_;
  std::string filling_;
  std::string writing_;
  std::future<void> written_;  // last, so that it is waited for before the others are destroyed
};

}  // namespace gprof_lite::launcher
