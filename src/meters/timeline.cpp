#include "meters/timeline.hpp"

#include <map>

namespace wattmark {
namespace {

/// A script needs a moment to reach its first mark or its next, and that moment is no phase.
constexpr Seconds kShortestUnnamedPhase{0.1};

}  // namespace

void Timeline::begin_trial(Seconds time, bool warmup) {
  if (is_open()) end_trial(time, {.status = Status::interrupted});
  if (!trials_.empty()) time = std::max(time, trials_.back().end);
  trials_.push_back({.warmup = warmup, .begin = time});
  latest_cells_ = {};
  open_segment(time, "");
}

void Timeline::mark(Seconds time, const Marked& marked) {
  if (!is_open()) return;
  open_segment(close_segment(time), marked.name.empty() ? std::string(kNoPhase) : marked.name,
               marked.continues);
  for (const std::string& name : marked.inside) {
    const size_t* outer = latest_cell_of(name);
    if (outer == nullptr) continue;
    PhaseRecord& phase = phases_[*outer];
    (*outer == open_cells_[0] ? phase.has_overlaps : phase.has_phases_inside) = true;
    phase.entries.back().end = trials_.back().end;
    open_cells_.push_back(*outer);
  }
}

const size_t* Timeline::latest_cell_of(const std::string& phase) const {
  const auto found = latest_cells_.find(phase);
  return found != latest_cells_.end() ? &found->second : nullptr;
}

void Timeline::add_work(const WorkStated& stated) {
  const size_t* cell = latest_cell_of(stated.phase);
  if (cell == nullptr || !(stated.work.amount > 0)) return;
  PhaseRecord& phase = phases_[*cell];
  if (!phase.work) phase.work = {0, stated.work.unit};
  phase.work->amount += stated.work.amount;
  phase.has_mixed_units = phase.has_mixed_units || phase.work->unit != stated.work.unit;
}

void Timeline::cut_short(const std::string& phase) {
  if (const size_t* cell = latest_cell_of(phase)) phases_[*cell].entries.back().is_cut_short = true;
}

void Timeline::cut_short_open_phases() {
  for (const size_t cell : open_cells_) phases_[cell].entries.back().is_cut_short = true;
}

void Timeline::end_trial(Seconds time, const TrialEnded& ending) {
  if (!is_open()) return;
  if (ending.status != Status::ok) cut_short_open_phases();
  trials_.back().end = close_segment(time);
  trials_.back().ending = ending;
  edges_.push_back({trials_.back().end, trials_.back().last_cell, std::nullopt});
}

void Timeline::report(const Reported& reported) {
  if (!trials_.empty()) trials_.back().reported.push_back(reported);
}

void Timeline::open_segment(Seconds time, const std::string& phase, bool continues) {
  Trial& trial = trials_.back();
  const std::optional<size_t> before =
      trial.cells.empty() ? std::nullopt : std::optional(trial.last_cell);
  const auto [entry, is_new] = latest_cells_.try_emplace(phase, phases_.size());
  trial.last_cell = entry->second;
  if (is_new) {
    trial.cells.emplace_back(phase, trial.last_cell);
    phases_.emplace_back();
  }
  PhaseRecord& record = phases_[trial.last_cell];
  if (is_new || !continues) {
    record.entries.push_back({time});
  } else {
    record.entries.back().end = trial.end;
  }
  if (before != trial.last_cell) {
    ++record.stretches;
    edges_.push_back({time, before, trial.last_cell});
  }
  open_cells_ = {trial.last_cell};
  segments_.push_back({time, trial.end, trial.last_cell});
  reach(time);
}

Seconds Timeline::close_segment(Seconds time) {
  Segment& segment = segments_.back();
  segment.end = std::max(time, segment.begin);
  PhaseRecord& record = phases_[segment.cell];
  record.duration += segment.end - segment.begin;
  record.entries.back().duration += segment.end - segment.begin;
  for (const size_t cell : open_cells_) phases_[cell].entries.back().end = segment.end;
  open_cells_.clear();
  reach(segment.end);
  return segment.end;
}

Seconds Timeline::duration_of(size_t cell) const {
  const bool is_growing = is_open() && segments_.back().cell == cell;
  return phases_[cell].duration + (is_growing ? horizon_ - segments_.back().begin : Seconds(0));
}

const Trial* Timeline::trial_holding(Seconds from, Seconds to, Seconds slack) const {
  const auto trial = std::ranges::partition_point(
      trials_, [&](const Trial& each) { return each.end + slack < to; });
  return trial != trials_.end() && trial->begin - slack <= from ? &*trial : nullptr;
}

std::vector<Scope> Timeline::trial_scopes() const {
  const auto rank = [](const Trial& trial) {
    if (trial.was_abandoned()) return -1;
    if (trial.warmup) return 0;
    return trial.succeeded() ? 2 : 1;
  };
  int best = 0;
  for (const Trial& trial : trials_) best = std::max(best, rank(trial));
  std::vector<Scope> scopes;
  for (const Trial& trial : trials_) {
    Scope scope{.trial = &trial, .is_whole_trial = true, .is_counted = rank(trial) == best};
    for (const auto& [phase, cell] : trial.cells) {
      scope.cells.push_back(cell);
      scope.duration += duration_of(cell);
    }
    scopes.push_back(std::move(scope));
  }
  return scopes;
}

Named<std::vector<Scope>> Timeline::phase_scopes() const {
  Named<std::vector<Scope>> phases;
  std::map<std::string, size_t> positions;
  for (const Scope& whole : trial_scopes()) {
    if (whole.cells.size() < 2) continue;
    for (const auto& [phase, cell] : whole.trial->cells) {
      const auto [position, is_new] = positions.emplace(phase, phases.size());
      if (is_new) phases.emplace_back(phase, std::vector<Scope>());
      phases[position->second].second.push_back({.trial = whole.trial,
                                                 .cells = {cell},
                                                 .duration = duration_of(cell),
                                                 .is_counted = whole.is_counted,
                                                 .stretches = phases_[cell].stretches});
    }
  }
  std::erase_if(phases, [](const auto& phase) {
    const bool is_named = !phase.first.empty() && phase.first != kNoPhase;
    return std::ranges::none_of(phase.second, [&](const Scope& scope) {
      return scope.is_counted && (is_named || scope.duration >= kShortestUnnamedPhase);
    });
  });
  if (!phases.empty() && phases[0].first.empty()) phases[0].first = kBeforeFirstPhase;
  return phases;
}

}  // namespace wattmark
