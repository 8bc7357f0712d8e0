#include "injector/collectors/stacks/cpu_timer.h"

#include <sys/utsname.h>
#include <ucontext.h>

#include <cerrno>
#include <charconv>
#include <csignal>

#include "base/clock.h"

namespace gprof_lite::injector::stacks {

// Never freed, since a signal may still be on its way when its timer is deleted.
struct CpuTimer::Slot {
  std::atomic<std::uint32_t> owner{0};  // a thread, or 0 if the slot is free
  std::atomic<bool> is_full{false};
  std::atomic<std::uint64_t> missed{0};  // periods that ended while it was full
  Snapshot snapshot;
};

namespace {

constexpr int kSignal = SIGURG;

std::array<std::atomic<CpuTimer::Slot*>, 1024> slots{};
const Interpreter* sampled_python = nullptr;
Modules::Range interpreter_range;

// As pthread_getcpuclockid makes it.
clockid_t cpu_clock_of(std::uint32_t thread) { return static_cast<clockid_t>((~thread << 3) | 6); }

void copy_registers(const mcontext_t& from, trace::RawSample& sample) {
#ifdef __x86_64__
  constexpr int kInDwarfOrder[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15};
  for (std::size_t index = 0; index < std::size(kInDwarfOrder); ++index)
    sample.registers[index] = static_cast<std::uint64_t>(from.gregs[kInDwarfOrder[index]]);
  sample.stack_pointer = static_cast<std::uint64_t>(from.gregs[REG_RSP]);
  sample.program_counter = static_cast<std::uint64_t>(from.gregs[REG_RIP]);
#elif defined(__aarch64__)
  for (std::size_t index = 0; index < 31; ++index) sample.registers[index] = from.regs[index];
  sample.stack_pointer = from.sp;
  sample.program_counter = from.pc;
#endif
}

void take_snapshot(const ucontext_t& context, Snapshot& snapshot) {
  trace::RawSample& sample = snapshot.sample;
  sample.time = wall_clock();
  sample.text = {};
  copy_registers(context.uc_mcontext, sample);
  // The thread may have been in the middle of changing its frames.
  snapshot.python_depth = 0;
  const auto keep = [&snapshot](const PythonFrame& frame) {
    snapshot.python_frames[snapshot.python_depth++] = frame;
    return snapshot.python_depth < snapshot.python_frames.size();
  };
  if (const Address state = sampled_python->own_state();
      state != 0 && !sampled_python->walk<CheckedMemory>(state, keep)) {
    snapshot.python_depth = 0;
  }
  if (snapshot.python_depth > 0 && interpreter_range.contains(sample.program_counter)) {
    sample.program_counter = 0;
  } else {
    char* copy = snapshot.stack.data();
    sample.text = {copy, CheckedMemory::read_some(sample.stack_pointer, copy, kSampledStackBytes)};
  }
}

void on_timer(int /*signal*/, siginfo_t* info, void* context) {
  const auto index = static_cast<std::size_t>(info->si_value.sival_int);
  CpuTimer::Slot* slot =
      info->si_code == SI_TIMER && index < slots.size() ? slots[index].load() : nullptr;
  if (slot == nullptr) return;
  const int error = errno;
  const ThreadLog::Thread thread = ThreadLog::Thread::calling();
  if (slot->owner == thread.linux_id) {
    slot->missed += 1 + static_cast<std::uint64_t>(info->si_overrun);
    if (!slot->is_full) {
      slot->snapshot.thread = thread;
      take_snapshot(*static_cast<const ucontext_t*>(context), slot->snapshot);
      slot->is_full = true;
    }
  }
  errno = error;
}

// Before CONFIG_POSIX_CPU_TIMERS_TASK_WORK, the signal could arrive inside a system call.
bool delivers_in_user_code() {
#ifdef __x86_64__
  constexpr std::pair kOldest(5, 9);
#else
  constexpr std::pair kOldest(5, 16);
#endif
  utsname system{};
  uname(&system);
  std::pair version(0, 0);
  const char* end = std::end(system.release);
  std::from_chars(std::from_chars(system.release, end, version.first).ptr + 1, end, version.second);
  return version >= kOldest;
}

bool blocks_signal(std::uint32_t thread) {
  constexpr std::string_view kKey = "SigBlk:\t";
  const std::string status =
      read_own_proc_file("/proc/self/task/" + std::to_string(thread) + "/status");
  const std::size_t at = status.find(kKey);
  std::uint64_t mask = UINT64_MAX;
  if (at != std::string::npos)
    std::from_chars(&status[at + kKey.size()], status.data() + status.size(), mask, 16);
  return ((mask >> (kSignal - 1)) & 1U) != 0;
}

}  // namespace

std::optional<trace::Nanoseconds> cpu_time_of(std::uint32_t thread) {
  timespec time{};
  if (clock_gettime(cpu_clock_of(thread), &time) != 0) return std::nullopt;
  return nanoseconds_of(time);
}

std::string CpuTimer::install(const Interpreter& python, Modules::Range interpreter) {
  if (!delivers_in_user_code())
    return "this version of Linux could interrupt system calls to sample them";
  struct sigaction action{};
  sigaction(kSignal, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return "the program has its own action for SIGURG";
  sampled_python = &python;
  interpreter_range = interpreter;
  action.sa_sigaction = on_timer;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(kSignal, &action, nullptr);
  return {};
}

bool CpuTimer::is_installed() {
  struct sigaction action{};
  return sigaction(kSignal, nullptr, &action) == 0 && action.sa_sigaction == on_timer;
}

// These are system calls, since glibc before 2.34 has its functions in another library.
CpuTimer::CpuTimer(std::uint32_t thread, std::chrono::nanoseconds period) {
  std::size_t index = 0;
  while (index < slots.size() && slots[index] != nullptr && slots[index].load()->owner != 0)
    ++index;
  if (index == slots.size() || blocks_signal(thread)) return;
  if (slots[index] == nullptr) slots[index] = new Slot;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event.sigev_value.sival_int = static_cast<int>(index);
  event._sigev_un._tid = static_cast<pid_t>(thread);
  if (syscall(SYS_timer_create, cpu_clock_of(thread), &event, &timer_) != 0) return;
  slot_ = slots[index];
  slot_->snapshot.sample = {};
  slot_->missed = 0;
  slot_->is_full = false;
  slot_->owner = thread;
  const auto [seconds, rest] = std::ldiv(period.count(), 1'000'000'000);
  const itimerspec times{{seconds, rest}, {seconds, rest}};
  syscall(SYS_timer_settime, timer_, 0, &times, nullptr);
}

CpuTimer::~CpuTimer() {
  if (slot_ == nullptr) return;
  syscall(SYS_timer_delete, timer_);
  slot_->owner = 0;
}

Snapshot* CpuTimer::peek() {
  if (slot_ == nullptr || !slot_->is_full) return nullptr;
  slot_->snapshot.sample.weight = slot_->missed.exchange(0);
  return &slot_->snapshot;
}

void CpuTimer::release() { slot_->is_full = false; }

}  // namespace gprof_lite::injector::stacks
