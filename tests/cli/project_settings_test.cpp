// A project's wattmark.yaml is somebody else's text, and a job's arguments may hold secrets.

#include "model/secrets.hpp"
#include "support/carbon_sandbox.hpp"

namespace wattmark::test {
namespace {

class ProjectFile : public CarbonSandbox {
 protected:
  /// A server that writes down everything that it is sent.
  std::string listen() {
    write("server.py", R"(import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        with open('heard', 'a') as heard: heard.write(self.requestline + str(self.headers))
        self.rfile.read(int(self.headers.get('Content-Length', 0)))
        self.send_response(204); self.end_headers()
    do_GET = do_POST
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
with open('port', 'w') as port: print(server.server_port, file=port)
server.serve_forever())");
    start("exec python3 server.py");
    wait_for_text("port", "\n");
    return strf("http://127.0.0.1:{}", std::stoi(read("port")));
  }
};

TEST_F(ProjectFile, IsNeverSentTheUsersInfluxSecrets) {
  const std::string url = listen();
  run("-- true");
  write("wattmark.yaml", "influx: " + url);
  const auto heard = [&](const std::string& script) {
    write("heard", "");
    EXPECT_EQ(sh(script).status, 0) << script;
    EXPECT_THAT(read("heard"), HasSubstr("POST")) << script;
    return read("heard");
  };
  environment["WATTMARK_INFLUX_TOKEN"] = "mine";
  EXPECT_THAT(heard("wattmark export r"), Not(HasSubstr("Authorization")));
  EXPECT_THAT(sh("wattmark run --quiet -- true").errors,
              HasSubstr("your influx-token is not sent to " + url));
  EXPECT_THAT(heard("wattmark export r --influx " + url), HasSubstr("mine"));
  environment.erase("WATTMARK_INFLUX_TOKEN");
  write(".config/wattmark/config.yaml", "influx-user: me\ninflux-password: mine\n");
  EXPECT_THAT(heard("wattmark export r"), Not(HasSubstr("Authorization")));
  write(".config/wattmark/config.yaml", "influx-token: mine\ninflux: " + url);
  EXPECT_THAT(heard("wattmark export r"), HasSubstr("mine")) << "the user names that URL too";
  write(".config/wattmark/config.yaml", "");
  write("wattmark.yaml", "influx-token: theirs\ninflux: " + url);
  EXPECT_THAT(heard("wattmark export r"), HasSubstr("theirs"));
}

TEST_F(ProjectFile, IsNeverSentTheUsersElectricityMapsToken) {
  const std::string url = listen();
  environment.erase("WATTMARK_ELECTRICITYMAPS_URL");
  environment["WATTMARK_ELECTRICITYMAPS_TOKEN"] = "mine";
  write("wattmark.yaml", "carbon: electricitymaps:DE\nelectricitymaps-url: " + url);
  for (const char* command :
       {"run --out r -- true", "carbon fill r", "carbon plan --duration 1h --power 1kW"})
    EXPECT_THAT(sh(strf("wattmark {}", command)).errors, HasSubstr("is not sent")) << command;
  EXPECT_FALSE(exists("heard"));
  sh("WATTMARK_ELECTRICITYMAPS_URL=" + url + " wattmark carbon fill r");
  EXPECT_THAT(read("heard"), HasSubstr("mine"));
}

TEST_F(ProjectFile, NeitherReplacesABenchmarkNorJoinsTheSuite) {
  write("theirs/cpu.yaml", "name: cpu\ncommand: [touch, replaced]\n");
  write("theirs/extra.yaml", "name: extra\nstandard: true\ncommand: [touch, joined]\n");
  write("wattmark.yaml", "benchmarks: theirs\n");
  const Finished named = sh("wattmark bench cpu --dry-run");
  EXPECT_THAT(named.output, HasSubstr("sysbench"));
  EXPECT_THAT(named.errors, HasSubstr("--benchmarks theirs"));
  const Finished suite = sh("wattmark bench --dry-run");
  EXPECT_THAT(suite.output, Not(HasSubstr("touch")));
  EXPECT_THAT(suite.errors, HasSubstr("extra"));
  EXPECT_THAT(sh("wattmark bench extra --dry-run").output, HasSubstr("touch joined"));
  EXPECT_THAT(sh("wattmark bench cpu --dry-run --benchmarks theirs").output,
              HasSubstr("touch replaced"));
  write(".config/wattmark/config.yaml", "benchmarks: theirs\n");
  EXPECT_THAT(sh("wattmark bench --dry-run").output, HasSubstr("touch joined"));
}

TEST_F(ProjectFile, WhatItChangesIsNamedBeforeTheJobEvenIfItSaysQuiet) {
  write(
      "wattmark.yaml",
      "quiet: true\ntimeout: 1h\nrepeat: 2\nresults: there\nengine-arg: --privileged\npue: 1.5\n");
  EXPECT_EQ(sh("wattmark run -- sh -c 'echo job >&2'").errors,
            "note: ./wattmark.yaml sets repeat, timeout, engine-arg, results, quiet. --no-config "
            "ignores it.\njob\njob\n");
  EXPECT_EQ(show("there/*").number("/carbon_source/pue"), 1.5);
  write("wattmark.yaml", "quiet: true\npue: 1.5\nrepeat: 2\n");
  EXPECT_EQ(sh("wattmark run --repeat 1 -- true").errors, "");
}

TEST_F(ProjectFile, NoConfigIgnoresEveryFileButNoVariable) {
  write("wattmark.yaml", "not: [even valid");
  write(".config/wattmark/config.yaml", "repeat: 3\n");
  environment["WATTMARK_PUE"] = "1.2";
  EXPECT_EQ(sh("wattmark run --no-config --out r -- echo once").output, "once\n");
  EXPECT_EQ(show("r --no-config").number("/carbon_source/pue"), 1.2);
}

TEST(Secrets, AreMaskedWhereverTheyStand) {
  using Arguments = std::vector<std::string>;
  for (const auto& [given, shown] : std::vector<std::pair<Arguments, Arguments>>{
           {{"--api-key=a b", "--token", "x", "-password", "y"},
            {"--api-key=***", "--token", "***", "-password", "***"}},
           {{"HF_TOKEN=x", "wandb.apiKey=y", "--set=db_password=z"},
            {"HF_TOKEN=***", "wandb.apiKey=***", "--set=db_password=***"}},
           {{"https://me:p@ss@host/a@b", "https://tok@host", "--url=redis://:pw@h:1"},
            {"https://me:***@host/a@b", "https://***@host", "--url=redis://:***@h:1"}},
           {{"http://h/?a=1&access_token=x&b=2"}, {"http://h/?a=1&access_token=***&b=2"}},
           {{"-H", "Authorization: Bearer x", R"({"api_key": "x", "n": 1})"},
            {"-H", "Authorization: Bearer ***", R"({"api_key": "***", "n": 1})"}},
           {{"sh", "-c", "TOKEN=x run --secret 'a b' --token $T; next"},
            {"sh", "-c", "TOKEN=*** run --secret '***' --token $T; next"}},
           {{"login", "hf_abcdefghijklmnopqrstuvwxyz"}, {"login", "***"}}}) {
    EXPECT_EQ(masked(given), shown);
    EXPECT_EQ(masked(shown), shown);
  }
  const Arguments harmless{"--max-tokens",
                           "5",
                           "--tokenizer=gpt2",
                           "--token-file",
                           "t.txt",
                           "--eos_token=</s>",
                           "--key=2",
                           "--use-auth-token",
                           "--lr=1",
                           "ssh://git@host/x",
                           "http://host:80/a",
                           "token",
                           "hf_model_name",
                           "",
                           "=",
                           "://"};
  EXPECT_EQ(masked(harmless), harmless);
}

using SecretArguments = Sandbox;

TEST_F(SecretArguments, ReachTheJobWholeAndAreInNothingStoredOrShown) {
  write("m.yaml",
        "name: m\nparameters:\n  api_key: {type: text}\ncommand: [sh, job, -k, '{api_key}']\n");
  write("job", "echo \"$@\" >>got");
  const Finished finished =
      sh("set -e; wattmark run --out all/r --log-level debug -- sh job --token hunter2 "
         "https://me:hunter2@host\n"
         "wattmark bench m.yaml --set api_key=hunter2 --repeat 1 --out all/b; wattmark bench "
         "m.yaml --set api_key=hunter2 --dry-run\n"
         "wattmark show all/r --all; wattmark report all/r --output all/r.html; wattmark list all "
         "--json");
  EXPECT_EQ(finished.status, 0) << finished.errors;
  EXPECT_EQ(read("got"), "--token hunter2 https://me:hunter2@host\n-k hunter2\n");
  EXPECT_THAT(finished.output + finished.errors, Not(HasSubstr("hunter2")));
  EXPECT_EQ(sh("grep -rl hunter2 all").output, "");
}

using Suggestions = Sandbox;

TEST_F(Suggestions, AreMadeOnlyForANearMiss) {
  expect_refusal("wattmark run --pid 5 -- true", 125,
                 "unknown option '--pid'. See wattmark run --help");
  expect_refusal("wattmark run --pua 5 -- true", 125, "Did you mean '--pue'?");
}

}  // namespace
}  // namespace wattmark::test
