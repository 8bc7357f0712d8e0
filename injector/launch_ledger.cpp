#include "injector/launch_ledger.h"

#include <utility>

namespace gprof_lite::injector {

void LaunchLedger::expect(trace::CorrelationId launch) {
  if (early_.erase(launch) > 0 || earlier_.erase(launch) > 0) return;
  if (awaited_.size() < kMaxAwaited) {
    if (!awaited_.insert(launch).second) saw_repeat_ = true;
  } else {
    ++only_counted_;
  }
}

void LaunchLedger::note_kernel(trace::CorrelationId launch, const trace::Span& time) {
  note_copy(time);
  // The kernels of a graph share an id.
  if (std::exchange(latest_kernel_, launch) == launch || awaited_.erase(launch) > 0) return;
  if (only_counted_ > 0) {
    --only_counted_;
    return;
  }
  if (early_.size() == kMaxEarly) earlier_ = std::exchange(early_, {});
  early_.insert(launch);
}

void LaunchLedger::note_copy(const trace::Span& time) {
  saw_any_ = true;
  if (!time.timed()) saw_untimed_ = true;
}

std::optional<trace::Problem> LaunchLedger::settle() {
  const std::uint64_t missing = awaited_.size() + std::exchange(only_counted_, 0);
  awaited_.clear();
  if (missing == 0) return std::nullopt;
  return trace::Problem{
      missing, "",
      saw_any_ ? trace::ProblemKind::kernels_missing : trace::ProblemKind::no_gpu_records};
}

}  // namespace gprof_lite::injector
