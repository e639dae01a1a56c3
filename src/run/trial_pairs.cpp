#include "run/trial_pairs.hpp"

#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

constexpr std::array kSides{"base", "new"};

}  // namespace

TrialPairs::TrialPairs(Plan plan, std::array<std::string, 2> commands, RunOptions run_options,
                       std::function<void(const std::string&)> progress)
    : plan_(std::move(plan)),
      commands_(std::move(commands)),
      run_options_(std::move(run_options)),
      progress_(std::move(progress)),
      folder_(run_options_.destination, plan_.name) {
  plan_.repeat = 1;
  plan_.warmup = 0;
  // However short the trials, the first learns all about the GPUs, and the others are told it.
  plan_.is_survey = true;
  run_options_.driver.keep_between_runs();
  run_options_.is_silent = true;
  run_options_.shows_status = false;
}

void TrialPairs::warm_up(int trials) {
  for (int number = 1; number <= trials; ++number) {
    for (size_t side = 0; side < kSides.size(); ++side) {
      std::optional<Summary> trial =
          run(side, "warm-up", Path("warmup") / strf("{}-{}", kSides.at(side), number));
      if (trial && trial->status != Status::ok) failed_warmups_.at(side) = std::move(trial);
    }
  }
}

std::optional<Summary> TrialPairs::run(size_t side) {
  if (failed_warmups_.at(side) && !interruption_) return failed_warmups_.at(side);
  const int number = ++counts_.at(side);
  return run(side, strf("trial {}", number), Path(kSides.at(side)) / strf("{:03}", number));
}

std::optional<Summary> TrialPairs::run(size_t side, const std::string& label, const Path& place) {
  if (!interruption_) interruption_ = signals_.last_unignored();
  if (interruption_) return std::nullopt;
  plan_.command = {"sh", "-c", commands_.at(side)};
  run_options_.destination = {.exact = folder_.path() / place};
  Measured measured = measure(plan_, run_options_);
  plan_.is_survey = false;
  folder_.keep();
  if (measured.grid_was_late) run_options_.grid_timeout = Seconds(0);
  interruption_ = measured.interruption;
  if (interruption_) return std::nullopt;
  const Summary& trial = measured.summary;
  progress_(strf("  {:<4} {}: {}", kSides.at(side), label,
                 trial.status == Status::ok ? brief(trial.results[metric::kWallTime])
                                            : strf("{}; see {}", name_of(trial.status),
                                                   RunFolder{trial.path}.errors().string())));
  return std::move(measured.summary);
}

}  // namespace wattmark
