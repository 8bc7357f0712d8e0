#include "launcher/collector.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <type_traits>

#include "launcher/window_filter.h"
#include "reporters/warnings.h"
#include "trace/wire.h"

namespace gprof_lite::launcher {

namespace warnings = reporters::warnings;

// One process's stream, from bytes to statistics.
class Collector::Connection {
 public:
  Connection(trace::Descriptor socket, const OnTracing& on_tracing)
      : socket_(std::move(socket)),
        on_tracing_(on_tracing),
        windows_([this](const trace::UnifiedMemory& event) { statistics_.add(event); }) {}

  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }

  void read_some(std::span<std::byte> buffer) {
    const ssize_t size = read(socket_.get(), buffer.data(), buffer.size());
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    try {
      if (size > 0) decoder_.feed(buffer.first(static_cast<std::size_t>(size)), *this);
    } catch (const trace::WireError& error) {
      bad_data_ = warnings::bad_data(error.what());
    }
    if (size <= 0 || bad_data_ || statistics_.ended()) socket_.close();
  }

  template <class Event>
  void add(const Event& event) {
    if constexpr (std::is_same_v<Event, trace::UnifiedMemory>) {
      windows_.add(event);
    } else {
      statistics_.add(event);
    }
    if constexpr (requires { event.queue; }) windows_.note_gpu_work(event.time);
    if constexpr (std::is_same_v<Event, trace::Window>) windows_.add(event);
    if constexpr (std::is_same_v<Event, trace::DriverReady>) on_tracing_(statistics_);
  }

  void add_to(reporters::RunReport& run) const {
    if (!statistics_.started()) {
      if (bad_data_) run.warnings.push_back(*bad_data_);
      return;
    }
    reporters::ProcessReport& process = run.processes.emplace_back(statistics_.report());
    if (windows_.may_have_lost_events()) process.warnings.push_back(warnings::window_overrun());
    if (bad_data_) {
      process.warnings.push_back(*bad_data_);
    } else if (!statistics_.ended()) {
      process.warnings.push_back(is_open() ? warnings::still_running() : warnings::cut_off());
    }
  }

 private:
  trace::Descriptor socket_;
  const OnTracing& on_tracing_;
  trace::Decoder decoder_;
  WindowFilter windows_;
  reporters::ProcessStatistics statistics_;
  std::optional<reporters::Warning> bad_data_;
};

Collector::Collector(int listener, OnTracing on_tracing)
    : listener_(listener), on_tracing_(std::move(on_tracing)), buffer_(std::size_t{256} << 10) {}

Collector::~Collector() = default;

void Collector::run(Child& child) {
  using Clock = std::chrono::steady_clock;
  while (!child.ending()) serve(child, -1);
  const Clock::time_point deadline = Clock::now() + kGrace;
  for (accept_all(); !open_.empty(); accept_all()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) break;
    serve(child, static_cast<int>(left.count()));
  }
}

void Collector::serve(Child& child, int timeout_ms) {
  std::vector<pollfd> watched;
  watched.reserve(open_.size() + 2);
  for (const Connection* connection : open_) watched.push_back({connection->socket(), POLLIN});
  watched.push_back({child.signal_descriptor(), POLLIN});
  // Connections that we have no descriptor for wait in the listener's queue until another closes.
  watched.push_back({out_of_descriptors_ ? -1 : listener_, POLLIN});
  if (poll(watched.data(), watched.size(), timeout_ms) <= 0) return;

  const std::size_t connections = open_.size();
  for (std::size_t index = 0; index < connections; ++index) {
    if (watched[index].revents != 0) open_[index]->read_some(buffer_);
  }
  const bool any_closed = std::erase_if(open_, std::not_fn(&Connection::is_open)) > 0;
  if (watched[connections].revents != 0) child.handle_signals();
  if (watched[connections + 1].revents != 0 || any_closed) accept_all();
}

void Collector::accept_all() {
  for (;;) {
    trace::Descriptor socket(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) break;
    connections_.push_back(std::make_unique<Connection>(std::move(socket), on_tracing_));
    open_.push_back(connections_.back().get());
  }
  out_of_descriptors_ = errno == EMFILE || errno == ENFILE;
}

void Collector::add_to(reporters::RunReport& run) const {
  for (const std::unique_ptr<Connection>& connection : connections_) connection->add_to(run);
}

}  // namespace gprof_lite::launcher
