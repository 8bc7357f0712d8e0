#include "launcher/continuous/metrics_server.h"

#include "launcher/failure.h"

#ifdef GPROF_LITE_HTTPLIB

#include <httplib.h>

#include <future>

#include "base/blocked_signals.h"
#include "reporters/prometheus/metrics.h"

namespace gprof_lite::launcher {
namespace {

// Further clients are turned away, so that they cannot take all our descriptors.
constexpr std::size_t kClientThreads = 8;
constexpr std::size_t kWaitingClients = 32;
constexpr std::chrono::seconds kClientTimeout{2};
constexpr std::chrono::milliseconds kTimeToStop{200};

// The library does not say why it could not bind.
void check_host(const ListenAddress& address) {
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), nullptr, nullptr, &found)) {
    throw Failure(Status::internal_error,
                  fmt::format("cannot listen on {}: {}.", address.text(), gai_strerror(error)));
  }
  freeaddrinfo(found);
}

}  // namespace

// The server's threads share it, since a slow client may keep them past our end.
struct MetricsServer::State {
  void answer(const httplib::Request& request, httplib::Response& response) {
    if (request.method != "GET" && request.method != "HEAD") {
      response.status = httplib::MethodNotAllowed_405;
      response.set_header("Allow", "GET, HEAD");
    } else if (request.path != "/metrics") {
      response.status = httplib::NotFound_404;
    } else if (const std::scoped_lock lock(mutex); text) {
      response.set_content(text(), reporters::prometheus::kContentType);
    } else {
      response.status = httplib::ServiceUnavailable_503;
    }
  }

  httplib::Server server;
  std::mutex mutex;  // for `text`
  std::function<std::string()> text;
  std::promise<void> stopping;
  std::future<void> stopped;  // valid once it has started
};

MetricsServer::MetricsServer(const ListenAddress& address, std::function<std::string()> text) {
  check_host(address);
  // A Server has SIGPIPE ignored, which the program would inherit.
  struct sigaction inherited{};
  sigaction(SIGPIPE, nullptr, &inherited);
  state_ = std::make_shared<State>();
  sigaction(SIGPIPE, &inherited, nullptr);

  state_->text = std::move(text);
  httplib::Server& server = state_->server;
  server.new_task_queue = [] {
    return new httplib::ThreadPool(kClientThreads, kClientThreads, kWaitingClients);
  };
  // Its default, SO_REUSEPORT, would let two jobs share a port unawares.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_read_timeout(kClientTimeout).set_write_timeout(kClientTimeout);
  server.set_keep_alive_timeout(kClientTimeout.count()).set_keep_alive_max_count(1);
  server.set_payload_max_length(0);
  server.set_pre_routing_handler([state = state_.get()](const auto& request, auto& response) {
    state->answer(request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  if (!server.bind_to_port(address.host, address.port)) {
    const int error = errno;
    throw system_failure("listen on " + address.text(), error);
  }
}

MetricsServer::~MetricsServer() {
  if (!state_->stopped.valid()) return;
  state_->server.stop();
  state_->stopped.wait_for(kTimeToStop);
  const std::scoped_lock lock(state_->mutex);
  state_->text = nullptr;
}

bool MetricsServer::start() try {
  const BlockedSignals inherited_by_the_thread;
  std::thread([state = state_] {
    state->server.listen_after_bind();
    state->stopping.set_value();
  }).detach();
  state_->stopped = state_->stopping.get_future();
  state_->server.wait_until_ready();
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace gprof_lite::launcher

#else

namespace gprof_lite::launcher {

MetricsServer::MetricsServer(const ListenAddress& address, std::function<std::string()> /*text*/) {
  throw bad_option(
      "cannot listen on {}: this gprof-lite was built without cpp-httplib. Give --prometheus a "
      "file, or build again after scripts/setup.",
      address.text());
}

MetricsServer::~MetricsServer() = default;

bool MetricsServer::start() { return state_ != nullptr; }

}  // namespace gprof_lite::launcher

#endif
