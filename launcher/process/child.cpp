#include "launcher/process/child.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/io.h"
#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

constexpr int kPassedOn[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

// Returns only if it fails.
void become(const Launch& launch) {
  for (const auto& [name, value] : launch.variables) setenv(name.c_str(), value.c_str(), 1);
  if (launch.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  std::vector<std::string> words = launch.arguments;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // The path has a slash, so nothing is searched; but a script with no "#!" gets a shell.
  execvp(launch.path.c_str(), arguments.data());
}

}  // namespace

Child::Child(const Launch& launch) {
  sigemptyset(&handled_);
  sigaddset(&handled_, SIGCHLD);
  sigaddset(&handled_, launch.own_signal);
  for (const int signal : kPassedOn) sigaddset(&handled_, signal);
  sigprocmask(SIG_BLOCK, &handled_, &original_mask_);
  signals_ = Descriptor(signalfd(-1, &handled_, SFD_CLOEXEC | SFD_NONBLOCK));
  // Were it ignored, the exit status would be thrown away.
  const auto original_sigchld = std::signal(SIGCHLD, SIG_DFL);
  // It still arrives while it is blocked, and later it cannot cut the final report short.
  const auto original_own = std::signal(launch.own_signal, SIG_IGN);

  witness_ = std::make_unique<SignalWitness>();

  std::array<int, 2> ends{};
  if (!signals_ || pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("start the program");
  const Descriptor error_in(ends[0]);
  Descriptor error_out(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw system_failure("start the program");
  if (pid_ == 0) {
    std::signal(SIGCHLD, original_sigchld);
    std::signal(launch.own_signal, original_own);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    become(launch);
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(error_out.get(), &error, sizeof error);
    _exit(EXIT_FAILURE);
  }

  error_out.close();
  int error = 0;
  if (read(error_in.get(), &error, sizeof error) == sizeof error) {
    waitpid(pid_, nullptr, 0);
    throw Failure(Status::not_executable,
                  fmt::format("cannot run {}: {}.", launch.path,
                              error == ENOENT ? "its interpreter is missing. For a script, check "
                                                "the #! line and that its lines do not end in CRLF"
                                              : error_text(error)));
  }
}

Child::~Child() {
  // From here on a signal ends us as it would any program; those that came too late to be passed on
  // must not.
  handle_signals();
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

void Child::keep(int signal, std::function<void()> handler) {
  kept_[signal] = std::move(handler);
  sigaddset(&handled_, signal);
  sigprocmask(SIG_BLOCK, &handled_, nullptr);
  signalfd(signals_.get(), &handled_, 0);
}

void Child::send(int signal) const {
  if (!ending_) kill(pid_, signal);
}

void Child::handle_signals() {
  signalfd_siginfo signal{};
  while (read(signals_.get(), &signal, sizeof signal) == sizeof signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (const auto kept = kept_.find(number); kept != kept_.end()) {
      kept->second();
      continue;
    }
    if (ending_ || number == SIGCHLD) continue;
    const bool has_its_own = witness_->saw(number) && getpgid(pid_) == getpgrp();
    // What the program sends to its parent is not for itself.
    if (!has_its_own && signal.ssi_pid != pid()) send(number);
  }
  if (int status = 0; !ending_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    ending_ = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                  : Ending{.code = WEXITSTATUS(status)};
  }
}

}  // namespace gprof_lite::launcher
