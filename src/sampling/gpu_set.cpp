#include "sampling/gpu_set.hpp"

#include <algorithm>

#include "model/strf.hpp"
#include "sensors/gpu/gpu_drivers.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "store/journal_json.hpp"

namespace wattmark {
namespace {

std::optional<GpusFound> found_earlier(const SamplerState& state) {
  if (state.gpus_found_size == 0) return std::nullopt;
  const std::optional<Event> event =
      event_from_json({state.gpus_found.data(), state.gpus_found_size});
  return event ? std::optional(std::get<GpusFound>(event->what)) : std::nullopt;
}

void remember(const GpusFound& found, SamplerState& state) {
  const std::string line = to_json(Event{Seconds(0), found});
  if (state.gpus_found_size == 0 && line.size() <= state.gpus_found.size())
    state.gpus_found_size = line.copy(state.gpus_found.data(), line.size());
}

}  // namespace

GpuSet::GpuSet(const ProbeContext& context, SamplerState& state) {
  const auto on_answer = [this, &state] {
    state.note_progress();
    state.has_started.store(true, std::memory_order_relaxed);
    if (after_call) after_call();
  };
  if (context.plan.gpus != "none") drivers_ = open_gpu_drivers(context.sysfs, on_answer);
  on_answer();
  choose(context.plan, found_earlier(state));
  remember(found(), state);
  news(Seconds(0));
}

void GpuSet::choose(const Plan& plan, const std::optional<GpusFound>& earlier) {
  std::vector<GpuFacts> all;
  std::optional<GpuDriver::Failure> failure;
  for (const auto& driver : drivers_) {
    for (const auto& gpu : driver->gpus) all.push_back(gpu->facts);
    if (driver->failure) failure = driver->failure;
  }
  found_.incomplete = failure.has_value();
  const Selection selection =
      earlier ? Selection() : select_gpus(all, plan.gpus, Visibility::from_environment());
  const auto is_chosen = [&](GpuFacts& gpu) {
    if (!earlier) {
      gpu.shared = is_in(gpu.index, selection.sliced);
      return std::binary_search(selection.indices.begin(), selection.indices.end(), gpu.index);
    }
    // The driver renumbers its cards when one goes, and the journal must not.
    for (const GpuFacts& known : earlier->gpus) {
      if (known.uuid != gpu.uuid) continue;
      gpu.index = known.index;
      gpu.shared = known.shared;
      return true;
    }
    return false;
  };
  for (const auto& driver : drivers_) {
    std::vector<Gpu*> chosen;
    for (const auto& gpu : driver->gpus) {
      if (is_chosen(gpu->facts)) chosen.push_back(gpu.get());
    }
    if (chosen.empty()) continue;
    driver->watch(chosen, plan.interval);
    in_use_.push_back(driver.get());
    if (found_.driver.empty()) found_.driver = driver->version;
    append(gpus_, chosen);
  }
  if (failure) {
    found_.reason = strf("{}. {}", failure->cause, failure->remedy);
    const std::string fact = strf("GPU energy is missing from the total. {}.", failure->cause);
    lasting_.push_back(
        {{},
         Diagnostic(code::kGpuUnmeasured, fact, failure->remedy + '.').about({failure->vendor})});
  } else {
    found_.reason = selection.reason;
  }
  if (selection.doubt) lasting_.push_back({{}, *selection.doubt});
}

GpusFound GpuSet::found() const {
  GpusFound found = found_;
  for (const Gpu* gpu : gpus_) found.gpus.push_back(gpu->facts);
  return found;
}

void GpuSet::start_gauges(Seconds interval) {
  for (GpuDriver* driver : in_use_) driver->start_gauges(interval);
}

std::vector<Event> GpuSet::news(Seconds now) {
  std::vector<Event> all;
  for (const auto& driver : drivers_) {
    for (Event& event : driver->news(now)) {
      all.push_back(event);
      if (std::holds_alternative<XidSeen>(event.what)) continue;
      event.time = Seconds(0);
      const auto is_same = [&](const Event& other) { return to_json(other) == to_json(event); };
      if (std::ranges::none_of(lasting_, is_same)) lasting_.push_back(event);
    }
  }
  return all;
}

}  // namespace wattmark
