#include "run/measured_service.hpp"

namespace wattmark {

MeasuredService::MeasuredService() : output_({{-1, RunFolder().service_log()}}) {
  constexpr size_t kMostKept = size_t{2} << 20;
  const auto take = [this](size_t /*stream*/, std::string_view bytes) {
    if (early_output_.size() > kMostKept) early_output_.erase(0, kMostKept / 2);
    if (!is_ready_) early_output_ += bytes;
  };
  output_.observe(take, [] {});
}

void MeasuredService::start(const ServiceCommand& command, const Named<std::string>& environment,
                            SignalRelay& signals, const std::function<bool()>& is_interrupted) {
  relay_ = output_.make_relay(nullptr);
  relay_->start();
  const RunningService& service = service_.emplace(command, environment, relay_->workload_end(0));
  relay_->close_workload_ends();
  service.await_ready(is_interrupted, [&](bool has_ended) {
    if (has_ended) output_.finish(*std::exchange(relay_, nullptr), signals, true);
    for (int rounds = 0; relay_ && rounds < 32; ++rounds) relay_->serve();
    return early_output_;
  });
  is_ready_ = true;
}

void MeasuredService::stop(SignalRelay& signals) {
  service_.reset();
  if (relay_) output_.finish(*std::exchange(relay_, nullptr), signals, true);
}

}  // namespace wattmark
