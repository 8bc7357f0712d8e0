#include "analysis/critical_path/caveats.h"

#include <fmt/format.h>

#include "analysis/advice/format.h"
#include "base/text.h"

namespace gprof_lite::analysis::critical_path {
namespace {

bool matters(const Graph& graph, Time time) {
  return time > (graph.program_end - graph.program_start) / 100;
}

bool has_suspect_pauses(const Graph& graph) {
  return graph.doubts.suspect_pauses > graph.doubts.work_time / 5;
}

}  // namespace

std::vector<Warning> caveats_of(const Graph& graph, const ProcessReport& process) {
  const Doubts& doubts = graph.doubts;
  std::vector<Warning> caveats;
  const auto add = [&caveats]<class... Values>(bool applies, fmt::format_string<Values...> text,
                                               Values&&... values) {
    if (applies) caveats.push_back(caveat(fmt::format(text, std::forward<Values>(values)...)));
  };
  constexpr std::string_view kRecord = "Run the program with --dependency-analysis to record them.";
  add(!process.complete() || doubts.untimed_work != 0,
      "Some work is missing or has no timestamps. Its time counts as {} on the critical path.",
      kOtherTime);
  add(process.api_calls.empty(),
      "No API calls were traced, so the critical path has only the GPU's work, and a prediction "
      "keeps every gap in it.");
  add(!process.api_calls.empty() && doubts.work_without_call != 0,
      "The profile lacks the call of {} of GPU work, which the critical path ties only to other "
      "work.",
      counted(doubts.work_without_call, "piece"));
  add(doubts.windows > 1,
      "Tracing was off between {} windows. On the critical path that time counts as {}, and no "
      "dependency crosses it.",
      doubts.windows, kOtherTime);
  add(matters(graph, doubts.unexplained_waiting),
      "For {}, the host waited for something that the profile lacks: work from before the window, "
      "a host function or another process. A prediction keeps that time.",
      advice::format_time(nanoseconds(doubts.unexplained_waiting)));
  add(has_suspect_pauses(graph),
      "For {}, a thread made no call until just after its GPU work had ended. If it waited for "
      "that "
      "outside CUDA, the critical path misses it, and a prediction promises too little.",
      advice::format_time(nanoseconds(doubts.suspect_pauses)));
  add(matters(graph, doubts.between_polls),
      "The critical path counts {} between polls of an event or a stream as waiting. If the host "
      "did "
      "needed work then, a prediction is wrong by up to that much.",
      advice::format_time(nanoseconds(doubts.between_polls)));
  add(doubts.has_unknown_streams,
      "The profile does not say which streams wait for the default stream, so the critical path "
      "infers "
      "that from the times, and a prediction may promise too much.");
  add(doubts.guessed_waits != 0,
      "The stream or event of {} has no record, so the critical path infers it from the times, and "
      "a prediction may promise too much.{}{}",
      counted(doubts.guessed_waits, "wait"), doubts.has_wait_records ? "" : " ",
      doubts.has_wait_records ? "" : kRecord);
  add(doubts.guessed_graph_launches != 0,
      "The edges of a CUDA graph with branches are unknown in {}, so the critical path infers them "
      "from the times, and a prediction may promise too much. {}",
      counted(doubts.guessed_graph_launches, "graph launch", "graph launches"),
      doubts.has_edge_records ? "Those of child graphs and conditions are never recorded."
                              : kRecord);
  add(doubts.contradictions + doubts.cycles != 0,
      "The critical path leaves out {}, which the recorded times contradict or which form a cycle.",
      counted(doubts.contradictions + doubts.cycles, "dependency", "dependencies"));
  add(doubts.has_cut_chain,
      "A CUDA graph has a very long chain of nodes without work. The critical path does not follow "
      "it to its end, so a prediction may promise too much.");
  add(doubts.host_functions != 0,
      "CUPTI does not time host functions, and the run queues {}. On the critical path each counts "
      "as "
      "{}. A thread that waits for one seems to run its own code, so a prediction may promise too "
      "little.",
      doubts.host_functions, kOtherTime);
  add(doubts.doubtful_joins != 0,
      "The critical path takes the first thread to have waited for others to end, though it made "
      "no "
      "call until well after. If it was working meanwhile, a prediction promises too much.");
  add(doubts.independent_threads != 0,
      "The critical path takes {} to be independent of the first. If threads wait for each other "
      "outside CUDA, it misses that, and a prediction may promise too little.",
      counted(doubts.independent_threads, "more thread"));
  if (doubts.hand_offs != 0) {
    caveats.push_back(
        {"critical_path_note",
         fmt::format("The critical path has {} between threads, where one went on just as "
                     "another stopped. That is inferred from the times.",
                     counted(doubts.hand_offs, "hand-over")),
         false});
  }
  return caveats;
}

bool shows_all_waits(const Graph& graph) {
  const Doubts& doubts = graph.doubts;
  return doubts.untimed_work + doubts.work_without_call + doubts.host_functions +
                 doubts.independent_threads + doubts.cycles ==
             0 &&
         !matters(graph, doubts.unexplained_waiting) && !has_suspect_pauses(graph);
}

}  // namespace gprof_lite::analysis::critical_path
