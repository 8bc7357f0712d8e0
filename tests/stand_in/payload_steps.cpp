// Steps that call NVTX's payload extension.

#include "stand_in_steps.h"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

namespace stand_in {

#ifdef NVTX3EXT_CBID_nvtxDomainIsEnabled
namespace {

struct Payload {
  int size;
  const char* pointer;
  char embedded[8];
  nvtxStringHandle_t registered;
};

nvtxPayloadData_t described(const Payload& payload, std::uint64_t type, std::size_t offset,
                            std::uint64_t length = 0) {
  const nvtxPayloadSchemaEntry_t entries[] = {
      {0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "size"},
      {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, type, "message", nullptr, length, offset}};
  const nvtxPayloadSchemaAttr_t schema{.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                    NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                       .name = "schema",
                                       .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                       .entries = entries,
                                       .numEntries = 2};
  return {nvtxPayloadSchemaRegister(nullptr, &schema), sizeof payload, &payload};
}

// One kernel in each of five ranges, which have their names in different ways.
void payload_ranges(Words& /*words*/) {
  if (nvtxDomainIsEnabled(nullptr) == 0) return;
  const Payload payload{4,
                        "pointer",
                        {'e', 'm', 'b', 'e', 'd', 'd', 'e', 'd'},
                        nvtxDomainRegisterStringA(nullptr, "registered")};
  const auto work = [] {
    launch("k", 1000);
    cuda.tick();
  };
  constexpr std::uint64_t kText = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING;
  for (const nvtxPayloadData_t& data :
       {described(payload, kText, offsetof(Payload, pointer)),
        described(payload, kText, offsetof(Payload, embedded), 8), described(payload, kText, 0)}) {
    cuda.tick();
    nvtxRangePushPayload(nullptr, &data, 1);
    work();
    nvtxRangePop();
  }
  const nvtxPayloadData_t data =
      described(payload, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE,
                offsetof(Payload, registered));
  cuda.tick();
  const nvtxRangeId_t range = nvtxRangeStartPayload(nullptr, &data, 1);
  work();
  nvtxRangeEndPayload(nullptr, range, &data, 1);
  cuda.tick();
  nvtxRangePushA("plain");
  work();
  nvtxRangePopPayload(nullptr, &data, 1);
}

}  // namespace

Steps payload_steps() { return {{"payload-ranges", payload_ranges}}; }
#else
Steps payload_steps() { return {}; }
#endif

}  // namespace stand_in
