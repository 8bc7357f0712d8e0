#include "analysis/stacks/profile.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/advice/breakdown.h"
#include "base/text.h"

namespace gprof_lite::analysis::stacks {
namespace {

// Work can seem to start before its call, as the two are timed by different clocks.
constexpr std::size_t kMaxEarlyWork = 1 << 16;

// cudaFree waits for the GPU too.
bool always_waits(std::string_view function) {
  const advice::Activity activity = advice::activity_of(function);
  return activity == advice::Activity::waiting ||
         (activity == advice::Activity::freeing && function.find("Async") == function.npos);
}

class ProfileBuilder final : public advice::BreakdownBuilder {
 public:
  ProfileBuilder(const ProcessReport& process, Profile& profile, bool demangle)
      : BreakdownBuilder(process, kNoRules, profile.tree.get()),
        profile_(profile),
        demangle_(demangle) {}

  using BreakdownBuilder::add;
  void add(const trace::DetailedKernel& kernel) override { add_work(kernel); }
  void add(const trace::Copy& copy) override { add_work(copy); }
  void add(const trace::Memset& memset) override { add_work(memset); }

  void add(const trace::ApiCall& call) override {
    BreakdownBuilder::add(call);
    const auto* origin = call.stack != kNoStack ? origins().find(call.correlation) : nullptr;
    if (origin == nullptr) return;
    const auto [waits, is_new] = waits_.try_emplace(Operation::call(call.function));
    if (is_new) waits->second = always_waits(function_name(call.function));
    if (waits->second) profile_.by_stack[origin->stack].add({.wait_time = call.time.duration()});
    while (const auto early = early_.extract(call.correlation))
      std::visit([this](const auto& work) { charge(work); }, early.mapped());
  }

  void add(const trace::StackSample& sample) override {
    BreakdownBuilder::add(sample);
    const StackId stack = profile_.tree->find(sample.stack);
    profile_.samples[{sample.thread, stack}] += sample.weight;
    profile_.by_stack[stack].add({.sampled_time = sample.weight});
  }

  void finish_profile() {
    while (!early_.empty()) charge_oldest();
    for (const auto& [stack, time] : finish().idle_by_stack)
      profile_.by_stack[stack].add({.idle_time = time});
  }

 private:
  using Work = std::variant<trace::DetailedKernel, trace::Copy, trace::Memset>;
  static inline const advice::AdviceRules kNoRules;

  void add_work(const auto& work) {
    BreakdownBuilder::add(work);
    if (!work.time.timed()) return;
    if (origins().find(work.correlation) != nullptr) return charge(work);
    if (early_.size() == kMaxEarlyWork) charge_oldest();
    early_.emplace(work.correlation, work);
  }

  void charge_oldest() {
    std::visit([this](const auto& work) { charge(work); }, early_.extract(early_.begin()).mapped());
  }

  template <class Event>
  void charge(const Event& work) {
    const StackId call = origins().stack_of(work);
    const Operation operation = sample_of(work).operation;
    StackId& leaf = leaves_[{call, operation}];
    if (leaf == kNoStack) leaf = profile_.tree->child(call, place_of(operation));
    const trace::Nanoseconds time = work.time.duration();
    if constexpr (std::is_same_v<Event, trace::DetailedKernel>) {
      const bool is_backward = (*profile_.tree)[call].pass != FrameKind::library;
      profile_.by_stack[leaf].add({time, is_backward ? time : 0, 1});
    } else {
      profile_.by_stack[leaf].add({.copy_time = time});
    }
    // A copy's call has waited if it was still running when its copy began.
    if constexpr (std::is_same_v<Event, trace::Copy>) {
      const auto* origin = origins().find(work.correlation);
      if (origin != nullptr && work.graph == 0 && origin->time.end > work.time.start &&
          std::exchange(waited_[origin->thread], work.correlation) != work.correlation) {
        profile_.by_stack[call].add({.wait_time = origin->time.duration()});
      }
    }
  }

  [[nodiscard]] Place place_of(Operation work) const {
    Place place{.kind = FrameKind::note, .function = std::string(kMemsetName), .is_gpu_work = true};
    if (work.kind() == Operation::Kind::copy) place.function = copy_name(work.copy_kind());
    if (work.kind() == Operation::Kind::kernel) {
      place.source = text(work.symbol());
      place.function = kernel_name(place.source, demangle_);
    }
    return place;
  }

  Profile& profile_;
  bool demangle_;
  std::map<std::pair<StackId, Operation>, StackId> leaves_;
  std::unordered_map<Operation, bool, Operation::Hash> waits_;
  std::unordered_map<std::uint32_t, trace::CorrelationId> waited_;  // each thread's last such call
  std::multimap<trace::CorrelationId, Work> early_;
};

}  // namespace

void Totals::add(const Totals& more) {
  for (const auto field :
       {&Totals::kernel_time, &Totals::backward_time, &Totals::kernels, &Totals::copy_time,
        &Totals::wait_time, &Totals::idle_time, &Totals::sampled_time}) {
    this->*field = saturating_add(this->*field, more.*field);
  }
}

std::shared_ptr<const Profile> profile_stacks(const ProcessReport& process, bool demangle) {
  auto profile = std::make_shared<Profile>();
  ProfileBuilder builder(process, *profile, demangle);
  process.events->replay(builder);
  builder.finish_profile();
  return profile;
}

}  // namespace gprof_lite::analysis::stacks
