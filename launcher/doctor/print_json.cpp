#include "base/json_writer.h"
#include "launcher/doctor/print.h"
#include "launcher/doctor/versions.h"

namespace gprof_lite::launcher::doctor {
namespace {

std::optional<std::string> cuda_or_null(int version) {
  return null_unless(version != 0, cuda_text(version));
}

void write_check(JsonWriter& out, const Check& check) {
  out.member("id", check.id);
  out.member("status", status_name(check.result.status));
  out.member("code", or_null(check.result.code));
  out.member("summary", check.result.summary);
  out.member("details", check.result.details);
  out.member("fix", or_null(check.result.fix));
}

void write_gpus(JsonWriter& out, const ProbeState& state) {
  if (state.stage < Stage::work) return out.value(nullptr);
  out.array([&] {
    for (std::size_t id = 0; id < state.gpus.size(); ++id) {
      out.object([&] {
        out.member("id", id);
        out.member("name", state.gpus[id].name);
        out.member("compute_capability", capability_text(state.gpus[id].architecture));
        out.member("memory_bytes", state.gpus[id].memory_bytes);
      });
    }
  });
}

void write_trace(JsonWriter& out, const ProbeReport& report) {
  out.member("kernel_ns", report.kernel_ns);
  out.key("warnings").array([&] {
    for (const ProbeReport::Warning& warning : report.warnings) {
      out.object([&] {
        out.member("code", warning.code);
        out.member("message", warning.message);
      });
    }
  });
}

void write_facts(JsonWriter& out, const Facts& facts) {
  out.key("driver").object([&, &state = facts.untraced.state] {
    out.member("library", or_null(state.driver));
    out.member("library_version", library_version(state.driver));
    out.member("module_version", facts.system.module_version);
    out.member("cuda_version", cuda_or_null(state.cuda_version));
  });
  write_gpus(out.key("gpus"), facts.untraced.state);
  out.key("toolkit").object([&, toolkit = facts.toolkit.value_or(Toolkit{})] {
    out.member("nvcc", or_null(toolkit.nvcc));
    out.member("cuda_version", cuda_or_null(toolkit.cuda_version));
  });
  out.key("cupti").object([&, state = facts.traced.value_or(Probe{}).state] {
    out.member("library", or_null(state.cupti));
    out.member("api_version", null_unless(state.cupti_version != 0, state.cupti_version));
  });
  out.key("trace").object([&] { write_trace(out, facts.report.value_or(ProbeReport{})); });
}

}  // namespace

std::string to_json(const Facts& facts, const Diagnosis& diagnosis) {
  JsonWriter out(JsonWriter::Layout::indented);
  out.object([&] {
    out.member("schema", 1);
    out.member("cuda_works", diagnosis.cuda_works);
    out.member("tracing_works", diagnosis.tracing_works);
    out.member("counters_allowed", diagnosis.counters_allowed);
    out.key("checks").array([&] {
      for (const Check& check : diagnosis.checks) out.object([&] { write_check(out, check); });
    });
    write_facts(out, facts);
  });
  return out.text() + '\n';
}

}  // namespace gprof_lite::launcher::doctor
