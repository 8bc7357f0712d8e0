// CUPTI's PM sampling, which reads a few hardware counters at a fixed interval.
#include "injector/collectors/counters/profiler.h"
#include "injector/collectors/sampling/sampler.h"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>

#include <utility>

namespace gprof_lite::injector::sampling {
namespace {

using trace::UtilizationSample;

// In the order of UtilizationSample::Unit.
constexpr std::array<const char*, UtilizationSample::kUnits> kUnitCounters = {
    "dram__bytes.sum",
    "sm__cycles_active.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
    "sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed",
    "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed",
    "lts__t_sectors.avg.pct_of_peak_sustained_elapsed"};

constexpr std::size_t kPmBufferBytes = std::size_t{64} << 20;
// CUPTI silently drops the samples that do not fit in one decoding. The report shows the gap.
constexpr std::uint32_t kSamplesAtOnce = 5 * kSamplesPerDrain;

// NOLINTBEGIN(bugprone-sizeof-expression): the last field is often a pointer
class PmSampler final : public GpuSampler {
 public:
  PmSampler(CollectorContext& context, std::uint32_t device)
      : cupti_(context.cupti),
        sender_(context.sender),
        device_(device),
        architecture_(architecture_of(device)),
        interval_(std::uint64_t{context.settings.utilization_interval_us} * 1000) {
    choose_counters();
    enable();
  }

  void start() override {
    CUpti_PmSampling_Start_Params begin{.pPmSamplingObject = object_.get()};
    GPROF_LITE_CALL(cuptiPmSamplingStart, begin, pPmSamplingObject);
    is_first_ = true;
  }

  void stop() override {
    halt();
    if (!decode()) enable();
  }

  void drain(bool /*sends_all*/) override {
    if (decode()) return;
    halt();
    enable();
    start();
  }

 private:
  // As many as one pass holds.
  void choose_counters() {
    const counters::Chip chip(cupti_, device_);
    std::vector<std::string> names;
    for (std::size_t unit = 0; unit < kUnitCounters.size(); ++unit) {
      names.emplace_back(kUnitCounters[unit]);
      if (std::optional schedule = chip.schedule(names); schedule && schedule->passes == 1) {
        schedule_ = std::move(*schedule);
        names_.push_back(kUnitCounters[unit]);
        known_ |= 1U << unit;
      } else {
        names.pop_back();
      }
    }
    if (names.empty()) throw counters::CounterError("this GPU has none of its counters");
  }

  void enable() {
    object_.reset();
    CUpti_PmSampling_Enable_Params enable{.deviceIndex = device_};
    GPROF_LITE_CALL(cuptiPmSamplingEnable, enable, pPmSamplingObject);
    object_ = {enable.pPmSamplingObject, [this](CUpti_PmSampling_Object* object) {
                 CUpti_PmSampling_Disable_Params disable{.pPmSamplingObject = object};
                 GPROF_LITE_TRY(cuptiPmSamplingDisable, disable, pPmSamplingObject);
               }};
    // Turing and GA100 have no timer, and count the cycles of a clock of about 1.5 GHz.
    const bool has_timer = architecture_ > 80;
    CUpti_PmSampling_SetConfig_Params config{
        .pPmSamplingObject = object_.get(),
        .configSize = schedule_.image.size(),
        .pConfig = schedule_.image.data(),
        .hardwareBufferSize = kPmBufferBytes,
        .samplingInterval = has_timer ? interval_ : interval_ * 3 / 2,
        .triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                 : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL};
    GPROF_LITE_CALL(cuptiPmSamplingSetConfig, config, triggerMode);
    CUpti_PmSampling_GetCounterDataSize_Params size{.pPmSamplingObject = object_.get(),
                                                    .pMetricNames = names_.data(),
                                                    .numMetrics = names_.size(),
                                                    .maxSamples = kSamplesAtOnce};
    GPROF_LITE_CALL(cuptiPmSamplingGetCounterDataSize, size, counterDataSize);
    data_.resize(size.counterDataSize);
  }

  void halt() {
    CUpti_PmSampling_Stop_Params end{.pPmSamplingObject = object_.get()};
    GPROF_LITE_CALL(cuptiPmSamplingStop, end, pPmSamplingObject);
  }

