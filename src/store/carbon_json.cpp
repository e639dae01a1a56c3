#include "store/carbon_json.hpp"

#include "store/json_io.hpp"
#include "text/dates.hpp"

namespace wattmark {
namespace json {

void fields(Out& io, Start& x) {
  io("start", iso_8601_seconds(x.time));
  io("carbon", x.carbon);
}

void fields(Out& io, Schedule& x) {
  io("name", x.job);
  io("now", x.now);
  io("best", x.best);
  io("saving", x.saving());
  io("sbatch_begin", x.sbatch_begin, kSparse);
  io("duration", x.whole.time);
  io("energy", x.whole.energy);
  io("carbon_source", x.source);
  io("warnings", x.warnings);
  io("notes", x.notes);
}

void fields(auto& io, Progress& x) {
  io("time", x.time);
  io("energy", x.energy);
}

void fields(auto& io, Forecast& x) {
  int format = kFormat;
  io("format", format);
  io("forecast_of", x.name);
  io("phase", x.phase);
  io("count", x.count);
  io("seen", x.seen);
  fields(io, x.results);
  io("start_up", x.start_up);
  io("first_entry", x.first);
  io("later_entry", x.later);
  io("tail", x.tail);
  io("carbon_source", x.carbon);
  io("warnings", x.warnings);
}

}  // namespace json

std::string to_json(const std::vector<CarbonSource>& regions) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    out("regions", regions);
  };
  return json::to_text(document, 2);
}

std::string to_json(const Forecast& forecast) {
  return json::to_text(forecast, 2);
}

Forecast forecast_from_json(std::string_view text) {
  return json::from_text<Forecast>(text);
}

std::string to_json(const Ranking& ranking) {
  Schedule winner = ranking.schedules.at(0);
  append(winner.warnings, ranking.warnings);
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    json::fields(out, winner);
    out("ranking", ranking.schedules);
  };
  return json::to_text(document, 3);
}

}  // namespace wattmark
