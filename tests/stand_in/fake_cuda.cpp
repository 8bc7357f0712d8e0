#include "fake_cuda.h"

#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "trace/api_names.h"

namespace stand_in {

namespace trace = gprof_lite::trace;

Function function_named(std::string_view name) {
  if (name == trace::plain_name(kFutureName)) return {CUPTI_CB_DOMAIN_RUNTIME_API, kFutureId};
  const bool runtime = name.starts_with("cuda");
  const auto layer = runtime ? trace::ApiLayer::runtime : trace::ApiLayer::driver;
  for (std::uint16_t id = 1; id < kFutureId; ++id) {
    if (trace::plain_name(trace::callback_name({id, layer})) == name) {
      return {runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, id};
    }
  }
  throw std::invalid_argument("no CUDA function is named " + std::string(name));
}

void FakeCuda::load() {
  if (cuInit(0) != CUDA_SUCCESS) throw std::runtime_error("cuInit failed");
  hooks_ = find_hooks();
}

void FakeCuda::tick() {
  const std::uint64_t time = advance(200) + 100;
  if (hooks_ != nullptr) hooks_->set_time(time);
}

void FakeCuda::finish_start_up() {
  const CUpti_ResourceData resource{.context = reinterpret_cast<CUcontext>(this)};
  other_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &resource);
  create_context();
}

void FakeCuda::create_context() {
  const CUpti_ResourceData resource{.context = reinterpret_cast<CUcontext>(this)};
  other_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &resource);
}

void FakeCuda::call(std::span<const Function> functions, const Work& work, const Details& details) {
  // Inner calls share the correlation id of the outermost call that has a callback.
  std::vector<std::uint32_t> ids;
  ids.reserve(functions.size());
  std::uint32_t shared = 0;
  static const bool is_real = std::getenv("REAL_CLOCK") != nullptr;
  const auto catch_up = [this] {
    if (is_real) clock_ = std::max(clock_.load(), real_time());
  };
  catch_up();
  const std::uint64_t start = advance(kCallNanoseconds);
  for (const Function function : functions) {
    ids.push_back(shared != 0 ? shared : ++correlations_);
    if (is_watched(function)) shared = ids.back();
    api_callback(function, CUPTI_API_ENTER, ids.back(), start, details);
  }
  catch_up();  // work cannot start before the callbacks have returned
  if (work) work(ids.back());
  const std::uint64_t end = details.waits ? advance(0) : start + kCallNanoseconds;
  for (std::size_t index = functions.size(); index-- > 0;) {
    api_callback(functions[index], CUPTI_API_EXIT, ids[index], end, details);
  }
}

void FakeCuda::api_callback(Function function, CUpti_ApiCallbackSite site,
                            std::uint32_t correlation, std::uint64_t time,
                            const Details& details) const {
  if (hooks_ == nullptr) return;
  CUpti_CallbackData data{};
  data.callbackSite = site;
  std::uint32_t result = details.result;
  // Each is a pointer to zeros.
  alignas(16) static std::array<void*, 4> zeros{};
  const std::array<void*, 8> no_parameters{&zeros, &zeros, &zeros};
  data.functionName = trace::callback_name({static_cast<std::uint16_t>(function.id),
                                            function.domain == CUPTI_CB_DOMAIN_RUNTIME_API
                                                ? trace::ApiLayer::runtime
                                                : trace::ApiLayer::driver})
                          .data();
  data.functionParams =
      details.parameters != nullptr ? details.parameters : static_cast<const void*>(&no_parameters);
  data.functionReturnValue = &result;
  data.symbolName = details.symbol;
  data.correlationId = correlation;
  data.context = reinterpret_cast<CUcontext>(const_cast<FakeCuda*>(this));
  data.contextUid = 1;
  hooks_->set_time(time);
  hooks_->call_back(function.domain, function.id, &data);
}

void FakeCuda::other_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) const {
  if (hooks_ != nullptr) hooks_->call_back(domain, id, data);
}

void FakeCuda::graph_callback(CUpti_CallbackId id, void* graph) const {
  CUpti_GraphData event{.graph = static_cast<CUgraph>(graph)};
  const CUpti_ResourceData resource{.resourceDescriptor = &event};
  other_callback(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

bool FakeCuda::is_watched(Function function) const {
  return hooks_ != nullptr && hooks_->is_watched(function.domain, function.id);
}

void FakeCuda::record_bytes(std::span<const std::byte> bytes,
                            std::chrono::milliseconds running) const {
  if (hooks_ != nullptr) hooks_->record(bytes, running);
}

void FakeCuda::run_graph_nodes(std::uint32_t launch) {
  if (records(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
    last_traced_launch_ = launch;
  } else if (last_traced_launch_ != 0) {
    hooks_->overwrite_ends(last_traced_launch_, advance(0));
  }
}

void FakeCuda::set_fault(std::uint32_t result) const {
  if (hooks_ != nullptr) hooks_->activities().set_fault(result);
}

std::uint32_t FakeCuda::fault() const {
  return hooks_ != nullptr ? hooks_->activities().fault() : 0;
}

void FakeCuda::hold_lock_briefly() const {
  if (hooks_ == nullptr) return;
  const std::scoped_lock lock(hooks_->activities().lock());
  std::this_thread::sleep_for(std::chrono::microseconds(200));
}

const char* lasting(const std::string& text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return texts->insert(text).first->c_str();
}

}  // namespace stand_in
