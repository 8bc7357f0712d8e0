// CUPTI's PC sampling, in its continuous mode.
#include <cupti_pcsampling.h>
#include <fcntl.h>
#include <sys/file.h>

#include <map>
#include <utility>

#include "base/polling.h"
#include "injector/collectors/counters/profiler.h"
#include "injector/collectors/sampling/sampler.h"
#include "trace/stalls.h"

namespace gprof_lite::injector::sampling {
namespace {

using counters::CounterError;
using trace::Stall;

// That of CUDA 12.8. Older ones cannot sample PCs while they trace kernels.
constexpr std::uint32_t kOldestForPcs = 26;
// CUPTI decodes on one core, which 132 SMs keep about half busy at this period.
constexpr std::uint32_t kDefaultPeriod = 16;
// CUPTI's own is 512 MB, of host memory.
constexpr std::size_t kPcBufferBytes = std::size_t{64} << 20;
constexpr std::size_t kPcsAtOnce = 4096;
constexpr std::chrono::seconds kSendPeriod{2};

// CUPTI counts each stall twice: in all cycles, and in those in which no warp was issued.
struct Reason {
  Stall stall;
  bool not_issued;
};

// None for its totals.
std::optional<Reason> reason_named(std::string_view name) {
  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  constexpr std::string_view kSuffix = "_not_issued";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const bool not_issued = name.ends_with(kSuffix);
  if (not_issued) name.remove_suffix(kSuffix.size());
  const auto* found = std::ranges::find(trace::kStallNames, name);
  const bool is_known = found != std::end(trace::kStallNames);
  return Reason{is_known ? static_cast<Stall>(found - trace::kStallNames) : Stall::other,
                not_issued};
}

// Keeps the ranks of a job from all finding a GPU's counters free at the same moment.
Descriptor take_turn() {
  using namespace std::chrono_literals;
  Descriptor driver(open("/dev/nvidiactl", O_RDONLY | O_CLOEXEC));
  poll_until([&] { return !driver || flock(driver.get(), LOCK_EX | LOCK_NB) == 0; }, 10s, 10ms);
  return driver;
}

// Room for CUPTI's records.
struct PcBuffer {
  explicit PcBuffer(std::size_t reasons) : stalls(kPcsAtOnce * reasons) {
    for (std::size_t pc = 0; pc < kPcsAtOnce; ++pc)
      pcs[pc] = {.size = sizeof pcs[pc], .stallReason = &stalls[pc * reasons]};
  }

  std::vector<CUpti_PCSamplingStallReason> stalls;
  std::vector<CUpti_PCSamplingPCData> pcs{kPcsAtOnce};
  CUpti_PCSamplingData data{
      .size = sizeof data, .collectNumPcs = kPcsAtOnce, .pPcData = pcs.data()};
};

// NOLINTBEGIN(bugprone-sizeof-expression): the last field is often a pointer
// It is enabled only while it runs, since CUPTI refuses to start tracing while it is.
class PcSampler final : public GpuSampler {
 public:
  PcSampler(CollectorContext& context, const Cubins& cubins, CUcontext gpu_context,
            std::uint32_t device)
      : cupti_(context.cupti),
        sender_(context.sender),
        cubins_(cubins),
        context_(gpu_context),
        device_(device),
        architecture_(architecture_of(device)),
        chosen_period_(context.settings.pc_period) {}

  void start() override {
    // If the counters are busy, this fails harmlessly, whereas starting would shut CUPTI down.
    const Descriptor turn = take_turn();
    const counters::Chip available(cupti_, device_);

    CUpti_PCSamplingEnableParams enable{.ctx = context_};
    GPROF_LITE_CALL(cuptiPCSamplingEnable, enable, ctx);
    enabled_ = {context_, [this](CUcontext own) {
                  CUpti_PCSamplingDisableParams disable{.ctx = own};
                  GPROF_LITE_TRY(cuptiPCSamplingDisable, disable, ctx);
                }};
    configure(find_reasons());
    CUpti_PCSamplingStartParams begin{.ctx = context_};
    GPROF_LITE_CALL(cuptiPCSamplingStart, begin, ctx);
  }

