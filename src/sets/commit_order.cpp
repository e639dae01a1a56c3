#include "sets/commit_order.hpp"

#include <set>

#include "os/filter.hpp"
#include "text/words.hpp"

namespace wattmark {

std::vector<std::string> in_git_order(const std::vector<std::string>& commits,
                                      const std::vector<Path>& folders) {
  std::set<std::string_view> wanted;
  std::string input;
  for (const std::string& commit : commits) {
    // A stored run may be somebody else's, and git would take anything else for an option.
    if (commit.empty() || commit.find_first_not_of("0123456789abcdef") != std::string::npos)
      continue;
    if (wanted.insert(commit).second) input += commit + '\n';
  }
  std::vector<std::string> best;
  for (const Path& folder : folders) {
    if (best.size() == wanted.size()) break;
    // A partial clone would fetch the commits that it lacks.
    const ProgramResult listed =
        run_program({.arguments = {"git", "-c", "protocol.allow=never", "rev-list", "--topo-order",
                                   "--reverse", "--ignore-missing", "--stdin"},
                     .environment = {{"GIT_NO_LAZY_FETCH", "1"}},
                     .folder = folder},
                    Seconds(60), input);
    std::vector<std::string> known;
    for (const std::string_view commit : words_of(listed.output)) {
      if (wanted.contains(commit)) known.emplace_back(commit);
    }
    if (listed.succeeded && known.size() > best.size()) best = std::move(known);
  }
  return best;
}

}  // namespace wattmark
