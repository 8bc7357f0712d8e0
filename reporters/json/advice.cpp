#include "reporters/json/parts.h"

namespace gprof_lite::reporters::json {

void write_advice(JsonWriter& json, const advice::Advice* advice) {
  if (advice == nullptr) return json.value(nullptr);
  json.object([&] {
    json.member("wall_ns", advice->wall_time);
    json.key("parts").objects(advice->parts, [&](const advice::Part& part) {
      json.member("key", part.key);
      json.member("label", part.label);
      json.member("time_ns", part.time);
      json.member("detail", or_null(part.detail));
    });
    json.key("findings").objects(advice->findings, [&](const advice::Finding& finding) {
      json.member("rule", finding.rule);
      json.member("title", finding.title);
      json.member("estimated_saving_ns", finding.saving);
      json.member("evidence", finding.evidence);
      json.member("fix", finding.fix);
    });
    json.member("notes", advice->notes);
  });
}

}  // namespace gprof_lite::reporters::json
