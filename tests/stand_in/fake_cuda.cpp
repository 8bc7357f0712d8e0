#include "fake_cuda.h"

#include <dlfcn.h>

#include <mutex>
#include <set>
#include <stdexcept>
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
  if (void* cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD)) {
    hooks_ = static_cast<const Hooks*>(dlsym(cupti, kHooksSymbol));
  }
}

void FakeCuda::tick() {
  const std::uint64_t time = advance(200) + 100;
  if (hooks_ != nullptr) hooks_->set_time(time);
}

void FakeCuda::finish_start_up() {
  const CUpti_ResourceData resource{};
  other_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &resource);
}

void FakeCuda::call(std::span<const Function> functions, const Work& work, const char* symbol) {
  // Inner calls share the correlation id of the outermost call that is watched.
  std::vector<std::uint32_t> ids;
  ids.reserve(functions.size());
  std::uint32_t shared = 0;
  const std::uint64_t start = advance(kCallNanoseconds);
  for (const Function function : functions) {
    ids.push_back(shared != 0 ? shared : ++correlations_);
    if (is_watched(function)) shared = ids.back();
    api_callback(function, CUPTI_API_ENTER, ids.back(), start, 0, symbol);
  }
  if (work) work(ids.back());
  for (std::size_t index = functions.size(); index-- > 0;) {
    api_callback(functions[index], CUPTI_API_EXIT, ids[index], start + kCallNanoseconds);
  }
}

void FakeCuda::api_callback(Function function, CUpti_ApiCallbackSite site,
                            std::uint32_t correlation, std::uint64_t time, std::uint32_t result,
                            const char* symbol) const {
  if (hooks_ == nullptr) return;
  CUpti_CallbackData data{};
  data.callbackSite = site;
  data.functionReturnValue = &result;
  data.symbolName = symbol;
  data.correlationId = correlation;
  hooks_->set_time(time);
  hooks_->call_back(function.domain, function.id, &data);
}

void FakeCuda::other_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) const {
  if (hooks_ != nullptr) hooks_->call_back(domain, id, data);
}

bool FakeCuda::is_watched(Function function) const {
  return hooks_ != nullptr && hooks_->is_watched(function.domain, function.id);
}

void FakeCuda::record_bytes(std::span<const std::byte> bytes,
                            std::chrono::milliseconds running) const {
  if (hooks_ != nullptr) hooks_->record(bytes, running);
}

const char* lasting(const std::string& text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return texts->insert(text).first->c_str();
}

}  // namespace stand_in
