#include "run/trial_files.hpp"

#include "formats/metrics_yml.hpp"
#include "model/error.hpp"

namespace wattmark {

Path make_files_folder(const RunFolder& run, const Plan& plan, int number) {
  Path files = std::filesystem::absolute(run.files());
  if (plan.warmup + plan.repeat > 1 || number > 0) {
    files /= number < plan.warmup ? strf("warmup-{}", number + 1)
                                  : strf("trial-{}", number - plan.warmup + 1);
  }
  std::error_code ignored;
  std::filesystem::create_directories(files, ignored);
  return files;
}

std::vector<decltype(Event::what)> facts_in(const Path& files, bool has_results) {
  for (const char* name : {"metrics.yml", "metrics.yaml", "results/metrics.yml"}) {
    if (!is_present(files / name) || (Path(name).has_parent_path() && !has_results)) continue;
    try {
      const std::vector<Reported> found =
          read_metrics_yml(read_file(files / name, size_t{1} << 20));
      return {found.begin(), found.end()};
    } catch (const Error& error) {
      return {Diagnostic{code::kMetricsUnreadable,
                         strf("The workload's metrics are missing: {}. The file is kept in files/.",
                              error.what())}};
    }
  }
  return {};
}

std::filesystem::file_time_type WatchedFile::written() const {
  std::error_code ignored;
  return path_.empty() ? std::filesystem::file_time_type() : last_write_time(path_, ignored);
}

void WatchedFile::copy_if_changed(const Path& to) const {
  std::error_code ignored;
  if (written() != before_) copy_file(path_, to, ignored);
}

}  // namespace wattmark
