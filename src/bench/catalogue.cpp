#include "bench/catalogue.hpp"

#include "model/error.hpp"
#include "os/environment.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr auto kBuiltIn = std::to_array<std::pair<const char*, std::string_view>>({
#include "benchmarks.inc"
});

bool is_yaml(const std::string& name) {
  return name.ends_with(".yaml") || name.ends_with(".yml");
}

Manifest read_manifest(const Path& file) {
  Manifest manifest = parse_manifest(read_file(file, size_t{1} << 20), file.string());
  manifest.folder = std::filesystem::absolute(file).parent_path().lexically_normal();
  return manifest;
}

std::vector<Manifest> manifests_in(const Path& folder) {
  std::vector<Manifest> found;
  for (const std::string& name : names_in(folder)) {
    if (is_yaml(name) && !name.starts_with('.') && name != "wattmark.yaml")
      found.push_back(read_manifest(folder / name));
  }
  return found;
}

}  // namespace

std::vector<Manifest> load_catalogue(const std::vector<Path>& folders) {
  std::vector<Manifest> catalogue;
  catalogue.reserve(kBuiltIn.size());
  for (const auto& [file, text] : kBuiltIn) catalogue.push_back(parse_manifest(text, file));
  for (const Path& folder : folders) {
    for (Manifest& manifest : manifests_in(folder)) {
      const auto earlier = std::ranges::find(catalogue, manifest.name, &Manifest::name);
      if (earlier == catalogue.end()) {
        catalogue.push_back(std::move(manifest));
      } else {
        *earlier = std::move(manifest);
      }
    }
  }
  return catalogue;
}

std::vector<Manifest> add_projects_manifests(const Path& folder, std::vector<Manifest>& catalogue) {
  std::vector<Manifest> passed_over;
  for (Manifest& manifest : manifests_in(folder)) {
    const bool is_taken = std::ranges::count(catalogue, manifest.name, &Manifest::name) > 0;
    if (is_taken || manifest.is_standard) passed_over.push_back(manifest);
    manifest.is_standard = false;
    if (!is_taken) catalogue.push_back(std::move(manifest));
  }
  return passed_over;
}

std::vector<Manifest> select_manifests(const std::vector<Manifest>& catalogue,
                                       const std::vector<std::string>& operands) {
  std::vector<Manifest> chosen;
  const auto add = [&](const Manifest& manifest) {
    if (std::ranges::count(chosen, manifest.name, &Manifest::name) > 0)
      throw Error("the benchmark {} is named twice", manifest.name);
    chosen.push_back(manifest);
  };
  for (const std::string& operand : operands) {
    const auto known = std::ranges::find(catalogue, operand, &Manifest::name);
    if (known != catalogue.end()) {
      add(*known);
    } else if (is_folder(operand)) {
      const std::vector<Manifest> found = manifests_in(operand);
      if (found.empty()) throw Error("{} holds no .yaml manifests", operand);
      std::ranges::for_each(found, add);
    } else if (is_yaml(operand) || contains(operand, "/")) {
      add(read_manifest(operand));
    } else {
      const std::string hint = suggestion(operand, transformed(catalogue, &Manifest::name));
      if (!hint.empty()) throw Error("unknown benchmark '{}'.{}", operand, hint);
      throw Error("unknown benchmark '{}'. See wattmark bench --list{}", operand,
                  is_installed(operand) ? ". A command goes after --, with run or cluster" : "");
    }
  }
  return chosen;
}

}  // namespace wattmark
