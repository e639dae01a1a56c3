#include "carbon/charge.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Times since 1970 are rounded, so a log that ends on a slot's edge may overlap the next slot.
/// Gives the most seconds that are put down to that. They are never much of the whole.
double rounding_of(const Usage& usage) {
  return std::min(1e-3, sum_of(usage.time) / 100);
}

struct Charge {
  Figure carbon;
  std::optional<Figure> intensity;
};

std::optional<Charge> charge(const Account& account, const std::optional<Figure>& energy,
                             const Usage& usage) {
  const CarbonSource& source = account.source;
  if (!energy || (!source.varies && !source.intensity)) return std::nullopt;
  const Source grid = source.is_average ? Source::estimated : Source::measured;
  Figure carbon{0, std::max(energy->source, grid), energy->partial};
  if (!source.varies) {
    carbon.value = energy->value * (Joules(source.pue) * *source.intensity).value;
    return Charge{carbon, Figure{source.intensity->value, grid}};
  }
  Joules charged;
  Grams grams;
  double missing_time = 0;
  bool has_any = false;
  for (const auto& [begin, joules] : usage.energy) {
    const Slot* slot = account.slots.at(Seconds(begin));
    if (slot == nullptr) {
      missing_time += usage.time.at(begin);
      continue;
    }
    has_any = true;
    charged += Joules(joules);
    grams += Joules(joules) * slot->intensity;
  }
  if (!has_any) return std::nullopt;
  carbon.value = grams.value * source.pue;
  carbon.partial = carbon.partial || missing_time > rounding_of(usage);
  if (charged <= Joules(0)) return Charge{carbon};
  return Charge{carbon, Figure{grams.value / (charged / kKilowattHour), grid, carbon.partial}};
}

/// Over all the trials.
std::optional<Figure> total_charged(const Footprint& footprint, const Results& results) {
  const Metric* energy = results[metric::kEnergy];
  if (energy == nullptr || !has_any(footprint.energy)) return std::nullopt;
  Figure total{.partial = energy->partial || energy->total_partial};
  for (const std::optional<Figure>& figure : footprint.energy) {
    total.value += figure.value_or(Figure()).value;
    total.partial = total.partial || !figure || figure->partial;
  }
  return total;
}

void record_per_unit(const std::vector<Scope>& scopes, const StatedWork& work, const Series& energy,
                     const Series& carbon, const Series& embodied, Results& results) {
  const auto add = [&](const MetricKind& kind, Series series, std::string_view needs) {
    // A trial that did not succeed did an unknown share of the work.
    bool any_succeeded = false;
    for (size_t i = 0; i < scopes.size(); ++i) {
      std::optional<Figure>& figure = series[i];
      const std::optional<Figure>& amount = work.amounts[i];
      if (!scopes[i].trial->succeeded() || !amount) {
        figure.reset();
      } else if (figure) {
        figure->value *= 1 / amount->value;
        figure->partial = figure->partial || amount->partial;
      }
      any_succeeded =
          any_succeeded || (scopes[i].trial->succeeded() && scopes[i].is_counted && amount);
    }
    record(results, kind.in(strf("{}/{}", kind.unit, work.unit)), scopes, series,
           any_succeeded ? strf("there is no {} figure", needs) : "no trial finished its work");
  };
  add(metric::kTimePerUnit, durations_of(scopes), "time");
  add(metric::kEnergyPerUnit, energy, "energy");
  add(metric::kCarbonPerUnit, carbon, "carbon");
  Series both = combine({carbon, embodied}, Across::sum, scopes.size());
  for (size_t i = 0; i < both.size(); ++i) {
    if (!carbon[i] || !embodied[i]) both[i].reset();
  }
  add(metric::kSci, both, results[metric::kCarbon] == nullptr ? "carbon" : "embodied carbon");
}

std::vector<ChargedSlot> charged_slots(const Ledger& ledger, const Usage& usage) {
  const Account& account = ledger.current();
  const double rounding = rounding_of(usage);
  std::vector<ChargedSlot> rows;
  for (const auto& [begin, joules] : usage.energy) {
    const Slot* slot = account.slots.at(Seconds(begin));
    if (usage.time.at(begin) <= rounding && (slot == nullptr || joules == 0)) continue;
    const Period period = slot != nullptr ? slot->period : ledger.bins.around(Seconds(begin));
    if (rows.empty() || rows.back().period != period) rows.push_back({.period = period});
    ChargedSlot& row = rows.back();
    row.energy += Joules(joules);
    if (slot == nullptr) continue;
    row.figure = *slot;
    row.carbon = row.energy * account.source.pue * slot->intensity;
  }
  return rows;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  for (const auto& [begin, seconds] : other.time) time[begin] += seconds;
  for (const auto& [begin, joules] : other.energy) energy[begin] += joules;
  return *this;
}

