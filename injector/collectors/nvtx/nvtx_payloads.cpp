// The functions of NVTX's payload extension. They make ranges and marks as the others do, with the
// message inside a structure that the program has described.

#include "injector/collectors/nvtx/nvtx_collector.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
// The extension's header may be another toolkit's, too new for the one above.
#if __has_include(<nvtx3/nvToolsExtPayload.h>) && defined(NVTX_STATIC_CAST)
#include <nvtx3/nvToolsExtPayload.h>
#endif

#ifdef NVTX3EXT_CBID_nvtxDomainIsEnabled
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "injector/collectors/nvtx/guarded.h"

namespace gprof_lite::injector {
namespace payloads {
namespace {

using Domain = const NvtxCollector::Domain*;
using Payloads = const nvtxPayloadData_t*;

bool is_narrow_string(std::uint64_t type) {
  return type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING || type == NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8;
}

std::string_view text_within(std::span<const char> bytes) {
  return {bytes.data(), strnlen(bytes.data(), bytes.size())};
}

// Empty for a form that we do not read.
std::string_view message_at(const nvtxPayloadSchemaEntry_t& entry, const nvtxPayloadData_t& data) {
  if (entry.offset >= data.size) return {};
  const std::span bytes(static_cast<const char*>(data.payload) + entry.offset,
                        std::min(data.size - entry.offset, ThreadLog::kMaxTextBytes));
  constexpr std::uint64_t kLayoutFlags = 0x7F;
  const std::uint64_t layout = entry.flags & kLayoutFlags;
  const std::uint64_t length = entry.arrayOrUnionDetail;
  const bool is_string = is_narrow_string(entry.type);
  if (is_string && length > 0 &&
      (layout & ~std::uint64_t{NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE}) == 0)
    return text_within(bytes.first(std::min(length, bytes.size())));
  if (is_string && layout == NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED)
    return text_within(bytes);
  const void* pointer = nullptr;
  if (bytes.size() >= sizeof pointer)
    std::memcpy(static_cast<void*>(&pointer), bytes.data(), sizeof pointer);
  if (pointer == nullptr) return {};
  if (entry.type == NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE && layout == 0)
    return *static_cast<const std::string*>(pointer);
  const bool is_pointer =
      layout == 0 || layout == NVTX_PAYLOAD_ENTRY_FLAG_POINTER ||
      layout == (NVTX_PAYLOAD_ENTRY_FLAG_POINTER | NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);
  return is_string && is_pointer ? static_cast<const char*>(pointer) : "";
}

class Schemas {
 public:
  std::uint64_t add(Domain domain, const nvtxPayloadSchemaAttr_t& given) {
    Schema schema;
    const auto has = [&](std::uint64_t field) { return (given.fieldMask & field) != 0; };
    if (has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME) && given.name != nullptr) schema.name = given.name;
    const bool has_entries = has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES) &&
                             has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES);
    for (const auto& entry : std::span(given.entries, has_entries ? given.numEntries : 0)) {
      // After the first entry, an offset of 0 means that the program left it out.
      if ((entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE) != 0 &&
          (entry.offset != 0 || &entry == given.entries)) {
        schema.message = entry;
      }
    }
    const std::scoped_lock lock(mutex_);
    const std::uint64_t id = has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID) && given.schemaId != 0
                                 ? given.schemaId
                                 : NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START + schemas_.size();
    schemas_.try_emplace({domain, id}, std::move(schema));
    return id;
  }

  // The first message among them, or else the first name of a schema.
  std::string_view message_of(Domain domain, std::span<const nvtxPayloadData_t> payloads) {
    std::string_view name;
    const std::scoped_lock lock(mutex_);
    for (const nvtxPayloadData_t& data : payloads) {
      if (data.payload == nullptr) continue;
      if (is_narrow_string(data.schemaId)) {
        return message_at({NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED, data.schemaId}, data);
      }
      const auto known = schemas_.find({domain, data.schemaId});
      if (known == schemas_.end()) continue;
      const auto& [schema_name, message] = known->second;
      if (const auto text = message ? message_at(*message, data) : ""; !text.empty()) return text;
      if (name.empty()) name = schema_name;
    }
    return name;
  }

 private:
  struct Schema {
    std::string name;
    std::optional<nvtxPayloadSchemaEntry_t> message;
  };

  std::mutex mutex_;
  std::map<std::pair<Domain, std::uint64_t>, Schema> schemas_;
};

// Never destroyed: a program may use NVTX in its static destructors.
Schemas& schemas() {
  static auto* const instance = new Schemas;
  return *instance;
}

std::uint64_t register_schema(Domain domain, const nvtxPayloadSchemaAttr_t* given) {
  return given != nullptr ? schemas().add(domain, *given) : 0;
}

template <auto Begin>
auto begin(Domain domain, Payloads payloads, std::size_t count) {
  const std::span given(payloads, payloads != nullptr ? count : 0);
  return (NvtxCollector::instance().*Begin)(domain, schemas().message_of(domain, given));
}
int pop(Domain domain, Payloads /*payloads*/, std::size_t /*count*/) {
  return NvtxCollector::instance().pop(domain);
}
void end_range(Domain domain, nvtxRangeId_t range, Payloads /*payloads*/, std::size_t /*count*/) {
  NvtxCollector::instance().end_range(domain, range);
}
// NVTX 3.2.0 and 3.2.1 take every domain for disabled unless the tool has this.
std::uint8_t is_enabled(Domain /*domain*/) { return 1; }

template <auto Function>
void install(const nvtxExtModuleSegment_t& segment, std::size_t slot) {
  if (slot < segment.slotCount)
    segment.functionSlots[slot] = reinterpret_cast<std::intptr_t>(&Guarded<Function>::call);
}

}  // namespace

void install_all(const nvtxExtModuleSegment_t& segment) {
  install<register_schema>(segment, NVTX3EXT_CBID_nvtxPayloadSchemaRegister);
  install<begin<&NvtxCollector::mark>>(segment, NVTX3EXT_CBID_nvtxMarkPayload);
  install<begin<&NvtxCollector::push>>(segment, NVTX3EXT_CBID_nvtxRangePushPayload);
  install<pop>(segment, NVTX3EXT_CBID_nvtxRangePopPayload);
  install<begin<&NvtxCollector::start_range>>(segment, NVTX3EXT_CBID_nvtxRangeStartPayload);
  install<end_range>(segment, NVTX3EXT_CBID_nvtxRangeEndPayload);
  install<is_enabled>(segment, NVTX3EXT_CBID_nvtxDomainIsEnabled);
}

}  // namespace payloads

void hook_nvtx_extension(const void* module_info) noexcept {
  const auto& module = *static_cast<const nvtxExtModuleInfo_t*>(module_info);
  if (module.moduleId == NVTX_EXT_PAYLOAD_MODULEID && module.segmentsCount > 0)
    payloads::install_all(*module.segments);
}

}  // namespace gprof_lite::injector
#else
// These headers lack the extension, so its calls do nothing.
void gprof_lite::injector::hook_nvtx_extension(const void* /*module_info*/) noexcept {}
#endif
