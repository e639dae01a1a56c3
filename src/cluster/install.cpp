// Puts wattmark on the nodes, which need only sh and tar for it.

#include "cluster/nodes.hpp"
#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/host/host.hpp"

namespace wattmark {
namespace {

/// Reports where this release is on the node. Its arguments are the work folder, our program, our
/// version and the package's label, and then "unpack" if the package is on standard input. It is
/// one line with no '!', for the sake of csh.
constexpr const char* kFindProgram =
    R"(w=${1:-${wattmark_work_dir:-.cache/wattmark/nodes}}; w=${w#"~/"}; case $w in /*) ;; *) w=$HOME/$w;; esac; )"
    R"(mkdir -p "$w" || exit; test -O "$w" || { echo "$w belongs to another user" >&2; exit 1; }; )"
    R"(echo "@wattmark folder $w"; p=$w/$4/bin/wattmark; )"
    R"(if test -n "$5"; then t=$(mktemp -d "$w/new-XXXXXX") || exit; tar -xmf - --no-same-owner -C "$t" || { rm -rf "$t"; exit 1; }; )"
    R"(mv -T "$t" "$w/$4" 2>/dev/null || rm -rf "$t"; "$p" --version || exit; fi; )"
    R"x(for c in "$2" wattmark; do test "$("$c" --version 2>/dev/null)" = "$3" && p=$(command -v "$c") && break; done; )x"
    R"x(if "$p" --version >/dev/null 2>&1; then echo "@wattmark program $p"; else echo "@wattmark lacks $(uname -m)"; fi)x";

/// A tar of `bin`.
std::string pack(const Path& tarball) {
  const ScratchFolder unpacked("wattmark");
  std::vector<std::string> tar{"tar", "-cf", "-", "--transform=s,^,bin/,S", "-C", own_folder()};
  if (!tarball.empty()) {
    filter_through({"tar", "-xf", std::filesystem::absolute(tarball), "--strip-components=1", "-C",
                    unpacked.path()},
                   "", Seconds(60));
    tar.back() = unpacked.path() / "bin";
  }
  for (const char* name : {"wattmark", "wattmark-gpu", "wattmark-serve", "wattmark-init"}) {
    if (is_present(Path(tar[5]) / name) || tar.size() == 6) tar.emplace_back(name);
  }
  return filter_through(tar, "", Seconds(60));
}

}  // namespace

void Nodes::install(const std::string& work_folder, const Path& package, const std::string& id) {
  const std::string tar = pack(package);
  save_state();
  std::vector<std::string> find{
      "sh",           "-c",
      kFindProgram,   "sh",
      work_folder,    package.empty() ? own_program() : "false",
      version_line(), strf("{}-{:x}", program_version(), std::hash<std::string>()(tar))};
  std::vector<Request> requests;
  for (const Node& node : all) {
    if (node.error.empty()) requests.push_back({node.name, find});
  }
  send(requests, nullptr, Seconds(90));
  wait_for_calls();
  requests.clear();
  find.emplace_back("unpack");
  const std::string ours = describe_host("/sys").architecture;
  for (Node& node : all) {
    if (!node.error.empty() || !node.program.empty() || interruption) continue;
    if (package.empty() && node.architecture != ours) {
      lose(node, strf("it is {}, and has no {}. Install that, or give --package", node.architecture,
                      version_line()));
    } else {
      progress_(node.name + ": copying wattmark");
      requests.push_back({node.name, find});
    }
  }
  const ScratchFolder scratch("wattmark");
  if (!requests.empty()) replace_file(scratch.path() / "package.tar", tar);
  send(requests, nullptr, Seconds(600), scratch.path() / "package.tar");
  wait_for_calls();
  for (Node& node : all) {
    if (!node.holds_results) node.folder = strf("{}/on-{}/{}", node.work_folder, node.name, id);
  }
}

}  // namespace wattmark
