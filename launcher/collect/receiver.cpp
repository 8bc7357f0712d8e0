#include "launcher/collect/receiver.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "analysis/warnings.h"

namespace gprof_lite::launcher {
namespace {

constexpr std::chrono::milliseconds kMaxPause{50};
// Processes that follow each other faster than they are read wait in their queues, so that few of
// them take the memory of a reader at once. One that goes on running waits only briefly.
constexpr std::size_t kMaxEndedReaders = 4;
constexpr std::chrono::milliseconds kMaxWaitWhileOpen{500};

// Handshakes may take an eighth of our descriptors, and profiles, at up to three each, most of the
// rest. A connection takes none.
std::size_t descriptor_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<rlim_t>(files.rlim_cur, INT_MAX);
}
std::size_t max_handshakes() { return std::max<std::size_t>(descriptor_limit() / 8, 1); }
std::size_t max_open_profiles() {
  constexpr std::size_t kOthers = 24;
  return (std::max(descriptor_limit() - max_handshakes(), kOthers + 3) - kOthers) / 3;
}

// The readers' stacks take 8 MB each, and may have a quarter of our address space.
std::size_t max_readers(bool write_profiles) {
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  const std::size_t threads = std::max<rlim_t>(space.rlim_cur / (rlim_t{32} << 20), 1);
  return write_profiles ? std::min(threads, max_open_profiles()) : threads;
}

}  // namespace

Receiver::Receiver(int listener, const ProcessStream::Setup& setup, ProfileFiles& files,
                   EndedProcesses& ended, OnRetire on_retire)
    : listener_(listener),
      files_(files),
      ended_(ended),
      on_retire_(std::move(on_retire)),
      setup_(on_main_thread(setup)) {}

ProcessStream::Setup Receiver::on_main_thread(const ProcessStream::Setup& setup) {
  const auto posted = [this](const auto& callback) {
    return [this, callback](const auto&... values) {
      mailbox_.post([callback, values...] { callback(values...); });
    };
  };
  ProcessStream::Setup changed = setup;
  changed.on_tracing = posted(setup.on_tracing);
  changed.on_window = posted(setup.on_window);
  changed.on_urgent_warning = posted(setup.on_urgent_warning);
  return changed;
}

void Receiver::run_until(Child& child, const std::function<bool()>& done,
                         Clock::time_point deadline) {
  while (!done() && Clock::now() < deadline) poll_once(child, deadline);
}

bool Receiver::none_is_open() const {
  return handshakes_.empty() && std::ranges::none_of(connections_, &Connection::is_open);
}

void Receiver::finish_all(Child& child, std::chrono::seconds timeout, FinishCause cause) {
  accept_all(child);
  for (Connection& connection : connections_) connection.ask_to_finish(cause);
  run_until(child, [this] { return none_is_open(); }, Clock::now() + timeout);
}

std::vector<std::string> Receiver::wait_for_descendants(Child& child, const std::string& socket) {
  const Clock::time_point deadline = Clock::now() + kDrainTime;
  for (std::chrono::milliseconds pause{1};; pause = std::min(2 * pause, kMaxPause)) {
    // In this order, so that a process that has just exited is among the connections.
    std::vector<LiveProcess> unconnected = descendants_.alive(socket);
    accept_all(child);
    std::erase_if(unconnected, [this](const LiveProcess& one) {
      return retired_peers_.contains(one.pid) ||
             std::ranges::any_of(connections_, [&one](const Connection& connection) {
               return connection.peer() == one.pid && !connection.may_have_been_replaced();
             });
    });
    if (!unconnected.empty() && Clock::now() < deadline) {
      run_until(child, [] { return false; }, std::min(deadline, Clock::now() + pause));
      continue;
    }
    // Even a late connection is read, so that the process has a name in the report.
    run_until(
        child, [this] { return none_is_open(); }, std::max(deadline, Clock::now() + kMaxPause));
    std::vector<std::string> names;
    names.reserve(unconnected.size());
    for (const LiveProcess& one : unconnected)
      names.push_back(fmt::format("{} ({})", one.name, one.pid));
    return names;
  }
}