Usage Footprint::over_all_scopes() const {
  Usage all;
  for (const Usage& each : usage) all += each;
  return all;
}

void record_carbon(const Ledger& ledger, const Hardware& hardware, const std::vector<Scope>& scopes,
                   const Footprints& footprints, const std::optional<StatedWork>& work,
                   Results& results) {
  const Account& account = ledger.current();
  const Footprint& footprint = footprints.on(account.costing.charged_on());
  const std::string no_energy =
      strf("there is no {} figure", metric_of(account.costing.charged_on()).name);
  Series carbon(scopes.size());
  Series intensity(scopes.size());
  for (size_t i = 0; i < scopes.size(); ++i) {
    if (const auto charged = charge(account, footprint.energy[i], footprint.usage[i])) {
      carbon[i] = charged->carbon;
      intensity[i] = charged->intensity;
    }
  }
  const std::string reason = results[metric::kEnergy] == nullptr || !has_any(footprint.energy)
                                 ? no_energy
                                 : account.why_no_slots();
  record(results, metric::kCarbon, scopes, carbon, reason, footprint.covers);
  record(results, metric::kCarbonIntensity, scopes, intensity,
         results[metric::kCarbon] == nullptr ? reason : "there is no energy to weight it by");
  const Series embodied = record_embodied(hardware, account.costing, scopes, results);
  if (const std::optional<Price>& price = account.costing.price) {
    record(results, metric::kEnergyCost.in(price->currency), scopes,
           scaled(footprint.energy, account.source.pue * price->per_kwh / kKilowattHour.value),
           no_energy, strf("at {} per kWh", price->per_kwh));
  }
  if (work) record_per_unit(scopes, *work, footprints.sensors.energy, carbon, embodied, results);
}

void describe_carbon(const Ledger& ledger, const Footprints& footprints, Summary& summary) {
  for (const Account& account : ledger.accounts()) {
    const Footprint& footprint = footprints.on(account.costing.charged_on());
    const std::optional<Figure> energy = total_charged(footprint, summary.results);
    const Usage usage = footprint.over_all_scopes();
    const std::optional<Charge> charged = charge(account, energy, usage);
    CarbonSource source = account.source;
    if (source.varies && charged) {
      std::vector<Slot> used;
      for (const auto& [begin, time] : usage.time) {
        if (const Slot* slot = account.slots.at(Seconds(begin))) used.push_back(*slot);
      }
      source.basis = basis_of(used);
      source.emissions = emissions_of(used);
      if (charged->intensity) source.intensity = GramsPerKwh(charged->intensity->value);
    }
    if (&account == &ledger.current()) {
      summary.carbon = source;
      if (source.varies && energy) summary.carbon_slots = charged_slots(ledger, usage);
    } else if (!source.source.empty()) {
      summary.earlier_carbon.push_back(
          {source, account.replaced_at,
           charged ? std::optional(Grams(charged->carbon.value)) : std::nullopt,
           charged && charged->carbon.partial});
    }
  }
  summary.costing = ledger.current().costing;
}

void charge_report(const Ledger& ledger, const Hardware& hardware, const std::vector<Scope>& trials,
                   Summary& summary) {
  Results& results = summary.results;
  const Metric* energy = results[metric::kEnergy];
  if (energy == nullptr || ledger.current().source.source.empty() || trials.size() != 1) return;
  std::vector<Scope> scopes = trials;
  const Metric* time = results[metric::kWallTime];
  scopes[0].duration = Seconds(time != nullptr ? time->value : 0);
  Profile profile;
  profile.add(ledger.bins, scopes[0].cells[0], Seconds(0), scopes[0].duration, 1);
  Usage usage;
  profile.add_to(usage.time, scopes[0]);
  for (auto& [begin, share] : usage.time) {
    usage.energy[begin] = share * energy->value;
    share *= scopes[0].duration.value;
  }
  const bool is_spread = ledger.current().source.varies && usage.time.size() > 1;
  const Footprint footprint{
      {Figure{energy->value, is_spread ? Source::estimated : energy->source}}, "", {usage}};
  if (const Metric* own = results[metric::kCarbon]) {
    summary.earlier_carbon.push_back(
        {.source = {.source = summary.origin->kind, .basis = "as the file gives it"},
         .carbon = Grams(own->value)});
  }
  const auto is_replaced = [](const auto& entry) {
    return entry.first == metric::kCarbon.name || entry.first == metric::kCarbonIntensity.name;
  };
  std::erase_if(results.metrics, is_replaced);
  std::erase_if(results.absent, is_replaced);
  const Footprints footprints{footprint, footprint, {Series(1), "", {usage}}};
  record_carbon(ledger, hardware, scopes, footprints, std::nullopt, results);
  describe_carbon(ledger, footprints, summary);
}

}  // namespace wattmark
