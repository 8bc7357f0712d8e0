#include "injector/collectors/memory/memory_collector.h"

#include <utility>

#include "injector/collectors/memory/frameworks.h"
#include "injector/collectors/memory/requests.h"
#include "injector/collectors/stacks/modules.h"

namespace gprof_lite::injector::memory {

using trace::Allocator;
using trace::BlockChange;

MemoryCollector::MemoryCollector(CollectorContext& context) : context_(context) {
  CallHandlers& calls = context.call_handlers;
  calls.add(CallPhase::exit, {ApiRole::allocates, ApiRole::allocates_managed_memory},
            std::bind_front(&MemoryCollector::on_allocation, this));
  calls.add(CallPhase::entry, {ApiRole::frees}, [this](const DriverCall& /*call*/) {
    if (ThreadLog::OpenCall* open = context_.log.open_call())
      open->free_start = context_.cupti.now();
  });
  calls.add(CallPhase::exit, {ApiRole::frees}, std::bind_front(&MemoryCollector::on_free, this));
  calls.add(CallPhase::entry, {ApiRole::manages_memory},
            std::bind_front(&MemoryCollector::before_release, this));
  calls.add(CallPhase::exit, {ApiRole::manages_memory, ApiRole::launches_graph},
            std::bind_front(&MemoryCollector::after_management, this));
  context.resource_handlers.push_back(
      {{CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
       [this](CUpti_CallbackId /*id*/, const CUpti_ResourceData& resource) {
         trace::MemoryBlock event{.change = BlockChange::context_destroyed};
         context_.cupti.get_context_id(resource.context, &event.context);
         log_.add(event);
       }});
  context.decoder_for(ThreadLog::Kind::memory_usage) = [](const ThreadLog::Record& record,
                                                          EventQueue& events) {
    events.add(record.as<trace::MemoryUsage>());
  };
}

void MemoryCollector::on_allocation(const DriverCall& call) {
  const std::uint32_t result = result_of(call.data);
  const ThreadLog::OpenCall* open = context_.log.open_call();
  if ((result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY) ||
      (open != nullptr && open->captured)) {
    return;
  }
  // A framework reports a tensor only after it has taken memory for it.
  attach_to_libraries();
  const Request request = request_of(call.data);
  if (request.has_unknown_size) log_.report_limit("an array's format has an unknown size");
  if (request.bytes == 0) return;
  trace::MemoryBlock block = block_for(call);
  const std::uint32_t current_device = block.device;
  block.address = request.address;
  block.bytes = request.bytes;
  block.change = result == CUDA_SUCCESS ? BlockChange::allocated : BlockChange::refused;
  block.allocator = request.allocator;
  block.memory = request.memory;

  const std::scoped_lock lock(mutex_);
  if (request.properties != nullptr) {
    if (request.memory == trace::MemoryKind::device)
      block.device = static_cast<std::uint32_t>(request.properties->location.id);
    if (result == CUDA_SUCCESS) virtual_memory_.create(request.address);
  } else if (request.allocator == Allocator::stream_ordered) {
    if (result == CUDA_SUCCESS) usage_.locate(block);
  } else {
    context_.cupti.get_context_id(call.data.context, &block.context);
  }
  // The room for this block may be what a pool has given back.
  if (request.allocator == Allocator::driver && may_have_trimmed_.exchange(false))
    gpus_[current_device].measured = 0;
  if (result != CUDA_SUCCESS) measure(current_device, true);
  log_.add(block);
  if (result == CUDA_SUCCESS) measure(current_device, false);
}

void MemoryCollector::on_free(const DriverCall& call) {
  const ThreadLog::OpenCall* open = context_.log.open_call();
  if (open == nullptr || result_of(call.data) != CUDA_SUCCESS) return;
  // Every one of them has the address first.
  log_free(parameters<std::uint64_t>(call.data), open->free_start);
  if (std::string_view(call.data.functionName).starts_with("cuMemFreeAsync"))
    may_have_trimmed_ = true;
}

void MemoryCollector::before_release(const DriverCall& call) {
  const std::string_view name = call.data.functionName;
  const std::scoped_lock lock(mutex_);
  VirtualMemory::Freed freed;
  if (name == "cuMemRelease") {
    virtual_memory_.release(parameters<cuMemRelease_params>(call.data).handle, freed);
  } else if (name == "cuMemUnmap") {
    const auto& given = parameters<cuMemUnmap_params>(call.data);
    virtual_memory_.unmap(given.ptr, given.size, freed);
  } else if (name == "cuMemPoolDestroy") {
    usage_.forget(parameters<CUmemoryPool>(call.data));
  }
  for (const std::uint64_t handle : freed) log_free(handle);
}

void MemoryCollector::after_management(const DriverCall& call) {
  if (result_of(call.data) != CUDA_SUCCESS) return;
  const std::string_view name = call.data.functionName;
  if (name.find("Graph") != std::string_view::npos) return follow_graph_memory(call);
  const std::scoped_lock lock(mutex_);
  if (name == "cuMemMap") {
    const auto& given = parameters<cuMemMap_params>(call.data);
    virtual_memory_.map(given.ptr, given.handle);
  } else if (name == "cuMemRetainAllocationHandle") {
    virtual_memory_.retain(*parameters<cuMemRetainAllocationHandle_params>(call.data).handle);
  }
}

// The memory nodes of all graphs share a pool, which grows at a launch and shrinks only on request.
void MemoryCollector::follow_graph_memory(const DriverCall& call) {
  trace::MemoryBlock block = block_for(call);
  const std::scoped_lock lock(mutex_);
  Gpu& gpu = gpus_[block.device];
  const std::uint64_t reserved = usage_.reserved_for_graphs(block.device);
  if (reserved < gpu.for_graphs) {
    for (const std::uint64_t address : std::exchange(gpu.graph_blocks, {})) log_free(address);
    gpu.for_graphs = 0;
  }
  block.bytes = reserved - std::exchange(gpu.for_graphs, reserved);
  if (block.bytes == 0) return;
  block.address = gpu.graph_blocks.emplace_back(~++graph_blocks_);
  block.allocator = Allocator::graph;
  block.memory = trace::MemoryKind::device;
  log_.add(block);
}

// It takes the loader's lock, and so must hold none of ours.
void MemoryCollector::attach_to_libraries() {
  const std::uint64_t libraries = stacks::Modules::loads_and_unloads();
  if (libraries == libraries_seen_ || is_attaching_.exchange(true)) return;
  usage_.load_nvml();
  has_pytorch_ = has_pytorch_ || attach_to_pytorch(log_);
  has_cupy_ = has_cupy_ || attach_to_cupy(log_);
  libraries_seen_ = libraries;
  is_attaching_ = false;
}

trace::MemoryBlock MemoryCollector::block_for(const DriverCall& call) const {
  trace::MemoryBlock block{};
  if (call.data.context != nullptr) context_.cupti.get_device_id(call.data.context, &block.device);
  const ThreadLog::OpenCall* open = context_.log.open_call();
  if (open != nullptr) block.stack = open->stack;
  if (block.stack == trace::kNoStack) block.stack = context_.stack_of_call(call.function, nullptr);
  return block;
}

void MemoryCollector::log_free(std::uint64_t address, trace::Nanoseconds time) const {
  if (address != 0) log_.add({.time = time, .address = address, .change = BlockChange::freed});
}

void MemoryCollector::measure(std::uint32_t device, bool is_urgent) {
  constexpr trace::Nanoseconds kInterval = 100'000'000;
  trace::Nanoseconds& measured = gpus_[device].measured;
  const trace::Nanoseconds now = context_.cupti.now();
  if (now - measured < (is_urgent ? kInterval / 100 : kInterval)) return;
  trace::MemoryUsage usage = usage_.measure(device);
  usage.time = now;
  measured = context_.cupti.now();
  if (usage.total != 0) context_.log.append(ThreadLog::Kind::memory_usage, usage);
}

}  // namespace gprof_lite::injector::memory
