#include <cmath>

#include "fleet/fleet.hpp"
#include "fleet/peers.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Links share switches with other traffic, so one alone must be this slow to be named.
constexpr double kLeastForOneLink = 0.25;

/// The rate below which a link is slow. One bad node of five spoils 40% of the links, so the spread
/// is taken from the faster half.
double slow_below(const std::vector<double>& rates, double middle, double threshold) {
  std::vector<double> rises{0};
  for (const double rate : rates) {
    if (rate > middle) rises.push_back(std::log(rate / middle));
  }
  return middle * std::min(1 - threshold, std::exp(-3 * 1.4826 * median(rises)));
}

struct NodeLinks {
  std::array<std::vector<double>, 2> rates;  ///< Out, and in.
  double rated = 0;
};

std::optional<Outlier> slow_node(const NodeLinks& links, double limit, double usual_rated,
                                 const FleetFindings& found) {
  std::vector<double> rates;
  std::vector<std::string> parts;
  for (size_t direction = 0; direction < 2; ++direction) {
    const std::vector<double>& own = links.rates.at(direction);
    const auto slow =
        static_cast<size_t>(std::ranges::count_if(own, [&](double rate) { return rate < limit; }));
    if (slow < 2 || slow * 2 <= own.size()) continue;
    append(rates, own);
    parts.push_back(strf("{} of its {} links {}", slow, own.size(), direction == 0 ? "out" : "in"));
  }
  if (rates.empty()) return std::nullopt;
  const double value = median(rates);
  std::string cause = join(parts, " and ") + (value > 0 ? " are slow" : " failed");
  if (links.rated > 0 && links.rated < usual_rated)
    cause +=
        strf("; its interface is at {:g} Gbit/s, not {:g}", links.rated / 1e9, usual_rated / 1e9);
  return Outlier{.benchmark = found.link_benchmark,
                 .metric = "bitrate",
                 .unit = "bit/s",
                 .value = value,
                 .median = found.usual_bitrate,
                 .ratio = value / found.usual_bitrate,
                 .peers = static_cast<int>(found.hosts.size()),
                 .cause = cause};
}

}  // namespace

bool judge_links(const std::vector<MeasuredLink>& links, double threshold, FleetFindings& found) {
  std::map<std::string, size_t> positions;
  for (const std::string& host : found.hosts) positions.emplace(host, positions.size());
  std::set<std::string> lost;
  for (const NodeProblem& problem : found.missing) {
    if (problem.benchmark.empty()) lost.insert(problem.host);
  }
  std::vector<const MeasuredLink*> kept;
  std::map<size_t, NodeLinks> nodes;
  std::vector<double> rates;
  std::vector<double> rated{0};
  for (const MeasuredLink& link : links) {
    // A test that failed because one of its nodes was lost says nothing about the link.
    if (link.bitrate == 0 && (lost.contains(link.to) || lost.contains(found.hosts[link.from])))
      continue;
    kept.push_back(&link);
    found.link_benchmark = link.benchmark;
    found.links.push_back({link.from, positions.at(link.to), link.bitrate});
    nodes[link.from].rates[0].push_back(link.bitrate);
    nodes[positions.at(link.to)].rates[1].push_back(link.bitrate);
    if (link.bitrate > 0) rates.push_back(link.bitrate);
    if (link.rated > 0) rated.push_back(nodes[link.from].rated = link.rated);
  }
  const auto senders = static_cast<size_t>(
      std::ranges::count_if(nodes, [](const auto& node) { return !node.second.rates[0].empty(); }));
  const bool is_enough = senders >= kFewestPeers && !rates.empty();
  if (!rates.empty() && !is_enough)
    found.notes.push_back({code::kTooFew, strf("{}: too few to tell. It takes {} nodes.",
                                               found.link_benchmark, kFewestPeers)});
  // With four nodes, one bad one has half of the links, and the plain median falls between.
  std::sort(rates.begin(), rates.end());
  found.usual_bitrate = rates.empty() ? 0 : rates[rates.size() / 2];
  const double limit = is_enough ? slow_below(rates, found.usual_bitrate, threshold) : 0;
  for (const auto& [host, own] : nodes) {
    std::optional<Outlier> outlier =
        is_enough ? slow_node(own, limit, median(rated), found) : std::nullopt;
    if (!outlier) continue;
    outlier->host = found.hosts[host];
    lost.insert(outlier->host);
    found.outliers.push_back(*outlier);
  }
  std::erase_if(kept, [&](const MeasuredLink* link) {
    const std::string& from = found.hosts[link->from];
    if (lost.contains(from) || lost.contains(link->to)) return true;
    if (link->bitrate == 0)
      found.missing.push_back({from, link->benchmark + " to " + link->to, link->failure});
    return link->bitrate == 0 || link->is_cpu_limited;
  });
  rates.clear();
  for (const MeasuredLink* link : kept) rates.push_back(link->bitrate);
  for (const size_t i : slow_among(is_enough ? rates : std::vector<double>(),
                                   std::max(threshold, kLeastForOneLink))) {
    found.slow_links.push_back({.host = found.hosts[kept[i]->from],
                                .peer = kept[i]->to,
                                .benchmark = found.link_benchmark,
                                .metric = "bitrate",
                                .unit = "bit/s",
                                .value = rates[i],
                                .median = found.usual_bitrate,
                                .ratio = rates[i] / found.usual_bitrate,
                                .peers = static_cast<int>(rates.size())});
  }
  return is_enough;
}

}  // namespace wattmark
