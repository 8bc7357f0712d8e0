// The functions that NVTX calls, and their installation in its tables.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "base/text.h"
#include "injector/collectors/nvtx/guarded.h"

namespace gprof_lite::injector {
namespace {

using Domain = const NvtxCollector::Domain*;
using Attributes = const nvtxEventAttributes_t*;

NvtxCollector& collector() { return NvtxCollector::instance(); }

// A message, in any of NVTX's forms, as UTF-8.
class Text {
 public:
  explicit Text(const char* text) : view_(text != nullptr ? text : "") {}
  explicit Text(const wchar_t* text) { convert(text); }
  explicit Text(Attributes attributes) {
    constexpr std::size_t kNeeded =
        offsetof(nvtxEventAttributes_t, message) + sizeof(nvtxMessageValue_t);
    if (attributes == nullptr || attributes->size < kNeeded) return;
    const nvtxMessageValue_t& message = attributes->message;
    if (message.ascii == nullptr) return;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) {
      view_ = message.ascii;
    } else if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) {
      convert(message.unicode);
    } else if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
      view_ = *reinterpret_cast<const std::string*>(message.registered);
    }
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() = default;

  std::string_view operator*() const { return view_; }

 private:
  // The C library's conversions would depend on the program's locale.
  void convert(const wchar_t* text) {
    for (; text != nullptr && *text != 0; ++text)
      append_utf8(converted_, static_cast<char32_t>(*text));
    view_ = converted_;
  }

  std::string converted_;
  std::string_view view_;
};

template <class Message>
void mark(Domain domain, Message message) {
  collector().mark(domain, *Text(message));
}
template <class Message>
nvtxRangeId_t start_range(Domain domain, Message message) {
  return collector().start_range(domain, *Text(message));
}
void end_range(Domain domain, nvtxRangeId_t range) { collector().end_range(domain, range); }
template <class Message>
int push(Domain domain, Message message) {
  return collector().push(domain, *Text(message));
}
int pop(Domain domain) { return collector().pop(domain); }
template <class Message>
Domain create_domain(Message name) {
  return collector().domain(*Text(name));
}
// Never freed: NVTX has no call that ends a handle's life. They are linked so that a leak check
// finds them in use.
struct Registered {
  std::string text;
  const Registered* next;
};
std::atomic<const Registered*> registered{nullptr};

template <class Message>
const std::string* register_string(Domain /*domain*/, Message text) {
  auto* added = new Registered{std::string(*Text(text)), registered};
  while (!registered.compare_exchange_weak(added->next, added)) {
  }
  return &added->text;
}
template <auto Name, class Object, class Message>
void name(Object object, Message text) {
  (collector().*Name)(object, *Text(text));
}

template <auto Function>
struct InDefaultDomain;
template <class Result, class... Arguments, Result (*Function)(Domain, Arguments...)>
struct InDefaultDomain<Function> {
  static Result call(Arguments... arguments) noexcept {
    return Guarded<Function>::call(nullptr, arguments...);
  }
};

struct Hook {
  unsigned id;
  NvtxFunctionPointer function;
};

template <auto Function, template <auto> class Form = Guarded>
Hook hook(unsigned id) {
  return {id, reinterpret_cast<NvtxFunctionPointer>(&Form<Function>::call)};
}

// NVTX turns the functions that we do not install into no-ops.
void install(const NvtxExportTableCallbacks& nvtx, NvtxCallbackModule module,
             std::initializer_list<Hook> hooks) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (nvtx.GetModuleFunctionTable(module, &table, &size) == 0 || table == nullptr) return;
  for (const Hook& entry : hooks) {
    if (entry.id < size && table[entry.id] != nullptr) *table[entry.id] = entry.function;
  }
}

// NVTX numbers the function for wide text right after the one for narrow text.
template <class Message>
void install_for(const NvtxExportTableCallbacks& nvtx) {
  constexpr unsigned kWide = std::is_same_v<Message, const wchar_t*> ? 1 : 0;
  constexpr auto kNameDevice = name<&NvtxCollector::name_device, std::uint32_t, Message>;
  constexpr auto kNameStream = name<&NvtxCollector::name_stream, CUstream, Message>;
  install(nvtx, NVTX_CB_MODULE_CORE,
          {hook<mark<Message>, InDefaultDomain>(NVTX_CBID_CORE_MarkA + kWide),
           hook<start_range<Message>, InDefaultDomain>(NVTX_CBID_CORE_RangeStartA + kWide),
           hook<push<Message>, InDefaultDomain>(NVTX_CBID_CORE_RangePushA + kWide),
           hook<name<&NvtxCollector::name_thread, std::uint32_t, Message>>(
               NVTX_CBID_CORE_NameOsThreadA + kWide)});
  install(nvtx, NVTX_CB_MODULE_CORE2,
          {hook<register_string<Message>>(NVTX_CBID_CORE2_DomainRegisterStringA + kWide),
           hook<create_domain<Message>>(NVTX_CBID_CORE2_DomainCreateA + kWide)});
  install(nvtx, NVTX_CB_MODULE_CUDA,
          {hook<kNameDevice>(NVTX_CBID_CUDA_NameCuDeviceA + kWide),
           hook<name<&NvtxCollector::name_context, CUcontext, Message>>(
               NVTX_CBID_CUDA_NameCuContextA + kWide),
           hook<kNameStream>(NVTX_CBID_CUDA_NameCuStreamA + kWide)});
  install(nvtx, NVTX_CB_MODULE_CUDART,
          {hook<kNameDevice>(NVTX_CBID_CUDART_NameCudaDeviceA + kWide),
           hook<kNameStream>(NVTX_CBID_CUDART_NameCudaStreamA + kWide)});
}

}  // namespace

bool hook_nvtx(const void* (*get_export_table)(unsigned id)) noexcept {
  try {
    collector();
  } catch (...) {
    return false;
  }
  const auto* nvtx =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  if (nvtx == nullptr) return false;
  install_for<const char*>(*nvtx);
  install_for<const wchar_t*>(*nvtx);
  install(*nvtx, NVTX_CB_MODULE_CORE,
          {hook<mark<Attributes>, InDefaultDomain>(NVTX_CBID_CORE_MarkEx),
           hook<start_range<Attributes>, InDefaultDomain>(NVTX_CBID_CORE_RangeStartEx),
           hook<end_range, InDefaultDomain>(NVTX_CBID_CORE_RangeEnd),
           hook<push<Attributes>, InDefaultDomain>(NVTX_CBID_CORE_RangePushEx),
           hook<pop, InDefaultDomain>(NVTX_CBID_CORE_RangePop)});
  install(*nvtx, NVTX_CB_MODULE_CORE2,
          {hook<mark<Attributes>>(NVTX_CBID_CORE2_DomainMarkEx),
           hook<start_range<Attributes>>(NVTX_CBID_CORE2_DomainRangeStartEx),
           hook<end_range>(NVTX_CBID_CORE2_DomainRangeEnd),
           hook<push<Attributes>>(NVTX_CBID_CORE2_DomainRangePushEx),
           hook<pop>(NVTX_CBID_CORE2_DomainRangePop)});
  return true;
}

}  // namespace gprof_lite::injector
