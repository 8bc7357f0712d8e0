#pragma once

#include "injector/collectors/context.h"

namespace gprof_lite::injector::memory {

// Passes blocks from the program's threads to the launcher.
class BlockLog {
 public:
  explicit BlockLog(CollectorContext& context) : context_(context) {
    context.decoder_for(ThreadLog::Kind::memory_block) = [&context](const ThreadLog::Record& record,
                                                                    EventQueue& events) {
      const auto block = record.as<trace::MemoryBlock>();
      context.send_stack(block.stack, events);
      events.add(block);
    };
  }

  // By default, at the present time.
  void add(trace::MemoryBlock block) const noexcept {
    if (block.time == 0) block.time = context_.cupti.now();
    context_.log.append(ThreadLog::Kind::memory_block, block);
  }

  // From inside a framework's allocator, which goes on after tracing has ended.
  void add_tensor(trace::MemoryBlock block) const noexcept {
    if (context_.sender.in_forked_child() || context_.exit_thread.has_finished()) return;
    block.memory = trace::MemoryKind::device;
    try {
      if (block.change != trace::BlockChange::freed) block.stack = context_.stack_of_tensor();
    } catch (const std::bad_alloc&) {
      context_.sender.count_failure();
    }
    add(block);
  }

  void report(trace::ProblemKind kind) const noexcept { context_.sender.report(kind, 1, ""); }
  // Only the first cause is reported.
  void report_limit(std::string_view cause) noexcept {
    if (!is_limited_.exchange(true))
      context_.sender.report(trace::ProblemKind::memory_limited, 1, cause);
  }

 private:
  CollectorContext& context_;
  std::atomic<bool> is_limited_{false};
};

}  // namespace gprof_lite::injector::memory
