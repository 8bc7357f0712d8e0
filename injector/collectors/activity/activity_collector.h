#pragma once

#include <atomic>
#include <memory>

#include "injector/collectors/activity/activity_decoder.h"
#include "injector/collectors/activity/activity_window.h"
#include "injector/collectors/activity/child_kernels.h"
#include "injector/collectors/activity/exit_checks.h"
#include "injector/collectors/activity/launch_matcher.h"
#include "injector/collectors/context.h"
#include "injector/collectors/flush_thread.h"

namespace gprof_lite::injector {

// Traces what happens on the GPU, through CUPTI's activity API: gives it buffers, flushes them from
// a thread of its own, and has the sender thread decode and recycle them. One for a process.
class ActivityCollector final : public Collector {
 public:
  // This and open_window() throw TracingError.
  explicit ActivityCollector(CollectorContext& context);

  void start() override;
  void open_window() override { window_.open(); }
  void close_window() noexcept override { window_.close(); }
  void stop() override { window_.stop(); }
  void on_driver_ready() override;
  void flush(const FlushRequest& request) override;

  // Whether every record so far has been posted to the sender thread.
  [[nodiscard]] bool has_delivered() const { return buffers_in_use_ == 0; }
  [[nodiscard]] Clock::duration lost_time() const { return window_.lost_time(); }

 private:
  static void CUPTIAPI request_buffer(std::uint8_t** buffer, std::size_t* size,
                                      std::size_t* max_records) noexcept;
  static void CUPTIAPI complete_buffer(CUcontext context, std::uint32_t stream,
                                       std::uint8_t* buffer, std::size_t size,
                                       std::size_t valid_bytes) noexcept;
  void subscribe();
  void set_size(CUpti_ActivityAttribute attribute, std::uint32_t megabytes) const;
  CUptiResult enable_unified_memory();
  void decode(std::uint8_t* buffer, std::size_t valid_bytes, EventQueue& events);
  void add_record(CUpti_Activity& record, EventQueue& events);
  void discard_overflow(std::uint8_t* buffer, std::size_t valid_bytes);
  void report_dropped(CUcontext context, std::uint32_t stream);
  void flush_buffers(const FlushRequest* request);

  CollectorContext& context_;
  const Cupti& cupti_ = context_.cupti;
  SenderThread& sender_ = context_.sender;
  ActivityWindow window_{context_, [this] { return has_delivered(); }};
  ActivityDecoder decoder_{context_.settings.details, graphs::GraphRecords(context_),
                           cupti_.version() >= kCuptiWithSyncIds};
  ChildKernels child_kernels_{context_};
  LaunchMatcher launches_{!context_.settings.in_bursts()};
  std::unique_ptr<ExitChecks> exit_checks_;
  BlockPool buffers_;
  std::atomic<int> buffers_in_use_{0};
  std::atomic<bool> driver_ready_{false};
  std::atomic<CUptiResult> unified_memory_{CUPTI_SUCCESS};
  FlushThread thread_;
};

}  // namespace gprof_lite::injector
