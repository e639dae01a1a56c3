// The options of `run` and `bench`, and those that several commands share. One that belongs to a
// single other command is declared in that command's file.
#pragma once

#include "cli/option.hpp"
#include "formats/metric_scanner.hpp"

namespace wattmark::option {

inline constexpr Option kLogLevel{"log-level", "LEVEL", "off, error, warn, info, debug or trace",
                                  parse_log_level, kSetting};
inline constexpr Flag kQuiet{"quiet", "Print only results and errors", kSetting};
inline constexpr Flag kNoConfig{"no-config", "Ignore all settings files"};
inline const OptionList kForEveryCommand{kLogLevel, kQuiet, kNoConfig};

inline constexpr Flag kJson{"json", "Print one JSON document", kLocal};
inline constexpr Flag kAll{"all", "Every metric"};
inline constexpr Option kThreshold{"threshold", "5%", "The least slowness that matters",
                                   parse_threshold, kSetting};
inline constexpr Option kExpect{"expect", "FILE", "End by judging the results against these limits",
                                parse_text, kLocal};
inline constexpr Option kOutput{"output", "FILE", "Ending in .html, .md or .png; may be repeated",
                                parse_text, kRepeats};
inline constexpr Option kWriteExpect{"write-expect", "FILE", "Write limits from these results"};
inline constexpr Option kTypical{"typical", "FILE",
                                 "Your own table of what hardware usually reaches", parse_text,
                                 kSetting | kLocal};
inline constexpr Option kBaselines{"baselines", "FILE", "Default: wattmark-baselines.json",
                                   parse_text, kSetting};
inline constexpr Option kResume{"resume", "SET", "Collect and repeat only what that set lacks"};
inline constexpr Option kSeed{"seed", "N", "For the random order; default: a new one",
                              parse_count_in<0, 999999999>};
inline constexpr Option kWhere{"where", "KEY=VALUE",
                               "Only runs with this tag, name, status, host, user, ...", parse_tag,
                               kRepeats};
inline constexpr Option kSince{"since", "DATE",
                               "Only runs from then on, such as 2026-03-01 or 30d"};
inline constexpr Option kBefore{"before", "DATE", "Only runs that began before then"};
inline const OptionList kForChoosing{kWhere, kSince, kBefore};
inline constexpr Option kHost{"host", "NAME", "The machine that a file came from"};
inline constexpr Option kColumns{"columns", "A,B,...", "The fields of a log that has no header"};
inline constexpr Option kGpuCount{"gpu-count", "N", "The GPUs in a log that has no index column",
                                  parse_count_in<1, 32>};

inline constexpr Option kOut{"out", "DIR",
                             "This new or empty folder; under Slurm, it takes %j, %a and %N",
                             parse_text, kLocal};
inline constexpr Option kName{"name", "TEXT", "What to call the run", parse_text, kSetting};
inline constexpr Option kRepeat{"repeat", "N", "Trials to count; default 1", parse_count_in<1>,
                                kSetting | kAnnounced};
inline constexpr Option kWarmup{"warmup", "N", "Trials to run first and not count",
                                parse_count_in<0>, kSetting | kAnnounced};
inline constexpr Option kMetric{"metric", "SPEC",
                                "NAME:UNIT:higher|lower:REGEX, found in the output",
                                parse_metric_pattern, kSetting | kRepeats};
inline constexpr Option kWork{"work", "N:UNIT", "Work done by one trial, such as 50000:image",
                              parse_work, kSetting};
inline constexpr Option kTag{"tag", "KEY=VALUE", "A label to find the run by; may be repeated",
                             parse_tag, kSetting | kRepeats};
inline constexpr Flag kWholeNode{"whole-node",
                                 "Count all that runs on this machine as the command's", kLocal};
inline constexpr Flag kTmux{"tmux", "Go on in tmux if this terminal is lost", kLocal};
inline constexpr Flag kDetach{"detach", "With --tmux: return at once", kLocal};

inline constexpr Option kTimeout{"timeout", "T", "End the run if a trial lasts longer, such as 2h",
                                 parse_duration_from_ms<1>, kSetting | kAnnounced};
inline constexpr Option kGpus{"gpus", "LIST",
                              "all, none, indices or UUIDs; default: the visible ones", parse_gpus,
                              kSetting | kAnnounced | kCommaList};
inline constexpr Option kInterval{"interval", "1s", "Time between recorded readings",
                                  parse_duration_from_ms<10>, kSetting};
inline constexpr Option kDriverWait{"driver-wait", "T",
                                    "For the GPU driver to start; default 20s for run, else 60s",
                                    parse_duration_from_ms<100>, kSetting};
inline constexpr Option kNodeMeter{"node-meter", "WHICH",
                                   "auto (the default), acpi, cray, grace, ipmi or none",
                                   parse_node_meter, kSetting | kAnnounced};
/// For every command that runs trials: `run`, `bench`, `gate` and `cluster`.
inline const OptionList kForMeasuring{kTimeout, kGpus, kInterval, kDriverWait, kNodeMeter};

inline constexpr Option kImage{"image", "IMAGE", "Run inside this container image"};
inline constexpr Option kEngine{"engine", "NAME",
                                "docker, podman or apptainer; default: one that works",
                                parse_engine, kSetting | kAnnounced};
inline constexpr Option kEngineArg{"engine-arg", "ARG",
                                   "One more word for the engine, such as --ipc=host", parse_text,
                                   kSetting | kAnnounced | kRepeats};
inline constexpr Option kImageResults{"image-results", "DIR",
                                      "The container's folder to keep; default /root/results",
                                      parse_absolute_folder, kSetting};
inline const OptionList kForContainers{kImage, kEngine, kEngineArg, kImageResults};

inline constexpr Option kCarbon{"carbon", "SOURCE",
                                "Such as gb:London or country:FR; see carbon regions", parse_text,
                                kSetting};
inline constexpr Option kPue{"pue", "1.0", "The data centre's power usage effectiveness", parse_pue,
                             kSetting};
inline constexpr Option kTimezone{"timezone", "ZONE", "The zone of a file's times; default: local",
                                  parse_timezone, kSetting};
inline constexpr Option kPrice{"price", "AMOUNT", "Of a kWh, such as 0.28GBP", parse_price,
                               kSetting};
inline constexpr Option kEmbodiedGpu{"embodied-gpu", "164kg", "The carbon of making each GPU",
                                     parse_mass, kSetting};
inline constexpr Option kEmbodiedHost{"embodied-host", "1200kg",
                                      "The carbon of making the rest of the machine", parse_mass,
                                      kSetting};
inline constexpr Option kLifetime{"lifetime", "4y", "How long the hardware serves", parse_lifetime,
                                  kSetting};
inline constexpr Option kShare{"share", "25%", "How much of that hardware the job holds",
                               parse_share, kSetting};
inline constexpr Option kCharge{"charge", "WHAT",
                                "For carbon and cost: energy (the default), own or node",
                                parse_charge, kSetting};
inline const OptionList kForCarbon{kCarbon,       kPue,      kTimezone, kPrice, kEmbodiedGpu,
                                   kEmbodiedHost, kLifetime, kShare,    kCharge};

inline constexpr Option kPhase{"phase", "NAME", "The phase that repeats, such as epoch"};
inline constexpr Option kCount{"count", "N", "How often the whole job will enter it",
                               parse_count_in<1, 999999999>};

inline constexpr Flag kPerWatt{"per-watt", "Speed over mean power"};
inline constexpr Flag kPerJoule{"per-joule", "Speed over a trial's energy"};
inline constexpr Flag kPerGpu{"per-gpu", "Speed and energy for each GPU"};
inline constexpr Flag kPerUnit{"per-unit", "Time, energy and carbon for each unit of --work"};
inline constexpr Flag kOfPeak{"of-peak", "Speed as a share of the cards' estimated peak"};
inline constexpr Flag kStrict{"strict", "Refuse unlike hosts and parameters"};
inline const OptionList kForComparing =
    list_of(kPerWatt, kPerJoule, kPerGpu, kPerUnit, kOfPeak, kStrict, kBaselines, kColumns,
            kGpuCount, kTimezone, kCarbon, kPue);

inline constexpr Option kInflux{
    "influx", "URL",
    "Send to InfluxDB or VictoriaMetrics; see WATTMARK_INFLUX_TOKEN, _USER and _PASSWORD",
    parse_text, kSetting | kAnnounced | kSecret};
inline constexpr Flag kInfluxInsecure{"influx-insecure", "Do not check that server's certificate",
                                      kSetting | kAnnounced | kLocal};
inline constexpr Option kPrometheus{"prometheus", "FILE", "For node_exporter's text collector",
                                    parse_output_file, kLocal};
inline constexpr Option kCsv{"csv", "FILE", "A row for each reading and result", parse_output_file,
                             kLocal};
inline const OptionList kForExport{kInflux, kInfluxInsecure, kPrometheus, kCsv};

inline const OptionList kForRun =
    list_of(kOut, kName, kTag, kRepeat, kWarmup, kMetric, kWork, kWholeNode, kForMeasuring,
            kForContainers, kTmux, kDetach, kForCarbon, kForExport);

inline constexpr Flag kQuick{"quick", "A few seconds for each"};
inline constexpr Flag kList{"list", "Describe them, and say whether each can run here", kLocal};
inline constexpr Flag kServe{"serve", "Be the server for another machine's test, until stopped",
                             kLocal};
inline constexpr Flag kDryRun{"dry-run", "Print the commands and run nothing", kLocal};
inline constexpr Option kSet{"set", "KEY=VALUE",
                             "Change a parameter; NAME.KEY for one benchmark only", parse_text,
                             kRepeats};
inline constexpr Option kBenchmarks{"benchmarks", "DIR", "A further folder of manifests",
                                    parse_existing_folder, kSetting | kLocal};
inline const OptionList kForBench =
    list_of(kQuick, kList, kDryRun, kSet, kBenchmarks, kOut, kName, kTag,
            kRepeat.with_help("Exactly so many trials; default: until they agree"), kWarmup,
            kForMeasuring, kForContainers, kTmux, kDetach, kJson, kForCarbon);

inline constexpr Option kResults{"results", "DIR", "", parse_text, kSetting | kAnnounced};
inline constexpr Option kSysfs{"sysfs", "DIR", "", parse_existing_folder, kSetting | kAnnounced};
inline constexpr Option kGbCarbonUrl{"gb-carbon-url", "URL", "", parse_url, kSetting | kAnnounced};
inline constexpr Option kElectricityMapsUrl{"electricitymaps-url", "URL", "", parse_url,
                                            kSetting | kAnnounced};
inline constexpr Option kElectricityMapsToken{"electricitymaps-token", "TOKEN", "", parse_token,
                                              kSetting | kSecret};
inline constexpr Option kInfluxUser{"influx-user", "NAME", "", parse_text, kSetting};
inline constexpr Option kInfluxPassword{"influx-password", "TEXT", "", parse_text,
                                        kSetting | kSecret};
inline constexpr Option kInfluxToken{"influx-token", "TOKEN", "", parse_token, kSetting | kSecret};
/// Settings that no command line can give.
inline const OptionList kOnlySettings =
    list_of(kResults, kSysfs, kGbCarbonUrl, kElectricityMapsUrl, kElectricityMapsToken, kInfluxUser,
            kInfluxPassword, kInfluxToken);

}  // namespace wattmark::option
