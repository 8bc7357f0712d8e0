#include "injector/collectors/stacks/burst_stacks.h"

namespace gprof_lite::injector::stacks {

BurstStacks::BurstStacks(CollectorContext& context) : context_(context) {
  context.on_traced_call = std::bind_front(&BurstStacks::on_call, this);
  context.decoder_for(ThreadLog::Kind::burst_call) = [this](const ThreadLog::Record& record,
                                                            EventQueue& events) {
    const auto call = record.as<trace::BurstCall>();
    stacks_.raw.send_up_to(call.stack, events);
    events.add(call);
  };
}

void BurstStacks::on_call(ApiRole role, const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  if (!is_launch(role) && !name.starts_with("cuMemcpy") && !name.starts_with("cuMemset")) return;
  const StackId stack = stacks_.own(role == ApiRole::launches_kernel ? data.symbolName : nullptr);
  context_.log.append(ThreadLog::Kind::burst_call,
                      trace::BurstCall{context_.cupti.now(), data.correlationId, stack});
}

}  // namespace gprof_lite::injector::stacks
