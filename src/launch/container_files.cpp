#include "launch/container_files.hpp"

#include "model/error.hpp"

namespace wattmark {
namespace {

namespace fs = std::filesystem;

/// Going up after going down could pass through another link, so only leading ".." are allowed.
bool stays_inside(const Path& target, int depth) {
  bool has_descended = false;
  for (const Path& part : target) {
    if (part == ".." && (has_descended || --depth < 0)) return false;
    has_descended = has_descended || (part != ".." && part != ".");
  }
  return target.is_relative();
}

void sanitise_tree(const Path& folder, int depth, std::vector<Path>& links) {
  std::error_code ignored;
  for (const std::string& name : names_in(folder)) {
    const Path path = folder / name;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (is_symlink(status)) {
      if (!stays_inside(fs::read_symlink(path, ignored), depth)) links.push_back(path);
    } else if (is_directory(status)) {
      fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
      sanitise_tree(path, depth + 1, links);
    } else if (is_regular_file(status)) {
      fs::permissions(path, (status.permissions() & fs::perms::all) | fs::perms::owner_read,
                      ignored);
    } else {
      fs::remove(path, ignored);
    }
  }
}

}  // namespace

Diagnostics sanitise_files(const Path& folder) {
  std::vector<Path> links;
  sanitise_tree(folder, 0, links);
  if (links.empty()) return {};
  for (const Path& link : links) {
    std::error_code ignored;
    const std::string target = fs::read_symlink(link, ignored);
    fs::remove(link, ignored);
    try {
      create_file(link.string() + ".link", target + '\n');
    } catch (const Error&) {
      // The link is gone, which is what matters.
    }
  }
  return {{code::kLinksDropped,
           strf("{} among the container's files, such as {}, led outside them. Each is now a text "
                "file that ends in .link.",
                counted(links.size(), "link"), links[0].lexically_relative(folder).string()),
           "Have the job copy what it wants kept."}};
}

}  // namespace wattmark
