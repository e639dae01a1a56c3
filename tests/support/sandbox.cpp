#include "support/sandbox.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/process.hpp"
#include "os/process_table.hpp"

namespace wattmark::test {

Sandbox::Sandbox() {
  std::string name = std::filesystem::temp_directory_path() / "wattmark-test-XXXXXX";
  folder_ = mkdtemp(name.data());
  std::filesystem::create_directories(folder_ / "sys");
  adopt_orphans();
  environment = {{"PATH", strf("{}:{}:{}", Path(program()).parent_path().string(), fakes_folder(),
                               environment_variable("PATH").value_or("/usr/bin:/bin"))},
                 {"HOME", folder_},
                 {"TZ", "UTC"},
                 {"WATTMARK_SYSFS", folder_ / "sys"},
                 // Nothing listens there, so no test can reach a real service by mistake.
                 {"WATTMARK_GB_CARBON_URL", "http://127.0.0.1:1"},
                 {"WATTMARK_ELECTRICITYMAPS_URL", "http://127.0.0.1:1"},
                 // Nor the machine's own container engine or tmux.
                 {"WATTMARK_ENGINE", "docker"},
                 {"DOCKER_HOST", strf("unix://{}/api", folder_.string())},
                 {"TMUX_TMPDIR", folder_},
                 // On a machine that has GPUs, only the tests that ask for one see any.
                 {"CUDA_VISIBLE_DEVICES", ""}};
  for (const char* variable : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const auto value = environment_variable(variable)) environment[variable] = *value;
  }
}

Sandbox::~Sandbox() {
  for (int round = 0; round < 100 && !descendants_of(getpid()).empty(); ++round) {
    for (const int pid : descendants_of(getpid())) kill(pid, SIGKILL);
    reap_within(-1, Seconds(0.05));
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

int Sandbox::start(const std::string& script) {
  const std::string capture = strf(".capture-{}", scripts_.size());
  const Seconds now = boot_time();
  const int pid = fork();
  if (pid == 0) {
    setsid();
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    clearenv();
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    if (chdir(folder_.c_str()) != 0) _exit(99);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open((capture + ".out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDOUT_FILENO);
    dup2(open((capture + ".err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDERR_FILENO);
    execlp("bash", "bash", "-c", script.c_str(), nullptr);
    _exit(99);
  }
  scripts_[pid] = {capture, now};
  return pid;
}

Finished Sandbox::wait_for(int pid) {
  const Script& script = scripts_.at(pid);
  // Orphans are collected meanwhile, as init would.
  while (!script.wait_status) {
    int status = 0;
    rusage usage{};
    const int ended = wait4(-1, &status, 0, &usage);
    if (ended < 0) break;
    if (!scripts_.contains(ended)) continue;
    scripts_[ended].wait_status = status;
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      scripts_[ended].cpu_seconds +=
          static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
    }
  }
  const int status = script.wait_status.value();
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          read(script.capture + ".out"), read(script.capture + ".err"),
          (boot_time() - script.began).value, script.cpu_seconds};
}

Result Sandbox::run(const std::string& arguments) {
  std::filesystem::remove_all(path("r"));
  const Finished finished = sh("wattmark run --out r " + arguments);
  Result result = show();
  EXPECT_EQ(finished.status, result.number("/exit_code")) << finished.errors;
  return result;
}

Result Sandbox::show(const std::string& arguments) {
  const Finished shown = sh("wattmark show --json " + arguments);
  EXPECT_EQ(shown.status, 0) << shown.errors;
  return Result(shown.output);
}

Result Sandbox::json(const std::string& script, int status) {
  const Finished finished = sh(script + " --json");
  EXPECT_EQ(finished.status, status) << script << '\n' << finished.errors;
  return Result(finished.output);
}

void Sandbox::expect_refusal(const std::string& script, int status, const std::string& cause) {
  SCOPED_TRACE(script);
  const Finished finished = sh(script);
  EXPECT_EQ(finished.status, status);
  EXPECT_EQ(finished.output, "");
  EXPECT_THAT(finished.errors, ::testing::StartsWith("error: "));
  EXPECT_THAT(finished.errors, HasSubstr(cause));
  EXPECT_EQ(std::count(finished.errors.begin(), finished.errors.end(), '\n'), 1) << finished.errors;
}

std::string Sandbox::run_examples(const std::string& page, const std::string& prelude) {
  const Finished finished =
      sh(strf("set -e; {}\nsed -n '/^```sh/,/^```$/p' '{}/docs/{}' | grep -v '^```' >.examples; . "
              "./.examples",
              prelude, source_folder(), page));
  EXPECT_EQ(finished.status, 0) << finished.output << finished.errors;
  return finished.output;
}

void Sandbox::use_rapl(double watts) {
  const std::string zone = "sys/class/powercap/intel-rapl:0/";
  write(zone + "name", "package-0\n");
  start(strf("exec workload counter {}energy_uj '' {}", zone, watts * 1e6));
  wait_for_text(zone + "energy_uj", "\n");
}

void Sandbox::use_gpus(const std::string& settings, const std::string& age) {
  const Path folder = Path(fakes_folder()) / age;
  ASSERT_TRUE(is_present(folder / "libnvidia-ml.so.1"))
      << "it is built only with nvml.h; use scripts/test";
  environment["LD_LIBRARY_PATH"] = folder;
  environment["FAKE_NVML"] = settings;
  environment.erase("CUDA_VISIBLE_DEVICES");
}

void Sandbox::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories(path(name).parent_path());
  replace_file(path(name), content);
}

std::string Sandbox::read(const std::string& name) const {
  return read_file(path(name), size_t{1} << 30);
}

void Sandbox::wait_until(const std::function<bool()>& condition, Seconds timeout) {
  const Seconds deadline = boot_time() + timeout;
  while (!condition()) {
    ASSERT_LT(boot_time().value, deadline.value) << "gave up waiting";
    sleep_for(Seconds(0.02));
  }
}

void Sandbox::wait_for_text(const std::string& name, const std::string& text,
                            Seconds timeout) const {
  SCOPED_TRACE(text);
  wait_until([&] { return exists(name) && read(name).find(text) != std::string::npos; }, timeout);
}

std::vector<std::string> Sandbox::living() {
  std::vector<std::string> names;
  for (const int pid : descendants_of(getpid())) {
    if (const auto facts = process_facts(pid); facts && !facts->ended) names.push_back(facts->name);
  }
  return names;
}

Path shared_data() {
  const Path folder = Path(source_folder()) / "../shared/data";
  return is_folder(folder) ? folder : Path();
}

}  // namespace wattmark::test
