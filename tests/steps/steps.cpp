#include "steps.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>
#include <vector>

namespace steps {
namespace {

// STEP;STEP...
void run_steps(const std::string& list) {
  Words words(list);
  for (std::string step; std::getline(words, step, ';');) run_step(step);
}

// threads COUNT STEP
void threads(Words& words) {
  std::vector<std::jthread> workers(next(words));
  const std::string step = rest(words);
  for (std::jthread& worker : workers) worker = std::jthread(run_step, step);
}

// named NAME STEP: on a new thread of that name
void named(Words& words) {
  const auto name = next<std::string>(words);
  const std::jthread thread([&] {
    pthread_setname_np(pthread_self(), name.c_str());
    run_step(rest(words));
  });
}

// repeat COUNT STEP
void repeat(Words& words) {
  std::uint64_t left = next(words);
  for (const std::string step = rest(words); left > 0; --left) run_step(step);
}

// Each bit of `path` chooses one of two calls. What follows them keeps them apart.
[[gnu::noinline]] void descend(std::uint64_t path, std::uint64_t depth, const std::string& step) {
  if (depth == 0) return run_step(step);
  if (path % 2 == 0) {  // NOLINT(bugprone-branch-clone)
    descend(path / 2, depth - 1, step);
    asm volatile("nop");
  } else {
    descend(path / 2, depth - 1, step);
    asm volatile("nop; nop");
  }
}

// from-stacks COUNT STEP: once from each of that many call stacks
void from_stacks(Words& words) {
  const std::uint64_t count = next(words);
  const std::string step = rest(words);
  for (std::uint64_t path = 0; path < count; ++path)
    descend(path, static_cast<std::uint64_t>(std::bit_width(count)), step);
}

// deep FRAMES STEP
void deep(Words& words) {
  const std::uint64_t depth = next(words);
  descend(0, depth, rest(words));
}

// fork STEP;STEP...: waits for a child that does the steps and exits normally
void fork_step(Words& words) {
  const pid_t child = fork();
  if (child == 0) {
    run_steps(rest(words));
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("the forked child failed");
}

// at-exit STEP
void at_exit(Words& words) {
  static auto* const step = new std::string(rest(words));
  std::atexit([] { run_step(*step); });
  std::at_quick_exit([] { run_step(*step); });
}

// peak-memory: prints the peak resident kilobytes of this process and of its parent
void peak_memory(Words& /*words*/) {
  for (const pid_t process : {getpid(), getppid()}) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    status >> word;
    std::cout << word << ' ';
  }
  std::cout << '\n' << std::flush;
}

// close-descriptors [FUNCTION]: all of them, with close, or with close_range or closefrom if the C
// library has that
void close_descriptors(Words& words) {
  const std::string name = rest(words);
  void* function = name.empty() ? nullptr : dlsym(RTLD_DEFAULT, name.c_str());
  if (function != nullptr && name == "closefrom") reinterpret_cast<void (*)(int)>(function)(0);
  if (function != nullptr && name == "close_range")
    reinterpret_cast<int (*)(unsigned, unsigned, int)>(function)(0, ~0U, 0);
  for (int fd = 0; fd < 4096; ++fd) close(fd);
}

void lock_memory(Words& /*words*/) {
  if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) throw std::runtime_error("mlockall failed");
}

Steps all_steps() {
  Steps steps = {
      {"threads", threads},
      {"background", [](Words& words) { std::thread(run_steps, rest(words)).detach(); }},
      {"named", named},
      {"each", [](Words& words) { run_steps(rest(words)); }},
      {"repeat", repeat},
      {"from-stacks", from_stacks},
      {"deep", deep},
      {"pid", [](Words&) { std::cout << getpid() << '\n'
                                     << std::flush; }},
      {"fork", fork_step},
      {"at-exit", at_exit},
      {"peak-memory", peak_memory},
      {"close-descriptors", close_descriptors},
      {"lock-memory", lock_memory},
      {"sleep",
       [](Words& words) { std::this_thread::sleep_for(std::chrono::milliseconds(next(words))); }},
      {"print", [](Words& words) { std::cout << rest(words) + '\n'
                                             << std::flush; }},
      {"read", [](Words&) { std::cin.ignore(1024, '\n'); }},
      {"exit", [](Words& words) { std::exit(next<int>(words)); }},
      {"raise", [](Words& words) { std::raise(next<int>(words)); }},
  };
  steps.merge(ending_steps());
  steps.merge(rival_steps());
  steps.merge(cuda_steps());
  return steps;
}

}  // namespace

void run_step(const std::string& step) {
  // Never destroyed, for the steps that run during and after the exit handlers.
  static const auto* const steps = new Steps(all_steps());
  Words words(step);
  const auto found = steps->find(next<std::string>(words));
  if (found == steps->end()) throw std::invalid_argument("unknown step: " + step);
  found->second(words);
}

}  // namespace steps

int try_step(const char* step) noexcept try {
  steps::run_step(step);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "step failed: " << error.what() << '\n';
  return 2;
}
