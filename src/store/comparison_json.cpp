#include "store/comparison_json.hpp"

#include "store/json_io.hpp"

namespace wattmark {
namespace json {

void fields(Out& io, Difference& x) {
  constexpr std::array kKinds{"gpu", "host", "parameter", "software", "method"};
  io("name", x.name);
  io("kind", kKinds.at(static_cast<size_t>(x.kind)));
  io("values", x.values);
  io("benchmarks", x.benchmarks);
}

void fields(Out& io, SideResult& x) {
  io("value", x.value);
  if (x.value) io("trials", static_cast<int>(x.values.size()));
  io("partial", x.partial, kSparse);
  io("ratio", x.ratio);
  io("interval", x.interval);
  io("words", x.words, kSparse);
}

void fields(Out& io, ComparedMetric& x) {
  io("unit", x.unit);
  io("better", x.better);
  io("sides", x.sides);
}

void fields(Out& io, Crashes& x) {
  io("crashed", x.crashed);
  io("trials", x.trials);
  io("p_value", x.p_value);
  io("words", x.words, kSparse);
}

void fields(Out& io, HostChange& x) {
  io("host", x.host);
  io("metric", x.metric);
  io("side", static_cast<int>(x.side));
  fields(io, x.result);
}

void fields(Out& io, ComparedBenchmark& x) {
  io("name", x.name);
  io("headline", x.headline);
  io("words", x.words);
  io("metrics", x.metrics);
  io("crashes", x.crashes);
  if (x.paired_hosts == 0) return;
  io("paired_hosts", static_cast<int>(x.paired_hosts));
  io("hosts", x.hosts);
}

void fields(Out& io, RankedSide& x) {
  io("side", static_cast<int>(x.side));
  io("speed", x.speed);
  io("tied", x.is_tied);
}

void fields(Out& io, Comparison& x) {
  io("format", kFormat);
  io("sides", x.labels);
  io("basis", kBasisNames.at(static_cast<size_t>(x.basis)));
  io("refusal", x.refusal, kSparse);
  io("score", x.score, kSparse);
  io("scored", x.scored, kSparse);
  io("ranking", x.ranking, kSparse);
  io("benchmarks", x.benchmarks);
  io("differences", x.differences);
  io("warnings", x.warnings);
  io("notes", x.notes);
}

void fields(Out& io, Check& x) {
  io("benchmark", x.benchmark);
  io("metric", x.metric);
  io("host", x.host, kSparse);
  io("verdict", kVerdictNames.at(static_cast<size_t>(x.verdict)));
  io("reason", x.reason);
  io("unit", x.unit);
  io("better", x.better);
  io("base", x.base);
  io("new", x.value);
  io("trials", x.trials);
  io("ratio", x.ratio);
  io("interval", x.interval);
  io("trials_needed", x.trials_needed);
  io("runs_needed", x.runs_needed);
}

/// A check that has no verdict.
struct NotJudged {
  Check* check;
};

void fields(Out& io, NotJudged& x) {
  io("unit", x.check->unit);
  io("better", x.check->better);
  io("base", x.check->base);
  io("new", x.check->value);
  io("ratio", x.check->ratio);
  io("interval", x.check->interval);
}

void fields(Out& io, GateResult& x) {
  io("format", kFormat);
  io("verdict", kVerdictNames.at(static_cast<size_t>(x.verdict)));
  io("reason", x.reason);
  io("sides", x.labels);
  io("threshold", x.threshold);
  io("confidence", x.confidence);
  io("trials_needed", x.trials_needed);
  io("runs_needed", x.runs_needed);
  io("metrics", x.checks);
  Named<NotJudged> not_judged;
  for (auto& [name, check] : x.not_judged) not_judged.emplace_back(name, NotJudged{&check});
  io("not_judged", not_judged, kSparse);
  io("order", x.order, kSparse);
  io("seed", x.seed);
  io("path", x.path, kSparse);
  io("differences", x.differences);
  io("warnings", x.warnings);
  io("notes", x.notes);
}

}  // namespace json

std::string to_json(const Comparison& comparison) {
  return json::to_text(comparison, 4);
}

std::string to_json(const GateResult& result) {
  return json::to_text(result, 3);
}

}  // namespace wattmark
