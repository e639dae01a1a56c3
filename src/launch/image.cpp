// Finds an engine that works, and the image in it.

#include <unistd.h>

#include "formats/record.hpp"
#include "launch/engine.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/environment.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;
using Kind = Engine::Kind;

Words texts_of(const Record& list) {
  Words texts;
  for (const Record& item : list.children) texts.push_back(item.text);
  return texts;
}

bool is_for_apptainer(const std::string& image) {
  const bool is_file =
      is_present(image) && (!is_folder(image) || is_present(Path(image) / ".singularity.d"));
  return image.ends_with(".sif") || contains(image, "://") || image.starts_with('/') ||
         image.starts_with('.') || (is_file && contains(image, "/"));
}

std::vector<Engine> installed_engines(const ContainerRequest& request) {
  Words wanted{"docker", "podman", "apptainer", "singularity"};
  if (request.engine == "apptainer" ||
      (request.engine.empty() && is_for_apptainer(request.image))) {
    wanted = {"apptainer", "singularity"};
  } else if (!request.engine.empty()) {
    wanted = {request.engine};
  }
  std::vector<Engine> engines;
  for (const std::string& program : wanted) {
    if (!is_installed(program)) continue;
    Engine& engine = engines.emplace_back(Engine{Kind::apptainer, program});
    if (program == "podman") engine.kind = Kind::podman;
    // Red Hat's docker is podman under another name.
    if (program == "docker")
      engine.kind = contains(ask_engine(engine, {"--version"}).output, "podman") ? Kind::podman
                                                                                 : Kind::docker;
  }
  if (!engines.empty()) return engines;
  std::erase(wanted, "singularity");
  throw Error("the image {} needs a container engine, and {} is not installed", request.image,
              wanted.size() > 1 ? "docker, podman or apptainer" : wanted[0]);
}

bool inspect(const Engine& engine, Container& made) {
  const ProgramResult answer = ask_engine(engine, {"image", "inspect", made.request.image});
  const Record all = answer.succeeded ? read_json(answer.output) : Record();
  if (all.children.empty()) return false;
  const Record& image = all.children[0];
  const Words digests = texts_of(image["RepoDigests"]);
  const std::string& id = image["Id"].text;
  made.engine = engine;
  made.facts.digest = !digests.empty()    ? digests[0].substr(digests[0].find('@') + 1)
                      : contains(id, ":") ? id
                                          : "sha256:" + id;
  made.entrypoint = texts_of(image["Config"]["Entrypoint"]);
  made.default_command = texts_of(image["Config"]["Cmd"]);
  return true;
}

bool pull(const Container& made, Words words) {
  words.insert(words.begin(), {made.engine.program, "pull"});
  return made.request.may_pull &&
         run_program({.arguments = words, .output = STDERR_FILENO, .errors = STDERR_FILENO}, kDay)
             .succeeded;
}

[[noreturn]] void refuse_missing(const Container& made) {
  const std::string listed =
      ask_engine(made.engine, {"images", "--format={{.Repository}}:{{.Tag}}"}).output;
  Words local;
  for (const std::string_view name : words_of(listed)) {
    if (!contains(name, "<none>") && local.size() < 40) local.emplace_back(name);
  }
  throw Error("{} has no image {}{}. It has {}", made.engine.program, made.request.image,
              made.request.may_pull ? ", and could not pull it" : "",
              local.empty() ? "none at all" : join(local, ", "));
}

void find_for_apptainer(Container& made) {
  const std::string& image = made.request.image;
  if (!is_present(image)) {
    if (is_for_apptainer(image) && !contains(image, "://"))
      throw Error("there is no image {}", image);
    made.pulled = std::make_shared<ScratchFolder>(owned_name());
    made.reference = made.pulled->path() / "image.sif";
    if (!pull(made, {made.reference, contains(image, "://") ? image : "docker://" + image}))
      throw Error("there is no image {}{}", image,
                  made.request.may_pull ? ", and it could not be pulled" : "");
  }
  made.reference = std::filesystem::absolute(made.reference);
  made.default_command = {"/.singularity.d/runscript"};
  const ProgramResult sum = is_folder(made.reference)
                                ? ProgramResult()
                                : run_program({.arguments = {"sha256sum", made.reference}}, kHour);
  // A backslash in front says that the file's name was escaped.
  if (sum.succeeded)
    made.facts.digest = "sha256:" + sum.output.substr(sum.output.starts_with('\\') ? 1 : 0, 64);
}

void find_image(Container& made) {
  const std::vector<Engine> engines = installed_engines(made.request);
  for (const Engine& engine : engines) {
    if (engine.kind != Kind::apptainer && inspect(engine, made)) return;
  }
  Words problems;
  for (const Engine& engine : engines) {
    made.engine = engine;
    if (engine.kind == Kind::apptainer) return find_for_apptainer(made);
    const ProgramResult probe = ask_engine(engine, {"ps", "--quiet"});
    if (probe.succeeded && pull(made, {made.request.image}) && inspect(engine, made)) return;
    if (probe.succeeded) refuse_missing(made);
    problems.push_back(
        strf("{} does not work here: {}", engine.program, gist_of(probe.errors, {})));
  }
  throw Error("{}", join(problems, "; "));
}

/// Our init is the entry point, so one that the user names is run by that instead.
void take_entrypoint(Container& made) {
  Words& words = made.request.engine_arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = *word == "--entrypoint" && word + 1 != words.end();
    if (!has_next && !word->starts_with("--entrypoint=")) continue;
    made.entrypoint = {has_next ? word[1] : word->substr(word->find('=') + 1)};
    std::erase(made.entrypoint, "");
    made.default_command.clear();
    words.erase(word, word + (has_next ? 2 : 1));
    return;
  }
}

}  // namespace

Words Container::command_for(const Words& given) const {
  Words words = entrypoint;
  const Words& rest = given.empty() ? default_command : given;
  append(words, rest);
  if (words.empty())
    throw Error("the image {} has no command of its own, and none was given", request.image);
  return words;
}

Container find_container(ContainerRequest request) {
  if (request.image.starts_with('-'))
    throw Error("'{}' is not the name of an image", request.image);
  Container made{.request = std::move(request)};
  made.reference = made.request.image;
  find_image(made);
  made.facts.image = made.request.image;
  made.facts.engine = made.engine.program;
  for (const std::string& word : made.request.engine_arguments) {
    if (word.starts_with('-'))
      made.facts.options.push_back(
          word.substr(0, word.starts_with("--") ? word.find_first_of("= ") : 2));
  }
  take_entrypoint(made);
  // The container must outlast its command, for its files to be copied out.
  std::erase(made.request.engine_arguments, "--rm");
  made.diagnostics = find_leftovers(made.engine);
  return made;
}

std::string base_name_of_image(const std::string& image) {
  std::string name = image.substr(0, image.find('@'));
  name.erase(name.find_last_not_of('/') + 1);
  name.erase(0, name.rfind('/') + 1);
  name = name.substr(0, name.find(':'));
  return name.ends_with(".sif") ? name.substr(0, name.size() - 4) : name;
}

}  // namespace wattmark
