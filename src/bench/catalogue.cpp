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

template <class Manifests>
auto named(Manifests& manifests, const std::string& name) {
  return std::ranges::find_if(manifests, [&](const Manifest& each) { return each.name == name; });
}

}  // namespace

std::vector<Manifest> load_catalogue(const std::vector<Path>& folders) {
  std::vector<Manifest> catalogue;
  catalogue.reserve(kBuiltIn.size());
  for (const auto& [file, text] : kBuiltIn) catalogue.push_back(parse_manifest(text, file));
  for (const Path& folder : folders) {
    for (Manifest& manifest : manifests_in(folder)) {
      const auto earlier = named(catalogue, manifest.name);
      (earlier != catalogue.end() ? *earlier : catalogue.emplace_back()) = std::move(manifest);
    }
  }
  return catalogue;
}

std::vector<Manifest> choose(const std::vector<Manifest>& catalogue,
                             const std::vector<std::string>& words) {
  std::vector<Manifest> chosen;
  const auto add = [&](const Manifest& manifest) {
    if (named(chosen, manifest.name) != chosen.end())
      throw Error("the benchmark {} is named twice", manifest.name);
    chosen.push_back(manifest);
  };
  for (const std::string& word : words) {
    if (const auto known = named(catalogue, word); known != catalogue.end()) {
      add(*known);
    } else if (is_folder(word)) {
      const std::vector<Manifest> found = manifests_in(word);
      if (found.empty()) throw Error("{} holds no .yaml manifests", word);
      std::for_each(found.begin(), found.end(), add);
    } else if (is_yaml(word) || contains(word, "/")) {
      add(read_manifest(word));
    } else {
      std::vector<std::string> names(catalogue.size());
      std::transform(catalogue.begin(), catalogue.end(), names.begin(),
                     [](const Manifest& each) { return each.name; });
      const std::string hint = suggestion(word, names);
      throw Error(
          "unknown benchmark '{}'.{}{}", word, hint.empty() ? " See wattmark bench --list" : hint,
          hint.empty() && is_installed(word) ? ". A command goes after --, with run or cluster"
                                             : "");
    }
  }
  return chosen;
}

}  // namespace wattmark
