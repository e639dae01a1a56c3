#include "cli/export.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "analysis/summarise.hpp"
#include "cli/carbon_settings.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "exports/iris.hpp"
#include "exports/text_files.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "store/journal_reader.hpp"
#include "text/json_writer.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr Seconds kLivePeriod{1};

std::unique_ptr<Outlet> file_outlet(const std::string& kind, const Path& path) {
  if (kind == "prometheus")
    return make_prometheus_outlet([path](std::string_view text) { write_output(path, text); });
  const auto file = std::make_shared<Descriptor>(
      path == "/dev/stdout" ? dup(STDOUT_FILENO)
                            : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!*file) throw Error("cannot write {}: {}", path.string(), describe_errno(errno));
  return make_csv_outlet([file, path](std::string_view rows) {
    const int failure = write_all(file->get(), rows);
    if (failure != 0 && failure != EPIPE)
      throw Error("cannot write {}: {}", path.string(), describe_errno(failure));
  });
}

Path checked_file(const std::string& name) {
  Path path = name == "-" ? "/dev/stdout" : name;
  check_output(path);
  const Path folder = std::filesystem::absolute(path).parent_path();
  if (!is_present(path) && access(folder.c_str(), W_OK) != 0)
    throw Error("cannot write {}: {}", name, describe_errno(errno));
  return path;
}

void check_apart(const Settings& settings, bool prints_json) {
  const std::optional<Path> rows = settings.get("csv", checked_file);
  const std::optional<Path> gauges = settings.get("prometheus", checked_file);
  if (rows && gauges && absolute(*rows).lexically_normal() == absolute(*gauges).lexically_normal())
    throw Error("--csv and --prometheus name the same file");
  if (prints_json && (rows == "/dev/stdout" || gauges == "/dev/stdout"))
    throw Error("--json needs standard output to itself");
}

std::unique_ptr<Exporter> influx_exporter(const RunHeader& header, InfluxOutlet& outlet,
                                          bool as_iris) {
  return as_iris ? std::make_unique<IrisExporter>(header, &outlet) : make_exporter(header, outlet);
}

void follow(const RunFolder& folder, FollowerLink& link, Exporter& exporter, Outlet& outlet) {
  JournalReader reader(folder);
  for (bool is_last = false; !is_last;) {
    is_last = link.wait(kLivePeriod);
    reader.read_new(exporter);
    if (is_last) exporter.conclude(summarise(exporter.evidence, false));
    outlet.flush();
  }
}

auto warning_of(const std::string& place, const std::string& options) {
  return [=](const Path& run, const std::string& trouble) {
    return Notice{"export_incomplete", strf("Not everything reached {}: {}. The run has it all, to "
                                            "send later with: wattmark export {} {}",
                                            place, trouble, run.string(), options)};
  };
}

using MakeExporter = std::function<std::unique_ptr<Exporter>(const RunHeader&)>;

void export_side(const LoadedSide& loaded, const MakeExporter& make, Outlet& outlet) {
  for (size_t i = 0; i < loaded.side.runs.size(); ++i) {
    const Summary& run = loaded.side.runs[i];
    const ForeignRun journal = loaded.journals.empty() ? ForeignRun{{.plan = {.name = run.name},
                                                                     .host = run.host,
                                                                     .unix_anchor = run.unix_start}}
                                                       : loaded.journals[i]();
    const std::unique_ptr<Exporter> exporter = make(journal.header);
    if (journal.replay) journal.replay(*exporter);
    exporter->conclude(run);
  }
  outlet.flush();
}

/// Returns the number of lines.
size_t send(const LoadedSide& loaded, const InfluxServer& server, bool as_iris) {
  InfluxOutlet outlet(server, [](const std::string&, int failures) {
    if (failures < 3) sleep_for(Seconds(0.5) * failures);
    return failures < 3;
  });
  try {
    export_side(
        loaded, [&](const RunHeader& header) { return influx_exporter(header, outlet, as_iris); },
        outlet);
  } catch (const Error& error) {
    throw Error("{} took {} and no more: {}", without_secrets(server.url),
                counted(outlet.lines_sent(), "line"), error.what());
  }
  return outlet.lines_sent();
}

