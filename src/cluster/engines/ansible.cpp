#include <set>

#include "cluster/nodes.hpp"
#include "formats/pattern.hpp"
#include "formats/record.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/filter.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Seconds kAnsibleTimeout{600};

/// A fixed template, which Ansible fills in on this machine from each host's variables and its
/// own settings.
std::string host_template() {
  const auto setting = [](const char* name, const char* variable) {
    return strf(
        "{} | default(lookup('config', '{}', plugin_type='connection', plugin_name='ssh'), true) | "
        "default('', true) | string",
        variable, name);
  };
  const Named<std::string> parts{
      {"host", "ansible_ssh_host | default(ansible_host) | default(inventory_hostname) | string"},
      {"connection", "ansible_connection | default('ssh')"},
      {"user", setting("remote_user", "ansible_ssh_user | default(ansible_user) | default('')")},
      {"port", setting("port", "ansible_ssh_port | default(ansible_port) | default('')")},
      {"key",
       setting("private_key_file",
               "ansible_ssh_private_key_file | default(ansible_private_key_file) | default('')")},
      {"ssh", setting("ssh_executable", "ansible_ssh_executable | default('')")},
      {"args", setting("ssh_args", "ansible_ssh_args | default('')")},
      {"common", setting("ssh_common_args", "ansible_ssh_common_args | default('')")},
      {"extra", setting("ssh_extra_args", "ansible_ssh_extra_args | default('')")},
      {"address", "wattmark_address | default('') | string"},
      {"work", "wattmark_work_dir | default(ansible_remote_tmp) | default('')"}};
  std::vector<std::string> entries;
  for (const auto& [name, expression] : parts)
    entries.push_back(strf("'{}': {}", name, expression));
  return strf(R"({{"msg": "{{{{ {{{}}} }}}}"}})", join(entries, ", "));
}

std::vector<std::string> hosts_in(const Record& groups) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const Record& group : groups.children) {
    for (const Record& host : group["hosts"].children) {
      // A name that could be a template comes wrapped.
      const std::string& name = host.children.empty() ? host.text : host.children[0].text;
      if (seen.insert(name).second) hosts.push_back(name);
    }
  }
  return hosts;
}

Node node_from(const std::string& name, const Record& answer) {
  const Record& facts = answer["msg"];
  Node node{name, facts["address"].text.empty() ? facts["host"].text : facts["address"].text,
            facts["work"].text};
  const std::string& connection = facts["connection"].text;
  if (connection == "local") {
    node.remote_command = [](const std::vector<std::string>& command) { return command; };
    return node;
  }
  if (connection != "ssh" && connection != "smart" && !connection.ends_with(".ssh")) {
    node.error = connection.empty()
                     ? "Ansible could not read its variables: " + facts.text.substr(0, 200)
                     : strf("its connection is {}, and only ssh and local will do", connection);
    return node;
  }
  std::vector<std::string> ssh{facts["ssh"].text, "-T"};
  // ssh takes the first value of an option, so these override the site's.
  append(ssh, {"-oStrictHostKeyChecking=yes", "-oBatchMode=yes", "-oControlMaster=no",
               "-oControlPath=none", "-oServerAliveInterval=10"});
  for (const char* list : {"args", "common", "extra"}) append(ssh, shell_words(facts[list].text));
  ssh.emplace_back("-oConnectTimeout=10");
  for (const auto& [option, key] :
       {std::pair("-l", "user"), std::pair("-p", "port"), std::pair("-i", "key")}) {
    if (!facts[key].text.empty()) append(ssh, {option, facts[key].text});
  }
  append(ssh, {"--", facts["host"].text});
  if (!find_in(facts["host"].text, R"(\A[\w:][\w.:%@-]*\z)"))
    node.error = "its ansible_host is not a host name or an address";
  node.remote_command = [ssh](const std::vector<std::string>& command) {
    std::vector<std::string> whole = ssh;
    whole.push_back(join(transformed(command, shell_quoted), " "));
    return whole;
  };
  return node;
}

}  // namespace

void check_node_name(const std::string& name) {
  if (!find_in(name, R"(\A\w[\w.:-]{0,200}\z)") || name == "cluster.json")
    throw Error(
        "'{}' cannot be a node's name, which has only letters, digits, '.', ':', '_' and '-'",
        name);
}

Site site_of_inventory(const std::string& inventory, const std::string& pattern) {
  if (!is_installed("ansible-inventory"))
    throw Error("--inventory needs Ansible, which is not installed");
  if (!is_present(inventory) && !contains(inventory, ","))
    throw Error("there is no inventory {}", inventory);
  const ProgramResult listed =
      run_program({.arguments = {"ansible-inventory", "--inventory=" + inventory, "--list"},
                   .environment = {{"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "1"}}},
                  kAnsibleTimeout);
  if (!listed.succeeded)
    throw Error("Ansible cannot read {}: {}", inventory, last_line(listed.errors));
  const std::vector<std::string> hosts = hosts_in(read_json(listed.output));
  // Ansible would evaluate a template in a host's name.
  std::ranges::for_each(hosts, check_node_name);

  const ScratchFolder answers("wattmark");
  const ProgramResult asked = run_program(
      {.arguments = {"ansible", "--inventory=" + inventory, "--module-name=ansible.builtin.debug",
                     "--args=" + host_template(), "--tree=" + answers.path().string(), "--",
                     pattern.empty() ? "all" : pattern},
       .environment = {{"ANSIBLE_HOST_PATTERN_MISMATCH", "error"}}},
      kAnsibleTimeout);
  if (const std::string last_error = last_line(asked.errors);
      !pattern.empty() && contains(last_error, "Could not match"))
    throw Error("{} has no host or group that matches {}", inventory,
                last_error.substr(last_error.rfind(' ') + 1));
  Site site;
  for (const std::string& host : hosts) {
    if (is_present(answers.path() / host))
      site.nodes.push_back(node_from(host, read_json(read_file(answers.path() / host, 1 << 20))));
  }
  if (site.nodes.empty())
    throw Error("{} has no hosts{}{}", inventory, pattern.empty() ? "" : " that match " + pattern,
                asked.succeeded ? "" : ": " + last_line(asked.errors));
  return site;
}

}  // namespace wattmark
