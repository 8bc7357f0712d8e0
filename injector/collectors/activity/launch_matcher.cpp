#include "injector/collectors/activity/launch_matcher.h"

#include <utility>

namespace gprof_lite::injector {

void LaunchMatcher::expect(trace::CorrelationId launch) {
  if (early_.erase(launch) > 0 || earlier_.erase(launch) > 0) return;
  if (pending_.size() < kMaxPending) {
    if (!pending_.insert(launch).second) saw_repeat_ = true;
  } else {
    ++overflow_;
  }
}

void LaunchMatcher::add_kernel(trace::CorrelationId launch, const trace::Span& time) {
  add_copy(time);
  // The kernels of a graph share an id.
  if (std::exchange(latest_kernel_, launch) == launch || pending_.erase(launch) > 0) return;
  if (overflow_ > 0) {
    --overflow_;
    return;
  }
  if (early_.size() == max_early_) earlier_ = std::exchange(early_, {});
  early_.insert(launch);
}

void LaunchMatcher::add_copy(const trace::Span& time) {
  saw_any_ = true;
  if (!time.timed()) saw_untimed_ = true;
}

std::optional<trace::Problem> LaunchMatcher::take_missing() {
  const std::uint64_t missing = pending_.size() + std::exchange(overflow_, 0);
  pending_.clear();
  if (missing == 0) return std::nullopt;
  return trace::Problem{
      missing, "",
      saw_any_ ? trace::ProblemKind::kernels_missing : trace::ProblemKind::no_gpu_records};
}

}  // namespace gprof_lite::injector