  // It waits for the context's kernels.
  void stop() override {
    CUpti_PCSamplingStopParams end{.ctx = context_};
    GPROF_LITE_CALL(cuptiPCSamplingStop, end, ctx);
    drain(true);
    enabled_.reset();
  }

  void drain(bool sends_all) override {
    const CUpti_PCSamplingData& data = ours_->data;
    do {
      CUpti_PCSamplingGetDataParams get{.ctx = context_, .pcSamplingData = &ours_->data};
      const CUptiResult result = GPROF_LITE_TRY(cuptiPCSamplingGetData, get, pcSamplingData);
      const bool is_full = result == CUPTI_ERROR_OUT_OF_MEMORY || data.hardwareBufferFull != 0;
      taken_ += data.totalSamples;
      dropped_ += data.droppedSamples;
      if (is_full || dropped_ > taken_ / 20) report_loss();
      // It gives no more in this window. Restarting it while the program launches can hang.
      if (is_full) break;
      counters::require(cupti_, "cuptiPCSamplingGetData", result);
      for (std::size_t pc = 0; pc < std::min(data.totalNumPcs, kPcsAtOnce); ++pc)
        add(ours_->pcs[pc]);
    } while (data.totalNumPcs > 0);
    if (sends_all || Clock::now() >= send_at_) send();
  }

 private:
  struct Counts {
    std::uint64_t all = 0;
    std::uint64_t not_issued = 0;
  };
  struct Function {
    bool has_lines;
    std::map<std::pair<std::uint32_t, Stall>, Counts> samples;  // by offset
  };

  std::vector<std::uint32_t> find_reasons() {
    std::size_t count = 0;
    CUpti_PCSamplingGetNumStallReasonsParams size{.ctx = context_, .numStallReasons = &count};
    GPROF_LITE_CALL(cuptiPCSamplingGetNumStallReasons, size, numStallReasons);
    if (count == 0) throw CounterError("CUPTI knows no stall reasons for this GPU");
    std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
    std::vector<char*> names;
    names.reserve(count);
    for (auto& text : texts) names.push_back(text.data());
    std::vector<std::uint32_t> indices(count);
    CUpti_PCSamplingGetStallReasonsParams list{.ctx = context_,
                                               .numStallReasons = count,
                                               .stallReasonIndex = indices.data(),
                                               .stallReasons = names.data()};
    GPROF_LITE_CALL(cuptiPCSamplingGetStallReasons, list, stallReasons);
    for (std::size_t each = 0; each < count; ++each) {
      if (const auto reason = reason_named(names[each])) reasons_.emplace(indices[each], *reason);
    }
    return indices;
  }

  void configure(std::vector<std::uint32_t> indices) {
    cuptis_ = std::make_unique<PcBuffer>(indices.size());
    ours_ = std::make_unique<PcBuffer>(indices.size());

    std::vector<CUpti_PCSamplingConfigurationInfo> all;
    const auto set = [&all](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
      return all.emplace_back(CUpti_PCSamplingConfigurationInfo{type}).attributeData;
    };
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {indices.size(),
                                                                                   indices.data()};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {
        &cuptis_->data};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE).collectionModeData = {
        CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL)
        .enableStartStopControlData = {1};
    // Either of these is reported to leave Blackwell without samples.
    const bool is_blackwell = architecture_ >= 100;
    if (!is_blackwell) {
      set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {
          kPcBufferBytes};
    }
    if (!is_blackwell || chosen_period_ != 0) {
      set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {
          chosen_period_ != 0 ? chosen_period_ : kDefaultPeriod};
    }
    CUpti_PCSamplingConfigurationInfoParams write{
        .ctx = context_, .numAttributes = all.size(), .pPCSamplingConfigurationInfo = all.data()};
    GPROF_LITE_CALL(cuptiPCSamplingSetConfigurationAttribute, write, pPCSamplingConfigurationInfo);

