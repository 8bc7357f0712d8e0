// A collector is one source of events. The session drives them through a CollectorList and knows
// none by name; factory.cpp builds the list. A collector's constructor sets CUPTI up for it, and
// subscribes to the callbacks that it needs (context.h).
#pragma once

#include <ranges>
#include <vector>

#include "injector/cupti.h"
#include "injector/transport/sender_thread.h"

namespace gprof_lite::injector {

struct FlushRequest {
  Clock::time_point gpu_deadline;  // work that is still running then is reported without times
  Clock::time_point deadline;      // for CUPTI's answer
  bool last;                       // nothing is traced afterwards
};

// Never destroyed, because CUPTI calls back after static destructors have run.
class Collector {
 public:
  virtual ~Collector() = default;

  // Starts its threads. Unless tracing begins later, the first capture window is already open.
  virtual void start() {}
  // Work that begins between these two is traced. close_window() also follows a failed start-up.
  virtual void open_window() {}
  virtual void close_window() noexcept {}
  // cuInit has finished.
  virtual void on_driver_ready() {}
  // Only for CollectorContext::api_subscriber: each runtime or driver callback.
  virtual void on_api_call(trace::ApiFunction /*function*/, const CUpti_CallbackData& /*data*/) {}
  // On the sender thread, every few milliseconds. It must not wait for CUPTI or the GPU.
  virtual void poll(EventQueue& /*events*/) {}
  // On the exit thread: posts all that it holds to the sender thread.
  virtual void flush(const FlushRequest& /*request*/) {}
  // On the exit thread after the last flush, if the process keeps running.
  virtual void stop() {}
};

// Closes windows and flushes from the last collector to the first, and does the rest from the first
// to the last. So each collector is active for as long as those after it are.
class CollectorList {
 public:
  void add(Collector* collector) { collectors_.push_back(collector); }

  void start() const { forwards(&Collector::start); }
  void open_window() const { forwards(&Collector::open_window); }
  void close_window() const noexcept { backwards(&Collector::close_window); }
  void on_driver_ready() const { forwards(&Collector::on_driver_ready); }
  void poll(EventQueue& events) const { forwards(&Collector::poll, events); }
  void flush(const FlushRequest& request) const { backwards(&Collector::flush, request); }
  void stop() const { forwards(&Collector::stop); }

 private:
  void forwards(auto hook, auto&... arguments) const {
    for (Collector* each : collectors_) (each->*hook)(arguments...);
  }
  void backwards(auto hook, auto&... arguments) const {
    for (Collector* each : std::views::reverse(collectors_)) (each->*hook)(arguments...);
  }

  std::vector<Collector*> collectors_;
};

}  // namespace gprof_lite::injector
