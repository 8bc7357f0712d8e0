#include "analysis/advice/advice.h"
#include "reporters/json/sections.h"

namespace gprof_lite::reporters::json {

std::string to_json(const advice::Advice& advice) {
  Json parts = Json::array();
  for (const advice::Part& part : advice.parts) {
    parts.push_back({{"key", part.key},
                     {"label", part.label},
                     {"time_ns", part.time},
                     {"detail", json::text_or_null(part.detail)}});
  }
  Json findings = Json::array();
  for (const advice::Finding& finding : advice.findings) {
    findings.push_back({{"rule", finding.rule},
                        {"title", finding.title},
                        {"estimated_saving_ns", finding.saving},
                        {"evidence", finding.evidence},
                        {"fix", finding.fix}});
  }
  return json::nested({{"wall_ns", advice.wall_time},
                       {"parts", std::move(parts)},
                       {"findings", std::move(findings)},
                       {"notes", advice.notes}},
                      3);
}

}  // namespace gprof_lite::reporters::json
