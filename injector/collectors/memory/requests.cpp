#include "injector/collectors/memory/requests.h"

#include <algorithm>

#include "trace/api_names.h"

namespace gprof_lite::injector::memory {
namespace {

using trace::MemoryKind;

// 0 for the compressed, normalised and video formats.
std::uint64_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      return 0;
  }
}

Request array_of(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  Request request{.memory = MemoryKind::array};
  // Their memory comes from cuMemCreate.
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return request;
  const bool has_layers = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  const std::uint64_t element = channel_bytes(shape.Format) * shape.NumChannels;
  request.has_unknown_size = element == 0;
  const auto at_least_1 = [](std::uint64_t size) { return std::max<std::uint64_t>(size, 1); };
  const std::uint64_t longest = std::max({shape.Width, shape.Height, has_layers ? 0 : shape.Depth});
  for (unsigned level = 0; level < at_least_1(levels) && level < 64 && longest >> level != 0;
       ++level) {
    request.bytes += element * at_least_1(shape.Width >> level) *
                     at_least_1(shape.Height >> level) *
                     at_least_1(shape.Depth >> (has_layers ? 0 : level));
  }
  return request;
}

Request without_address(std::string_view name, const CUpti_CallbackData& data) {
  if (name == "cuArrayCreate") {
    const auto& flat = *parameters<cuArrayCreate_v2_params>(data).pAllocateArray;
    return array_of({flat.Width, flat.Height, 0, flat.Format, flat.NumChannels}, 1);
  }
  if (name == "cuArray3DCreate")
    return array_of(*parameters<cuArray3DCreate_v2_params>(data).pAllocateArray, 1);
  if (name == "cuMipmappedArrayCreate") {
    const auto& given = parameters<cuMipmappedArrayCreate_params>(data);
    return array_of(*given.pMipmappedArrayDesc, given.numMipmapLevels);
  }
  if (name == "cuMemAllocPitch") {
    const auto& given = parameters<cuMemAllocPitch_v2_params>(data);
    return {(result_of(data) == CUDA_SUCCESS ? *given.pPitch : given.WidthInBytes) * given.Height};
  }
  // All the others have the size second.
  Request request{parameters<cuMemAlloc_v2_params>(data).bytesize};
  if (name.ends_with("Async")) request.allocator = trace::Allocator::stream_ordered;
  if (name == "cuMemAllocManaged") request.memory = MemoryKind::managed;
  if (name == "cuMemCreate") request.properties = parameters<cuMemCreate_params>(data).prop;
  if (name.find("Host") != std::string_view::npos ||
      (request.properties != nullptr &&
       request.properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)) {
    request.memory = MemoryKind::pinned;
  }
  return request;
}

}  // namespace

Request request_of(const CUpti_CallbackData& data) {
  const std::string_view name = trace::plain_name(data.functionName);
  Request request = without_address(name, data);
  if (result_of(data) != CUDA_SUCCESS) return request;
  request.address = name == "cuMemHostRegister" ? parameters<std::uint64_t>(data)
                                                : *parameters<const std::uint64_t*>(data);
  return request;
}

}  // namespace gprof_lite::injector::memory
