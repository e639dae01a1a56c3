
#include <cmath>

#include "carbon/schedule.hpp"
#include "cli/command.hpp"
#include "cli/forecast.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "present/carbon_text.hpp"
#include "present/quantities.hpp"
#include "results/past_jobs.hpp"
#include "store/carbon_json.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"
#include "text/time_zone.hpp"

namespace wattmark {
namespace {

Watts parse_power(std::string_view text) {
  const std::optional<double> watts =
      text.ends_with("mW") ? std::nullopt
                           : parse_scaled(text, {{"", 1}, {"w", 1}, {"kw", 1e3}, {"mw", 1e6}});
  if (!watts || *watts <= 0 || *watts > 1e10)
    throw Error("'{}' is not a power, such as 350W or 1.2kW", text);
  return Watts(*watts);
}

template <int kDays>
Seconds parse_days_up_to(std::string_view text) {
  const Seconds duration = parse_duration(text);
  if (duration > kDay * kDays) throw Error("'{}' is too long. The most is {}d", text, kDays);
  return duration;
}

constexpr Option kPower{"power", "1kW", "A steady power, in place of a run", parse_power};
constexpr Option kDuration{"duration", "2h", "For how long", parse_days_up_to<366>};
constexpr Option kWithin{"within", "24h", "The latest start, counted from the earliest",
                         parse_days_up_to<31>};
constexpr Option kFrom{"from", "TIME", "The earliest start; default: now"};

Period window_from(const Settings& settings) {
  const auto parse_start = [&](const std::string& text) {
    const std::optional<Seconds> start = parse_moment(text, settings.text(option::kTimezone));
    if (!start)
      throw Error("'{}' is not a time such as 2026-03-01T14:30 or 2026-03-01T14:30Z", text);
    return *start;
  };
  const std::vector<Seconds> given = settings.all(kFrom, parse_start);
  const Seconds from = round_down(given.empty() ? unix_time() : given[0], Seconds(1));
  const Seconds within = settings.get(kWithin).value_or(kDay);
  return {from, from + round_down(within, Seconds(1))};
}

std::vector<PastJob> jobs_from(const Settings& settings) {
  const std::optional<Watts> power = settings.get(kPower);
  const std::optional<Seconds> duration = settings.get(kDuration);
  if (settings.operands.empty() ? !power || !duration : power || duration)
    throw Error("carbon plan takes earlier runs, or else both --power and --duration");
  if (power && duration) {
    if (*duration <= Seconds(0)) throw Error("--duration must be more than nothing");
    return {{{quantity(power->value, "W"), {{}, {*duration, *power * *duration}}}}};
  }
  std::vector<PastJob> jobs;
  for (const std::string& path : settings.operands) {
    if (settings.is_given(option::kPhase) || settings.is_given(option::kCount)) {
      jobs.push_back(job_from(forecast_for(path, settings)));
    } else {
      append(jobs, past_jobs_in(path, sources_from(settings, false)));
    }
  }
  for (const PastJob& past : jobs) {
    if (past.job.profile.back().time > kDay * 366)
      throw Error("{} lasts over a year, which is too long to plan", past.job.name);
  }
  return jobs;
}

/// Slurm reads local time. In the hour that repeats when summer time ends, this gives a delay.
std::string sbatch_begin(Seconds start) {
  const Seconds now = unix_time();
  if (start <= now && start > now - Seconds(60)) return "now";
  std::string local = local_date(start, "%Y-%m-%dT%H:%M:%S");
  const auto reads_the_same = [&](Seconds shift) {
    return local_date(start + shift, "%Y-%m-%dT%H:%M:%S") == local;
  };
  if (start > now && (reads_the_same(kHour) || reads_the_same(kHour * -1)))
    return strf("now+{:.0f}", std::ceil((start - now).value));
  return local;
}

int plan(const Settings& settings) {
  const std::vector<CarbonSource> named = carbon_sources_from(settings);
  const Period window = window_from(settings);
  GridAccess access = grid_access_from(settings);
  access.is_user_waiting = true;
  Grids grids(access);
  std::vector<Schedule> schedules;
  for (const PastJob& past : jobs_from(settings)) {
    const bool keeps_source =
        past.source && !past.source->is_default && !settings.is_given(option::kCarbon);
    for (CarbonSource source : keeps_source ? std::vector{*past.source} : named) {
      if (past.source) source.pue = past.source->pue;
      if (settings.is_given(option::kPue)) source.pue = named[0].pue;
      const Period needed{window.begin, window.end + past.job.profile.back().time};
      Schedule& plan = schedules.emplace_back(schedule(
          past.job, source, source.varies ? grids.read(source, needed) : GridRead{}, window));
      if (plan.best) plan.sbatch_begin = sbatch_begin(plan.best->time);
      append(plan.warnings, past.warnings);
    }
  }
  const Ranking ranking = rank(std::move(schedules));
  print(settings.wants_json() ? to_json(ranking) : ranking_text(ranking, stdout_style()));
  return ranking.schedules[0].best ? 0 : exit_status::kInconclusive;
}

}  // namespace

Subcommand carbon_plan_subcommand() {
  return {
      .name = "carbon plan",
      .purpose = "Find when a job would emit least",
      .example = "wattmark carbon plan --power 1kW --duration 2h --carbon gb:London",
      .operands = {Operands::any, "PATH",
                   "Earlier runs, nvidia-smi logs or forecasts, whose power the job will follow"},
      .options = list_of(
          kPower, kDuration, option::kPhase.with_help("Plan the job that forecast describes"),
          option::kCount, kWithin, kFrom,
          option::kCarbon.with_help("Default: the run's own. Repeat it to rank places",
                                    option::kRepeats),
          option::kPue, option::kTimezone, option::kColumns, option::kGpuCount, option::kJson),
      .run = plan};
}

}  // namespace wattmark
