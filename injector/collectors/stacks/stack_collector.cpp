#include "injector/collectors/stacks/stack_collector.h"

#include <algorithm>

namespace gprof_lite::injector::stacks {
namespace {

constexpr std::string_view kWantedCalls[] = {
    "Launch",      "Memcpy",      "Memset",      "Prefetch",      "Synchronize", "Malloc",
    "MemAlloc",    "HostAlloc",   "Free",        "HostRegister",  "MemCreate",   "ModuleLoad",
    "LibraryLoad", "Instantiate", "ArrayCreate", "Array3DCreate", "GraphUpload"};

}  // namespace

StackCollector::StackCollector(CollectorContext& context)
    : stacks_(context.sender), graph_nodes_(context, stacks_) {
  const trace::Settings& settings = context.settings;
  if (settings.sample_frequency != 0) sampler_.emplace(context, stacks_);
  context.sender.post_event(trace::StackSettings{settings.sample_frequency,
                                                 settings.samples_all_threads, settings.memory});

  const ApiTable table(context.cupti);
  for (const ApiTable::Entry& entry : table.entries()) {
    wanted_[ApiTable::slot(entry.function)] = std::ranges::any_of(kWantedCalls, [&](auto part) {
      return entry.callback_name.find(part) != std::string_view::npos;
    });
  }
  context.stack_of_call = [this](trace::ApiFunction function, const char* kernel) {
    const bool is_wanted = function.id < ApiTable::kMaxIds && wanted_[ApiTable::slot(function)];
    return is_wanted ? stacks_.own(kernel) : trace::kNoStack;
  };
  context.stack_of_tensor = [this] { return stacks_.own_without_native(); };
  context.send_stack = std::bind_front(&RawStacks::send_up_to, &stacks_.raw);
}

void StackCollector::flush(const FlushRequest& request) {
  if (!sampler_) return;
  sampler_->flush();
  if (request.last) sampler_->stop();
}

}  // namespace gprof_lite::injector::stacks
