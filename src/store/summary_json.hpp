// The JSON that scripts read: `--json` and summary.json. docs/format.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "model/sweep.hpp"
#include "text/json_writer.hpp"

namespace wattmark {

std::string to_json(const Summary& summary);
std::string to_json(const SetSummary& set);

/// Throws if it is damaged or of a newer format.
Summary summary_from_json(std::string_view text);

std::string to_json(const Named<Baseline>& baselines);
Named<Baseline> baselines_from_json(std::string_view text);

/// The same as `to_json`, without holding it all in memory.
void write_json(const Summary& summary, const TextSink& sink);
void write_json(const SetSummary& set, const TextSink& sink);
void write_json(const SetSummary& set, const Acceptance& acceptance, const TextSink& sink);
void write_json(const SetSummary& set, const SettingRanking& ranking, const TextSink& sink);
void write_json(const SweepResult& sweep, bool with_runs, const TextSink& sink);
void write_json(const Acceptance& acceptance, const TextSink& sink);

}  // namespace wattmark
