#include "carbon/embodied.hpp"

#include <map>

#include "model/strf.hpp"
#include "model/utc.hpp"

namespace wattmark {
namespace {

constexpr Seconds kUsualLife = kYear * 4;

/// By the driver's name. docs/carbon.md gives the sources.
std::optional<Grams> published_figure(std::string_view name) {
  if (name.starts_with("NVIDIA ")) name.remove_prefix(7);
  if (name == "A100-PCIE-40GB") return Grams(181e3);
  if (name == "H100 80GB HBM3" || name.starts_with("H100 SXM")) return Grams(164e3);
  if (name == "B200") return Grams(284e3);
  return std::nullopt;
}

double share_of(const Host& host) {
  if (!host.usable_cpu_count || host.cpu_count.value_or(0) <= 0) return 1;
  return std::min(1.0, static_cast<double>(*host.usable_cpu_count) / *host.cpu_count);
}

std::string with_share(double share, const std::string& what) {
  return share == 1 ? what : strf("{:.3g}% of {}", share * 100, what);
}

}  // namespace

Series record_embodied(const Hardware& hardware, const Costing& costing,
                       const std::vector<Scope>& scopes, Results& results) {
  Grams embodied;
  std::map<double, size_t> cards;
  std::string why_missing;
  for (const GpuFacts& gpu : hardware.gpus) {
    const std::optional<Grams> figure =
        costing.embodied_gpu ? costing.embodied_gpu : published_figure(gpu.name);
    if (!figure) {
      why_missing = strf("no figure is known for making {}; give one with --embodied-gpu",
                         gpu.name.empty() ? "this GPU" : gpu.name);
    } else if (gpu.shared && !costing.share) {
      why_missing = "the job has only a part of its GPU; say how much with --share";
    } else {
      embodied += *figure * costing.share.value_or(1);
      ++cards[figure->value];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(cards.size() + 1);
  for (const auto& [grams, count] : cards) {
    parts.push_back(with_share(costing.share.value_or(1),
                               strf("{} at {:g} kg", counted(count, "GPU"), grams / 1e3)));
  }
  if (costing.embodied_host) {
    const double share = costing.share.value_or(share_of(hardware.host));
    embodied += *costing.embodied_host * share;
    parts.push_back(
        with_share(share, strf("a host at {:g} kg", costing.embodied_host->value / 1e3)));
  }
  const Seconds life = costing.lifetime.value_or(kUsualLife);
  Series series = series_over(scopes, [&](const Scope& scope) -> std::optional<Figure> {
    if (parts.empty() || scope.duration <= Seconds(0)) return std::nullopt;
    return Figure{embodied.value * (scope.duration / life), Source::estimated,
                  !why_missing.empty() || hardware.misses_gpus};
  });
  if (why_missing.empty())
    why_missing = "no GPU was measured; give the machine's figure with --embodied-host";
  record(results, metric::kEmbodiedCarbon, scopes, series,
         parts.empty() ? why_missing : "the time is not known",
         strf("{}, over a life of {:.3g} years", join(parts, " + "), life / kYear));
  return series;
}

}  // namespace wattmark
