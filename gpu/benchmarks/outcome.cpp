#include "benchmarks/outcome.hpp"

#include <numeric>

#include "model/run.hpp"
#include "text/json_writer.hpp"

namespace wattmark::gpu {
namespace {

const Figure* figure_named(const std::vector<Figure>& figures, std::string_view name) {
  const auto found = std::find_if(figures.begin(), figures.end(),
                                  [&](const Figure& each) { return each.kind.name == name; });
  return found != figures.end() ? &*found : nullptr;
}

/// The machine has a figure only if each of its devices does.
Figure combined(const Kind& kind, const std::vector<Member>& members) {
  std::vector<double> values;
  for (const Member& member : members) {
    const Figure* own = figure_named(member.figures, kind.name);
    if (own == nullptr || !own->value)
      return {kind, std::nullopt, own != nullptr ? own->reason : "a device lacks it"};
    values.push_back(*own->value);
  }
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  switch (kind.across) {
    case Across::mean: return {kind, sum / static_cast<double>(values.size())};
    case Across::most: return {kind, std::ranges::max(values)};
    case Across::least: return {kind, std::ranges::min(values)};
    default: return {kind, sum};
  }
}

std::vector<Figure> machines_figures(const std::vector<Member>& members) {
  std::vector<Figure> figures;
  for (const Member& member : members) {
    for (const Figure& own : member.figures) {
      if (own.kind.across != Across::none && figure_named(figures, own.kind.name) == nullptr)
        figures.push_back(combined(own.kind, members));
    }
  }
  return figures;
}

void put(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key);
  json.text(text);
}

void write(const std::vector<Figure>& figures, bool has_failed, JsonWriter& json) {
  constexpr std::array kDirections{"lower", "higher", "neither"};
  json.key("metrics");
  json.open('[');
  for (const auto& [kind, value, reason] : figures) {
    if (has_failed && !kind.is_diagnostic) continue;
    json.open('{');
    put(json, "name", kind.name);
    if (value) {
      json.key("value");
      json.number(*value);
    } else {
      put(json, "reason", reason);
    }
    put(json, "unit", kind.unit);
    put(json, "better", kDirections.at(static_cast<size_t>(kind.better)));
    if (kind.is_diagnostic) {
      json.key("diagnostic");
      json.truth(true);
    }
    json.close('}');
  }
  json.close(']');
}

}  // namespace

std::optional<double> Member::value_of(std::string_view name) const {
  const Figure* figure = figure_named(figures, name);
  return figure != nullptr ? figure->value : std::nullopt;
}

std::string Outcome::lead_with(const std::string& as, const std::vector<std::string>& names) {
  headline = {as};
  std::string lead;
  for (const std::string& name : names) {
    const auto has_it = [&](const Member& member) { return member.value_of(name).has_value(); };
    if (!std::all_of(members.begin(), members.end(), has_it)) continue;
    lead.empty() ? lead = name : headline.emplace_back(name);
  }
  for (Member& member : members) {
    if (const Figure* figure = figure_named(member.figures, lead)) {
      Figure copy = *figure;
      copy.kind.name = as;
      member.figures.insert(member.figures.begin(), std::move(copy));
    } else if (failure().empty()) {
      const auto has_reason = [](const Figure& each) { return !each.reason.empty(); };
      const auto why = std::find_if(member.figures.begin(), member.figures.end(), has_reason);
      if (why != member.figures.end())
        member.failure = "nothing could be measured, as " + why->reason;
    }
  }
  return lead;
}

std::string Outcome::failure() const {
  std::vector<std::string> failures;
  if (!missing_gpus.empty()) failures.push_back(missing_gpus);
  for (const Member& member : members) {
    const DeviceFacts& facts = member.device->facts;
    const std::string& place = facts.id();
    if (!member.failure.empty())
      failures.push_back(
          strf("{}{}: {}", facts.name, place.empty() ? "" : strf(" ({})", place), member.failure));
  }
  return join(failures, ". ");
}

std::string to_json(const Outcome& outcome) {
  const std::string failure = outcome.failure();
  JsonWriter json(4);
  json.open('{');
  put(json, "wattmark_gpu", program_version());
  put(json, "benchmark", outcome.benchmark);
  if (!failure.empty()) put(json, "failure", failure);
  if (!outcome.obstacles.empty()) {
    json.key("obstacles");
    json.open('[');
    for (const Obstacle& obstacle : outcome.obstacles) {
      json.open('{');
      put(json, "reason", obstacle.reason);
      put(json, "remedy", obstacle.remedy);
      put(json, "kind", obstacle.is_fault || obstacle.is_cuda_error ? "fault" : "not_installed");
      json.close('}');
    }
    json.close(']');
  }
  json.key("parameters");
  json.open('{');
  for (const auto& [name, value] : outcome.parameters) put(json, name, value);
  json.close('}');
  json.key("headline");
  json.open('[');
  for (const std::string& name : outcome.headline) json.text(name);
  json.close(']');
  json.key("notes");
  json.open('{');
  for (const Diagnostic& diagnostic : outcome.diagnostics)
    put(json, diagnostic.code, diagnostic.message());
  json.close('}');
  write(machines_figures(outcome.members), !failure.empty(), json);
  json.key("devices");
  json.open('[');
  for (const Member& member : outcome.members) {
    const DeviceFacts& facts = member.device->facts;
    json.open('{');
    put(json, "name", facts.name);
    put(json, "kind", facts.is_cpu ? "cpu" : "gpu");
    put(json, "uuid", facts.uuid);
    if (!facts.slice.empty()) put(json, "slice", facts.slice);
    put(json, "pci_address", facts.pci_address);
    put(json, "backend", facts.backend);
    write(member.figures, !failure.empty(), json);
    json.close('}');
  }
  json.close(']');
  json.close('}');
  return json.finish();
}

}  // namespace wattmark::gpu
