// The ways in which a process ends, and the handlers that it may have for them.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "steps.h"

namespace steps {
namespace {

constexpr int kStatus = 7;
constexpr const char* kScript = "exit 7";

void crash() {
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<volatile char*>(page) = 1;
}

// NOLINTNEXTLINE(misc-no-recursion): it is meant to run out of stack
char recurse(const volatile char* outer, std::uint64_t left) {
  std::array<volatile char, 512> frame{};
  frame[0] = *outer;
  return left == 0 ? frame[0] : static_cast<char>(recurse(frame.data(), left - 1) + frame[1]);
}

char* const* shell_words() {
  static std::array<const char*, 4> words{"sh", "-c", kScript, nullptr};
  return const_cast<char* const*>(words.data());
}

// end-by HOW: with the status 7, or by the signal that goes with it
void end(Words& words) {
  const std::map<std::string, void (*)()> ways = {
      {"exit", [] { std::exit(kStatus); }},
      {"_exit", [] { _exit(kStatus); }},
      {"_Exit", [] { std::_Exit(kStatus); }},
      {"quick_exit", [] { std::quick_exit(kStatus); }},
      {"system-call", [] { syscall(SYS_exit_group, kStatus); }},
      {"sigsuspend",
       [] {
         sigset_t signals;
         sigemptyset(&signals);
         sigaddset(&signals, SIGTERM);
         pthread_sigmask(SIG_BLOCK, &signals, nullptr);
         std::raise(SIGTERM);
         sigemptyset(&signals);
         sigsuspend(&signals);
       }},
      {"abort", [] { std::abort(); }},
      {"terminate", [] { std::terminate(); }},
      {"crash", crash},
      {"stack-overflow", [] { recurse("", UINT64_MAX); }},
      {"execl", [] { execl("/bin/sh", "sh", "-c", kScript, nullptr); }},
      {"execlp", [] { execlp("sh", "sh", "-c", kScript, nullptr); }},
      {"execle",
       [] {
         const std::array<const char*, 2> variables{"STATUS=7", nullptr};
         execle("/bin/sh", "sh", "-c", "exit $STATUS", nullptr, variables.data());
       }},
      {"execv", [] { execv("/bin/sh", shell_words()); }},
      {"execve", [] { execve("/bin/sh", shell_words(), environ); }},
      {"execvp", [] { execvp("sh", shell_words()); }},
      {"execvpe", [] { execvpe("sh", shell_words(), environ); }},
      {"fexecve", [] { fexecve(open("/bin/sh", O_RDONLY), shell_words(), environ); }},
  };
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  ways.at(rest(words))();
  throw std::runtime_error("the process did not end");
}

// exec STEP...: this program again
void exec_self(Words& words) {
  const std::string step = rest(words);
  execl("/proc/self/exe", "again", "init", step.c_str(), nullptr);
}

void failing_exec(Words& /*words*/) {
  if (execv("/", shell_words()) != -1 || errno != EACCES) {
    throw std::runtime_error("exec did not fail as it should");
  }
}

void say_handled(int /*signal*/) {
  constexpr std::string_view kText = "handled\n";
  if (write(STDOUT_FILENO, kText.data(), kText.size()) < 0) _exit(1);
}

sigjmp_buf recovery;
struct sigaction earlier_action{};

// handle SIGNAL HOW: with a handler that prints "handled" and then does as it says
void handle(Words& words) {
  struct Way {
    void (*handler)(int);
    unsigned flags;
  };
  const std::map<std::string, Way> ways = {
      {"return", {say_handled, 0}},
      {"once", {say_handled, SA_RESETHAND}},
      {"ignore", {SIG_IGN, 0}},
      {"_exit",
       {[](int signal) {
          say_handled(signal);
          _exit(kStatus);
        },
        0}},
      {"default",
       {[](int signal) {
          say_handled(signal);
          std::signal(signal, SIG_DFL);
          std::raise(signal);
        },
        0}},
      {"restore",
       {[](int signal) {
          say_handled(signal);
          sigaction(signal, &earlier_action, nullptr);
          std::raise(signal);
        },
        SA_NODEFER}},
      {"jump",
       {[](int signal) {
          say_handled(signal);
          siglongjmp(recovery, 1);
        },
        0}},
  };
  const auto signal = next<int>(words);
  const Way& way = ways.at(rest(words));
  struct sigaction action{};
  action.sa_handler = way.handler;
  action.sa_flags = static_cast<int>(way.flags);
  sigaction(signal, &action, &earlier_action);
}

// chain SIGNAL: with a handler that calls the previous one, which it finds bypassing any preload
void chain(Words& words) {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    say_handled(signal);
    if (earlier_action.sa_handler != SIG_DFL) earlier_action.sa_handler(signal);
  };
  void* original = dlsym(dlopen("libc.so.6", RTLD_LAZY), "sigaction");
  reinterpret_cast<decltype(&sigaction)>(original)(next<int>(words), &action, &earlier_action);
}

void survive_crash(Words& /*words*/) {
  if (sigsetjmp(recovery, 1) == 0) crash();
}

// action SIGNAL: prints what the program is told is set for it
void action(Words& words) {
  struct sigaction found{};
  sigaction(next<int>(words), nullptr, &found);
  const std::map<void (*)(int), const char*> names = {
      {SIG_DFL, "default"}, {SIG_IGN, "ignored"}, {say_handled, "own"}};
  std::cout << (names.contains(found.sa_handler) ? names.at(found.sa_handler) : "other")
            << ((found.sa_flags & SA_SIGINFO) != 0 ? " with details\n" : "\n") << std::flush;
}

}  // namespace

Steps ending_steps() {
  return {{"end-by", end},
          {"exec", exec_self},
          {"failing-exec", failing_exec},
          {"succeed", [](Words&) { _exit(0); }},
          {"handle", handle},
          {"survive-crash", survive_crash},
          {"action", action},
          {"chain", chain}};
}

}  // namespace steps
