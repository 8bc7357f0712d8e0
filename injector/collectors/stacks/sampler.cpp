#include "injector/collectors/stacks/sampler.h"

#include <dirent.h>

#include <charconv>
#include <random>
#include <thread>
#include <utility>

#include "base/clock.h"

namespace gprof_lite::injector::stacks {
namespace {

// For a thread that blocked the signal, as each does for a moment as it starts.
constexpr unsigned kTicksBetweenRetries = 16;

// "running", or the system call and its arguments, then the stack pointer and the program counter.
std::string system_call_of(std::uint32_t thread) {
  return read_own_proc_file("/proc/self/task/" + std::to_string(thread) + "/syscall");
}

Address take_last_number(std::string_view& text) {
  const std::size_t at = text.rfind(" 0x");
  if (at == std::string_view::npos) return 0;
  Address number = 0;
  std::from_chars(text.data() + at + 3, text.data() + text.size(), number, 16);
  text = text.substr(0, at);
  return number;
}

std::vector<std::uint32_t> all_threads() {
  std::vector<std::uint32_t> ids;
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(opendir("/proc/self/task"), close);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const unsigned long id = std::strtoul(entry->d_name, nullptr, 10))
      ids.push_back(static_cast<std::uint32_t>(id));
  }
  return ids;
}

// So that the files that this thread opens take no number that the program expects to be free. It
// fails harmlessly before Linux 5.9.
void leave_descriptor_table() {
  constexpr long kCloseRange = 436;
  constexpr unsigned kUnshare = 2;
  syscall(kCloseRange, 0U, ~0U, kUnshare);
}

}  // namespace

void Sampler::start() {
  if (!CheckedMemory::is_allowed())
    return report("there are none, since this sandbox denies process_vm_readv");
  why_no_timers_ = system_call_of(stacks_.threads.own().identity.linux_id).empty()
                       ? "/proc does not show which threads are blocked"
                       : CpuTimer::install(stacks_.python, stacks_.interpreter);
  stacks_.threads.own().python_state = stacks_.python.own_state();
  start_background_thread("gprof-lite-cpu", [this] { run(); });
}

void Sampler::run() {
  leave_descriptor_table();
  // Even intervals could keep step with a loop of the program's.
  std::minstd_rand random(static_cast<std::uint32_t>(getpid()));
  std::uniform_int_distribution<std::int64_t> jitter(0, period_.count() / 2);
  for (auto next = Clock::now(); !stopped_;
       next = std::max(next + period_, Clock::now() - period_)) {
    std::this_thread::sleep_until(next + std::chrono::nanoseconds(jitter(random)));
    const std::scoped_lock lock(mutex_);
    tick();
  }
  const std::scoped_lock lock(mutex_);
  targets_.clear();
}

void Sampler::flush() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (auto& [id, target] : targets_) take_running(target);
}

void Sampler::tick() {
  for (auto& [id, target] : targets_) take_running(target);
  if (!active_) return targets_.clear();
  if (why_no_timers_.empty() && !CpuTimer::is_installed()) {
    why_no_timers_ = "the program has its own action for SIGURG";
    targets_.clear();
  }
  update_targets();
  for (auto& [id, target] : targets_) {
    const bool has_timer = target.timer && target.timer->is_running();
    if (!has_timer && why_no_timers_.empty() && target.ticks_to_retry-- == 0) {
      target.timer = std::make_unique<CpuTimer>(id, period_);
      // Soon at first, since a thread blocks all signals for a moment to start another.
      target.ticks_to_retry = target.retry_interval;
      target.retry_interval = std::min((2 * target.retry_interval) + 1, kTicksBetweenRetries);
    }
    if (target.state) take_blocked(target);
  }
}

void Sampler::update_targets() {
  std::map<std::uint32_t, Target> alive;
  const auto keep = [&](std::uint32_t id) -> Target& {
    if (auto known = targets_.extract(id)) alive.insert(std::move(known));
    return alive[id];
  };
  if (context_.settings.samples_all_threads) std::ranges::for_each(all_threads(), keep);
  stacks_.threads.for_each(
      [&](const auto& state) { keep(state->identity.linux_id).state = state; });
  targets_ = std::move(alive);
}

void Sampler::take_running(Target& target) {
  const Snapshot* snapshot = target.timer ? target.timer->peek() : nullptr;
  if (snapshot == nullptr) return;
  trace::RawSample sample = snapshot->sample;
  sample.weight = std::min<std::uint64_t>(
      sample.weight * static_cast<std::uint64_t>(period_.count()), UINT32_MAX);
  sample.python = python_.of_frames({snapshot->python_frames.data(), snapshot->python_depth}).stack;
  post(target.state ? target.state->identity : snapshot->thread, sample);
  target.cpu_time.reset();
  target.timer->release();
}

void Sampler::take_blocked(Target& target) {
  const ThreadLog::Thread& thread = target.state->identity;
  trace::RawSample sample{.time = wall_clock(),
                          .weight = static_cast<trace::Nanoseconds>(period_.count()),
                          .kind = trace::SampleKind::unchanged};
  const std::optional<trace::Nanoseconds> before = cpu_time_of(thread.linux_id);
  if (!before) return;
  if (std::exchange(target.cpu_time, std::nullopt) == before) {
    target.cpu_time = before;
    return post(thread, sample);
  }
  const std::string text = system_call_of(thread.linux_id);
  std::string_view numbers = text;
  const Address program_counter = take_last_number(numbers);
  sample.stack_pointer = take_last_number(numbers);
  const bool is_blocked = sample.stack_pointer != 0;
  if (!is_blocked && target.timer && target.timer->is_running()) return;
  if (!is_blocked && ++target.ticks_unsampled > kTicksBetweenRetries) {
    report("those of running threads lack native frames, since " +
           (why_no_timers_.empty() ? "a thread blocks SIGURG or cannot have a timer"
                                   : why_no_timers_));
  }

  sample.kind = trace::SampleKind::blocked;
  if (const Address state = target.state->python_state;
      stacks_.python.is_state_of(state, thread.handle)) {
    sample.python = python_.of_thread(state).stack;
  }
  if (is_blocked) {
    const std::size_t size =
        CheckedMemory::read_some(sample.stack_pointer, stack_.data(), stack_.size());
    if (cpu_time_of(thread.linux_id) != before) return;
    sample.text = {stack_.data(), size};
    sample.program_counter = program_counter;
    target.cpu_time = before;
  }
  post(thread, sample);
}

void Sampler::post(const ThreadLog::Thread& thread, trace::RawSample sample) {
  if (sample.kind != trace::SampleKind::unchanged && sample.program_counter == 0 &&
      sample.python == trace::kNoStack) {
    return;
  }
  if (sample.program_counter != 0) stacks_.modules.update();
  context_.sender.post(
      [this, thread, sample, stack = std::string(sample.text)](EventQueue& events) mutable {
        if (sample.time > context_.first_replay) return;
        stacks_.raw.send_all(events);
        sample.text = stack;
        sample.thread = context_.threads.id_of(thread, events);
        events.add(sample);
      });
}

void Sampler::report(const std::string& cause) {
  if (reported_.insert(cause).second)
    context_.sender.report(trace::ProblemKind::sampling_limited, 1, cause);
}

}  // namespace gprof_lite::injector::stacks