void Receiver::close_all(const trace::RunEnd& run) {
  closed_ = true;
  for (; !handshakes_.empty(); handshakes_.pop_front())
    ended_.warn(analysis::warnings::bad_data("nothing"));
  for (Connection& connection : connections_) connection.close(run);
  mailbox_.wake();
}

std::uint64_t Receiver::unread() const {
  std::uint64_t bytes = 0;
  for (const Connection& connection : connections_) bytes += connection.unread();
  return bytes;
}

void Receiver::poll_once(Child& child, Clock::time_point deadline) {
  // What a process says in its queue wakes only its own thread.
  if (!connections_.empty() || accept_failed_)
    deadline = std::min(deadline, Clock::now() + kMaxPause);
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  const auto timeout_ms = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
  // Connections that we have no descriptor for wait in the listener's backlog.
  const bool accepts = !closed_ && !accept_failed_ && handshakes_.size() < max_handshakes();
  std::vector<pollfd> watched{{child.signal_descriptor(), POLLIN},
                              {mailbox_.descriptor(), POLLIN},
                              {accepts ? listener_ : -1, POLLIN}};
  for (const Handshake& handshake : handshakes_)
    watched.push_back({handshake.socket.get(), POLLIN});
  poll(watched.data(), watched.size(), timeout_ms);

  if (watched[0].revents != 0) child.handle_signals();
  mailbox_.run_all();
  retire_done();
  accept_all(child);
}

void Receiver::accept_all(const Child& child) {
  receive_queues(child);
  accept_failed_ = false;
  while (!closed_ && handshakes_.size() < max_handshakes()) {
    Descriptor socket(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    accept_failed_ = !socket && errno != EAGAIN;
    if (!socket) break;
    // The folder keeps other users out. This check holds even if its permissions were changed.
    if (const uid_t user = peer_of(socket.get()).uid; user != geteuid() && user != 0) continue;
    handshakes_.push_back({accepted_++, std::move(socket)});
    receive_queues(child);
  }
  start_waiting();
}

void Receiver::receive_queues(const Child& child) {
  std::erase_if(handshakes_, [&](const Handshake& handshake) {
    if (pollfd ready{handshake.socket.get(), POLLIN}; poll(&ready, 1, 0) <= 0) return false;
    const pid_t peer = peer_of(handshake.socket.get()).pid;
    try {
      connections_.emplace_back(handshake.number, peer, std::cmp_equal(peer, child.pid()),
                                trace::queue::Reader::receive(handshake.socket), setup_,
                                [this] { mailbox_.wake(); });
    } catch (const trace::WireError& error) {
      ended_.warn(analysis::warnings::bad_data(error.what()));
    } catch (const std::runtime_error& error) {
      ended_.warn(analysis::warnings::process_not_read(peer, error.what()));
    }
    return true;
  });
}

// The first process to be traced gets the profile's plain name, so none is retired while an earlier
// one may turn out to have been traced.
void Receiver::retire_done() {
  for (auto connection = connections_.begin(); connection != connections_.end();) {
    const bool is_done = connection->is_done();
    if (connection->unread() > 0 && !connection->is_traced()) return;
    connection->claim_name(files_);
    if (!is_done) {
      ++connection;
      continue;
    }
    mailbox_.run_all();
    if (!connection->may_have_been_replaced()) retired_peers_.insert(connection->peer());
    connection->inspect(on_retire_, {});
    connection->retire(files_, ended_);
    connection = connections_.erase(connection);
  }
}

void Receiver::start_waiting() {
  const std::size_t limit = max_readers(setup_.files != nullptr);
  std::size_t readers = 0;
  for (const Connection& connection : connections_)
    if (connection.is_started() && !connection.is_done()) ++readers;
  std::size_t ended_readers = 0;
  for (Connection& connection : connections_) {
    if (!connection.is_started()) {
      if (readers >= limit) return;
      const bool is_overdue = connection.is_open() && connection.age() >= kMaxWaitWhileOpen;
      if (ended_readers >= kMaxEndedReaders && !is_overdue) continue;
      if (!connection.start()) {
        if (closed_ && readers == 0) connection.read_here();
        return;
      }
      ++readers;
    }
    if (!connection.is_open()) ++ended_readers;
  }
}

}  // namespace gprof_lite::launcher
