// Options that several subcommands take.
#pragma once

#include "cli/command.hpp"

namespace wattmark::option {

inline constexpr Option kOut{"out", "DIR", "This exact folder, which must be new or empty"};
inline constexpr Option kName{"name", "TEXT", "What to call the run"};
inline constexpr Option kWarmup{"warmup", "N", "Trials to run first and not count"};
inline constexpr Option kTimeout{"timeout", "T", "End the run if a trial lasts longer, such as 2h"};
inline constexpr Option kGpus{"gpus", "LIST",
                              "all, none, indices or UUIDs; default: the visible ones"};
inline constexpr Option kInterval{"interval", "1s", "Time between recorded readings"};
inline constexpr Option kDriverWait{"driver-wait", "T",
                                    "For the GPU driver to start; default 20s for run, else 60s"};
inline constexpr Option kCarbon{"carbon", "SOURCE",
                                "Such as gb:London or country:FR; see carbon regions"};
inline constexpr Option kPue{"pue", "1.0", "The data centre's power usage effectiveness"};
inline constexpr Option kJson{"json", "", "Print one JSON document"};
inline constexpr Option kHost{"host", "NAME", "The machine that a file came from"};
inline constexpr Option kColumns{"columns", "A,B,...", "The fields of a log that has no header"};
inline constexpr Option kGpuCount{"gpu-count", "N", "The GPUs in a log that has no index column"};
inline constexpr Option kTimezone{"timezone", "ZONE", "The zone of a file's times; default: local"};
inline constexpr Option kMetric{"metric", "SPEC",
                                "NAME:UNIT:higher|lower:REGEX, found in the output", true};
inline constexpr Option kBaselines{"baselines", "FILE", "Default: wattmark-baselines.json"};
inline constexpr Option kQuick{"quick", "", "A few seconds for each"};
inline constexpr Option kSet{"set", "KEY=VALUE",
                             "Change a parameter; NAME.KEY for one benchmark only", true};
inline constexpr Option kWork{"work", "N:UNIT", "Work done by one trial, such as 50000:image"};
inline constexpr Option kThreshold{"threshold", "5%", "The least slowness that matters"};
inline constexpr Option kImage{"image", "IMAGE", "Run inside this container image"};
inline constexpr Option kEngine{"engine", "NAME",
                                "docker, podman or apptainer; default: one that works"};
inline constexpr Option kEngineArg{"engine-arg", "ARG",
                                   "One more word for the engine, such as --ipc=host", true};
inline constexpr Option kImageResults{"image-results", "DIR",
                                      "The container's folder to keep; default /root/results"};
inline constexpr Option kTmux{"tmux", "", "Go on in tmux if this terminal is lost"};
inline constexpr Option kDetach{"detach", "", "With --tmux: return at once"};
inline constexpr Option kLogLevel{"log-level", "LEVEL", "off, error, warn, info, debug or trace"};
inline constexpr Option kQuiet{"quiet", "", "Print only results and errors"};

}  // namespace wattmark::option
