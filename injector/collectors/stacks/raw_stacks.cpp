#include "injector/collectors/stacks/raw_stacks.h"

#include <string>
#include <utility>

namespace gprof_lite::injector::stacks {

StackId RawStacks::define(Digest contents, SenderThread::Job send) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = ids_.find(contents.value()); known != ids_.end()) return known->second;
  if (ids_.size() == kMaxStacks) {
    if (std::exchange(is_full_, true)) return trace::kNoStack;
    report_limit("the process has more than " + std::to_string(kMaxStacks) +
                 " different ones, and the later ones have no site");
    return trace::kNoStack;
  }
  // If memory runs out, it must do so before the id is taken.
  if (unsent_.size() == unsent_.capacity()) unsent_.reserve((2 * unsent_.size()) + 1);
  const auto id = static_cast<StackId>(ids_.size() + 1);
  ids_.emplace(contents.value(), id);
  unsent_.push_back(std::move(send));
  return id;
}

void RawStacks::send_first(SenderThread::Job send) {
  const std::scoped_lock lock(mutex_);
  unsent_.push_back(std::move(send));
}

void RawStacks::send_all(EventQueue& events) {
  std::unique_lock lock(mutex_);
  const std::vector<SenderThread::Job> jobs = std::exchange(unsent_, {});
  sent_ = static_cast<StackId>(ids_.size());
  lock.unlock();
  for (const SenderThread::Job& job : jobs) job(events);
}

}  // namespace gprof_lite::injector::stacks