  // False if the GPU's buffer has overflowed. It then gives no more until it is enabled anew.
  bool decode() {
    CUpti_PmSampling_CounterDataImage_Initialize_Params clear{.pPmSamplingObject = object_.get(),
                                                              .counterDataSize = data_.size(),
                                                              .pCounterData = data_.data()};
    GPROF_LITE_CALL(cuptiPmSamplingCounterDataImageInitialize, clear, pCounterData);
    CUpti_PmSampling_DecodeData_Params decoded{.pPmSamplingObject = object_.get(),
                                               .pCounterDataImage = data_.data(),
                                               .counterDataImageSize = data_.size()};
    const CUptiResult result = GPROF_LITE_TRY(cuptiPmSamplingDecodeData, decoded, overflow);
    if (result == CUPTI_ERROR_OUT_OF_MEMORY || decoded.overflow != 0) {
      sender_.report(trace::ProblemKind::gpu_samples_lost, 1,
                     "they came faster than CUPTI could decode them. Leave gprof-lite a core, or "
                     "lengthen --continuous-sampling-interval");
      return false;
    }
    counters::require(cupti_, "cuptiPmSamplingDecodeData", result);
    CUpti_PmSampling_GetCounterDataInfo_Params info{.pCounterDataImage = data_.data(),
                                                    .counterDataImageSize = data_.size()};
    GPROF_LITE_CALL(cuptiPmSamplingGetCounterDataInfo, info, numCompletedSamples);
    std::vector<UtilizationSample> samples;
    for (std::size_t index = 0; index < info.numCompletedSamples; ++index) {
      // The first has no true start.
      if (!std::exchange(is_first_, false)) samples.push_back(evaluate(index));
    }
    sender_.post([samples = std::move(samples)](EventQueue& events) {
      for (const UtilizationSample& sample : samples) events.add(sample);
    });
    return true;
  }

  UtilizationSample evaluate(std::size_t index) {
    CUpti_PmSampling_CounterData_GetSampleInfo_Params info{.pPmSamplingObject = object_.get(),
                                                           .pCounterDataImage = data_.data(),
                                                           .counterDataImageSize = data_.size(),
                                                           .sampleIndex = index};
    GPROF_LITE_CALL(cuptiPmSamplingCounterDataGetSampleInfo, info, endTimestamp);
    std::array<double, UtilizationSample::kUnits> values{};
    CUpti_Profiler_Host_EvaluateToGpuValues_Params evaluated{.pHostObject = schedule_.host.get(),
                                                             .pCounterDataImage = data_.data(),
                                                             .counterDataImageSize = data_.size(),
                                                             .rangeIndex = index,
                                                             .ppMetricNames = names_.data(),
                                                             .numMetrics = names_.size(),
                                                             .pMetricValues = values.data()};
    GPROF_LITE_CALL(cuptiProfilerHostEvaluateToGpuValues, evaluated, pMetricValues);
    UtilizationSample sample{.time = {info.startTimestamp + cupti_.clock_offset,
                                      info.endTimestamp + cupti_.clock_offset},
                             .device = device_};
    for (std::size_t unit = 0, next = 0; unit < values.size(); ++unit) {
      if (((known_ >> unit) & 1U) == 0) continue;
      double value = values[next++];
      if (unit == UtilizationSample::kMemory)
        value *= 1e9 / static_cast<double>(sample.time.duration());
      if (!trace::is_valid_value(value)) continue;
      sample.rates[unit] = value;
      sample.known |= 1U << unit;
    }
    return sample;
  }

  const Cupti& cupti_;
  SenderThread& sender_;
  std::uint32_t device_;
  int architecture_;
  trace::Nanoseconds interval_;
  counters::Schedule schedule_;
  std::vector<const char*> names_;
  std::uint32_t known_ = 0;
  bool is_first_ = true;
  std::vector<std::uint8_t> data_;
  std::shared_ptr<CUpti_PmSampling_Object> object_;  // last, as it uses the schedule
};
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace

std::unique_ptr<GpuSampler> make_pm_sampler(CollectorContext& context, std::uint32_t device) {
  return std::make_unique<PmSampler>(context, device);
}

}  // namespace gprof_lite::injector::sampling
#else
namespace gprof_lite::injector::sampling {

std::unique_ptr<GpuSampler> make_pm_sampler(CollectorContext&, std::uint32_t) {
  throw counters::CounterError("this gprof-lite was built with headers older than CUDA 12.6");
}

}  // namespace gprof_lite::injector::sampling
#endif