    CUpti_PCSamplingConfigurationInfo actual{
        CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD};
    CUpti_PCSamplingConfigurationInfoParams read{
        .ctx = context_, .numAttributes = 1, .pPCSamplingConfigurationInfo = &actual};
    GPROF_LITE_CALL(cuptiPCSamplingGetConfigurationAttribute, read, pPCSamplingConfigurationInfo);
    period_ = std::min(actual.attributeData.samplingPeriodData.samplingPeriod, 31U);
  }

  void add(const CUpti_PCSamplingPCData& pc) {
    if (pc.functionName == nullptr) return;
    const auto [found, is_new] =
        functions_.try_emplace({std::uint64_t{pc.cubinCrc}, pc.functionName});
    Function& function = found->second;
    if (is_new) function.has_lines = cubins_.was_sent(pc.cubinCrc);
    const auto offset = static_cast<std::uint32_t>(function.has_lines ? pc.pcOffset : 0);
    for (std::size_t each = 0; each < pc.stallReasonCount; ++each) {
      const CUpti_PCSamplingStallReason sampled = pc.stallReason[each];
      const auto reason = reasons_.find(sampled.pcSamplingStallReasonIndex);
      if (reason == reasons_.end() || sampled.samples == 0) continue;
      Counts& counts = function.samples[{offset, reason->second.stall}];
      (reason->second.not_issued ? counts.not_issued : counts.all) += sampled.samples;
    }
  }

  void send() {
    send_at_ = Clock::now() + kSendPeriod;
    sender_.post(
        [functions = std::exchange(functions_, {}), period = 1U << period_](EventQueue& events) {
          using Entry = trace::PcSamples::Entry;
          constexpr std::size_t kPartBytes = trace::kMaxNameBytes / sizeof(Entry) * sizeof(Entry);
          for (const auto& [key, function] : functions) {
            std::vector<Entry> entries;
            entries.reserve(function.samples.size());
            for (const auto& [place, counts] : function.samples)
              entries.push_back({counts.all, counts.not_issued, place.first, place.second});
            const std::string_view bytes(reinterpret_cast<const char*>(entries.data()),
                                         entries.size() * sizeof(Entry));
            for (std::size_t at = 0; at < bytes.size(); at += kPartBytes) {
              events.add(trace::PcSamples{bytes.substr(at, kPartBytes), key.first,
                                          events.intern(key.second), period});
            }
          }
        });
  }

  void report_loss() {
    if (std::exchange(reported_loss_, true)) return;
    sender_.report(
        trace::ProblemKind::gpu_samples_lost, 1,
        "they came faster than CUPTI could take them, so later ones may be missing. Give "
        "--pc-sampling-period a number above " +
            std::to_string(period_));
  }

  const Cupti& cupti_;
  SenderThread& sender_;
  const Cubins& cubins_;
  CUcontext context_;
  std::uint32_t device_;
  int architecture_;
  std::uint32_t chosen_period_;  // 0 if the user chose none
  std::uint32_t period_ = 0;     // the real one, once it has started
  std::map<std::uint32_t, Reason> reasons_;
  std::map<std::pair<std::uint64_t, std::string>, Function> functions_;  // by cubin and name
  Clock::time_point send_at_ = Clock::now() + kSendPeriod;
  std::uint64_t taken_ = 0;
  std::uint64_t dropped_ = 0;
  bool reported_loss_ = false;
  // CUPTI keeps records in the first, and moves them to the second when it is asked.
  std::unique_ptr<PcBuffer> cuptis_;
  std::unique_ptr<PcBuffer> ours_;
  std::shared_ptr<CUctx_st> enabled_;  // last, as CUPTI writes to the data when it is disabled
};
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace

std::unique_ptr<GpuSampler> make_pc_sampler(CollectorContext& context, const Cubins& cubins,
                                            CUcontext gpu_context, std::uint32_t device) {
  if (CUPTI_API_VERSION < kOldestForPcs)
    throw CounterError("this gprof-lite was built with headers older than CUDA 12.8");
  if (context.cupti.version() < kOldestForPcs)
    throw CounterError("it needs the CUPTI of CUDA 12.8 Update 1 or later");
  return std::make_unique<PcSampler>(context, cubins, gpu_context, device);
}

}  // namespace gprof_lite::injector::sampling