int export_runs(const Arguments& arguments) {
  const Settings settings(arguments);
  const bool names_file = arguments.has("prometheus") || arguments.has("csv");
  const std::string url = names_file ? arguments.value("influx") : settings.text("influx");
  if (url.empty() && !names_file)
    throw Error("export needs --influx URL, --prometheus FILE or --csv FILE");
  const std::optional<InfluxServer> server =
      url.empty() ? std::nullopt : std::optional(influx_server_from(settings, url));
  if (arguments.has("as-iris") && !server) throw Error("--as-iris goes with --influx");
  check_apart(settings, arguments.has("json"));
  const LoadedSide loaded = load_side(arguments.operands[0], sources_from(settings));
  const std::vector<Summary>& runs = loaded.side.runs;
  for (const Summary& run : runs) {
    if (server && run.unix_start <= Seconds(0))
      throw Error("{} does not say when it ran, and a time series needs that", run.name);
  }
  for (const Remark& warning : loaded.side.warnings) say_note(warning.message);
  JsonWriter json(1);
  json.open('{');
  json.key("runs");
  json.number(static_cast<double>(runs.size()));
  for (const char* kind : {"prometheus", "csv"}) {
    const std::optional<Path> path = settings.get(kind, checked_file);
    if (!path) continue;
    const std::unique_ptr<Outlet> outlet = file_outlet(kind, *path);
    export_side(
        loaded, [&](const RunHeader& header) { return make_exporter(header, *outlet); }, *outlet);
    json.key(kind);
    json.text(path->string());
    if (!settings.is_quiet() && *path != "/dev/stdout") say_saved(path->string());
  }
  if (server) {
    const size_t lines = send(loaded, *server, arguments.has("as-iris"));
    json.key("lines");
    json.number(static_cast<double>(lines));
    if (!settings.is_quiet())
      say(strf("Sent {} to {}\n", counted(lines, "line"), without_secrets(url)));
    if (runs[0].unix_start < unix_time() - kDay * 30)
      say_note(
          "Some are over 30 days old. A server drops what is past its retention, and may not say "
          "so.");
  }
  json.close('}');
  if (arguments.has("json")) print(json.finish());
  return 0;
}

}  // namespace

std::vector<Option> with_export_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"influx", "URL",
        "Send to InfluxDB or VictoriaMetrics; see WATTMARK_INFLUX_TOKEN, _USER and _PASSWORD"},
       {"influx-insecure", "", "Do not check that server's certificate"},
       {"prometheus", "FILE", "For node_exporter's text collector"},
       {"csv", "FILE", "A row for each reading and result"}});
  return options;
}

InfluxServer influx_server_from(const Settings& settings, const std::string& url) {
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    throw Error("the server's URL must start with https:// or http://");
  InfluxServer server{url, settings.text("influx-user"), settings.text("influx-password"),
                      settings.get("influx-token", parse_token).value_or(""),
                      !settings.get("influx-insecure", parse_switch).value_or(false)};
  // It refuses what it cannot use.
  const InfluxOutlet check(server, {});
  return server;
}

Follower influx_follower(const InfluxServer& server, bool as_iris) {
  const auto body = [=](const RunFolder& folder, const RunHeader& header, FollowerLink& link) {
    bool is_last_try = false;
    InfluxOutlet outlet(server, [&](const std::string& trouble, int failures) {
      link.report(trouble);
      return !std::exchange(is_last_try, link.wait(Seconds(std::min(failures, 30))));
    });
    follow(folder, link, *influx_exporter(header, outlet, as_iris), outlet);
  };
  return {body, warning_of(without_secrets(server.url),
                           as_iris ? "--as-iris --influx URL" : "--influx URL")};
}

std::vector<Follower> export_followers(const Settings& settings) {
  check_apart(settings, false);
  std::vector<Follower> followers;
  if (const std::string url = settings.text("influx"); !url.empty())
    followers.push_back(influx_follower(influx_server_from(settings, url), false));
  for (const std::string kind : {"prometheus", "csv"}) {
    const std::optional<Path> path = settings.get(kind, checked_file);
    if (!path) continue;
    if (*path == "/dev/stdout")
      throw Error("--{}: standard output is the workload's. Name a file", kind);
    const auto body = [kind, path](const RunFolder& folder, const RunHeader& header,
                                   FollowerLink& link) {
      const std::unique_ptr<Outlet> outlet = file_outlet(kind, *path);
      follow(folder, link, *make_exporter(header, *outlet), *outlet);
    };
    followers.push_back({body, warning_of(path->string(), strf("--{} FILE", kind))});
  }
  return followers;
}

void hide_secrets_in_arguments(int count, char** words) {
  for (int i = 1; i < count && std::strcmp(words[i], "--") != 0; ++i) {
    const std::string word = words[i];
    if (!word.starts_with("--influx=") && std::strcmp(words[i - 1], "--influx") != 0) continue;
    std::memset(words[i], ' ', word.size());
    without_secrets(word).copy(words[i], word.size());
  }
}

Subcommand export_subcommand() {
  return {.name = "export",
          .purpose = "Send readings and results to a dashboard, or write them as CSV",
          .example = "wattmark export wattmark-results --influx http://metrics:8428/write",
          .operand_name = "PATH",
          .operand_help = "A run, a set, @NAME, or a file that import reads",
          .options = with_export_options(
              {{"as-iris", "", "With --influx: the lines of iris-gpubench"}, option::kJson}),
          .run = export_runs};
}

}  // namespace wattmark
