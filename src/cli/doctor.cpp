
#include "bench/suite.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "diagnose/checks.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "present/style.hpp"
#include "text/json_writer.hpp"

namespace wattmark {
namespace {

constexpr Option kExpect{"expect", "FILE", "Also check it against this specification"};
constexpr Option kWriteExpect{"write-expect", "FILE", "Write a specification from this machine"};
constexpr Option kDrivers{"drivers", "FILE", "A newer table of NVIDIA's driver branches",
                          parse_text, option::kSetting};

std::string as_json(const std::string& host, const Diagnostics& found, bool is_fit) {
  JsonWriter json(2);
  json.open('{');
  add_member(json, "format", kFormat);
  add_member(json, "host", host);
  add_member(json, "fit", is_fit);
  json.key("findings");
  json.open('[');
  for (const Diagnostic& each : found) {
    json.open('{');
    add_member(json, "level", kSeverityNames.at(static_cast<size_t>(each.severity)));
    add_member(json, "check", each.code);
    add_member(json, "message", each.fact);
    if (!each.remedy.empty()) add_member(json, "remedy", each.remedy);
    json.close('}');
  }
  json.close(']');
  json.close('}');
  return json.finish();
}

std::string as_text(const std::string& host, const Diagnostics& found, size_t problems) {
  constexpr std::array kTones{Tone::good, Tone::faint, Tone::warning, Tone::warning, Tone::bad};
  const Style style = stdout_style();
  std::string text =
      labelled(style, Tone::strong, printable(host),
               problems == 0 ? "fit to benchmark"
                             : strf("not fit to benchmark, with {}", counted(problems, "problem")));
  for (const Diagnostic& each : found) {
    const auto level = static_cast<size_t>(each.severity);
    text += labelled(style, kTones.at(level), strf("{:>9}", kSeverityNames.at(level)), each.fact);
    if (!each.remedy.empty()) text += labelled(style, Tone::faint, "       do", each.remedy);
  }
  return text;
}

int doctor(const Settings& settings) {
  if (settings.is_given(kWriteExpect)) check_output(settings.text(kWriteExpect));
  const Path sysfs = sysfs_from(settings);
  const std::string gpus = plan_from(settings, {"doctor"}).gpus;
  const Measured measured =
      measure_rest({.gpus = gpus, .is_whole_node = true, .is_checkup = true}, sysfs,
                   driver_access_from(settings, kDriverWaitForChecks), Seconds(1.2));
  if (measured.interruption) return 128 + *measured.interruption;
  const Summary& rest = measured.summary;
  Diagnostics found = check_driver(rest, settings.text(kDrivers), in_utc(unix_time(), "%Y-%m"));
  append(found, check_gpus(rest, sysfs, gpus));
  append(found, check_host(rest, sysfs));
  if (settings.is_given(kExpect)) append(found, check_specification(rest, settings.text(kExpect)));
  std::ranges::stable_sort(found, std::greater(), &Diagnostic::severity);
  const auto problems =
      static_cast<size_t>(std::ranges::count(found, Severity::problem, &Diagnostic::severity));
  print(settings.wants_json() ? as_json(rest.host.name, found, problems == 0)
                              : as_text(rest.host.name, found, problems));
  if (const std::string file = settings.text(kWriteExpect); !file.empty()) {
    std::error_code ignored;
    if (problems > 0 && is_regular_file(std::filesystem::symlink_status(file, ignored))) {
      say_error(strf("{} was not replaced, since this machine is not fit", file));
    } else {
      write_output(file, specification_of(rest));
      if (!settings.is_quiet()) say_saved(file);
      if (problems > 0)
        say_note("This machine is not fit, so check that file before you hold others to it.");
    }
  }
  return problems == 0 ? 0 : exit_status::kCheckFailed;
}

}  // namespace

Subcommand doctor_subcommand() {
  return {.name = "doctor",
          .purpose = "Say whether this machine is fit to benchmark, and how to fix it",
          .example = "wattmark doctor --expect node.yaml",
          .options = list_of(kExpect, kWriteExpect, kDrivers, option::kGpus, option::kDriverWait,
                             option::kJson),
          .run = doctor};
}

}  // namespace wattmark
