// A process's GPU work in the order of its starts, at 16 bytes an operation.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "analysis/name_table.h"
#include "analysis/steps/kinds.h"

namespace gprof_lite::analysis::steps {

using trace::Nanoseconds;

class Sequence final : public NameTable {
 public:
  // One kernel or kind of copy, on one GPU.
  struct Token {
    Operation operation;
    bool is_optimizer = false;
    bool is_autotuning = false;

    [[nodiscard]] bool is_kernel() const { return operation.kind() == Operation::Kind::kernel; }
    [[nodiscard]] bool is_copy(trace::CopyKind way) const {
      return operation == Operation::copy(way);
    }
  };
  struct Item {
    Nanoseconds start;
    Nanoseconds duration : 44;
    std::uint64_t token : 20;

    [[nodiscard]] Nanoseconds end() const { return start + duration; }
  };

  using NameTable::add;
  void add(const trace::DetailedKernel& kernel) override { add_work(kernel); }
  void add(const trace::Copy& copy) override { add_work(copy); }
  void add(const trace::Memset& memset) override { add_work(memset); }
  void add(const trace::Window& window) override {
    if (window.open != 0) windows.push_back(window.time);
  }

  std::deque<Item> items;
  std::vector<Token> tokens;
  std::vector<Nanoseconds> windows;  // when each opened
  Framework framework = Framework::none;

 private:
  static constexpr std::uint64_t kMaxToken = (1 << 20) - 1;
  static constexpr Nanoseconds kMaxDuration = (Nanoseconds{1} << 44) - 1;

  void add_work(const auto& work) {
    if (!work.time.timed()) return;
    const Operation operation = sample_of(work).operation;
    const auto [known, is_new] = ids_[work.queue.device].try_emplace(
        operation, std::min<std::uint64_t>(tokens.size(), kMaxToken));
    if (is_new && tokens.size() <= kMaxToken) add_token(operation);
    items.push_back({work.time.start, std::min(work.time.duration(), kMaxDuration) & kMaxDuration,
                     known->second & kMaxToken});
  }

  void add_token(Operation operation) {
    Token& token = tokens.emplace_back(Token{operation});
    if (!token.is_kernel()) return;
    const std::string& symbol = text(operation.symbol());
    token.is_optimizer = is_optimizer(symbol);
    token.is_autotuning = is_autotuning(symbol);
    framework = std::max(framework, framework_of(symbol));
  }

  std::map<std::uint32_t, std::unordered_map<Operation, std::uint64_t, Operation::Hash>> ids_;
};

}  // namespace gprof_lite::analysis::steps
