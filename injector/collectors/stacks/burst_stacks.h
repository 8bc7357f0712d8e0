#pragma once

#include "injector/collectors/context.h"
#include "injector/collectors/stacks/call_stacks.h"

namespace gprof_lite::injector::stacks {

// For --stacks with --continuous: sends the stack of each driver call that queues traced work.
class BurstStacks final : public Collector {
 public:
  explicit BurstStacks(CollectorContext& context);

 private:
  void on_call(ApiRole role, const CUpti_CallbackData& data);

  CollectorContext& context_;
  // A burst seldom has both a backward kernel and its forward call.
  CallStacks stacks_{context_.sender, /*finds_forward_calls=*/false};
};

}  // namespace gprof_lite::injector::stacks
