// What lasts from release to release: the schemas, and a run that this one wrote.

#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class Format : public Sandbox {
 protected:
  Format() { environment["source"] = source_folder(); }

  std::string complaints(const std::string& schema, const std::string& files) {
    return sh(strf(
                  R"(/usr/bin/python3 "$source/tests/store/validate.py" "$source/schemas/{}.schema.json" {} 2>&1)",
                  schema, files))
        .output;
  }
};
using RootFormat = Format;

TEST_F(Format, ARunOfRelease020GivesTheFiguresThatItGaveThen) {
  sh(R"(cp -r "$source/tests/store/release-0.2.0" r; cp -r r before)");
  const Result then(read("r/summary.json"));
  const Result now = show();
  for (const char* pointer :
       {"/metrics/wall_time/value", "/metrics/gpu_energy/total", "/metrics/carbon/total",
        "/metrics/energy_cost/value", "/metrics/embodied_carbon/value", "/metrics/rate/value",
        "/phases/1/metrics/energy/value", "/gpus/1/metrics/gpu_throttled_time/value",
        "/carbon_slots/0/intensity", "/earlier_carbon/0/carbon"})
    EXPECT_NEAR(now.number(pointer) / then.number(pointer), 1, 1e-9) << pointer;
  // 0.2.0 failed to warn of phases under a second.
  std::vector<std::string> codes = then.codes();
  codes.emplace_back("too_short");
  EXPECT_EQ(now.codes(), codes);
  EXPECT_EQ(sh("wattmark report r --output r.html && diff -r before r").status, 0);
}

// Its GPUs, meters, ports and LLM server were stand-ins.
TEST_F(Format, EveryKindOfRecordOfRelease030GivesTheFiguresThatItGaveThen) {
  sh(R"(cp -r "$source/tests/store/release-0.3.0" r; cp -r r before)");
  const Named<std::vector<std::string>> figures{
      {"job",
       {"/metrics/gpu_energy/value", "/metrics/node_energy/value", "/metrics/cpu_energy/value",
        "/metrics/carbon/value", "/series/loss/min", "/phases/1/count",
        "/phases/1/metrics/energy_per_unit/value", "/phases/2/metrics/wall_time/value"}},
      {"serve",
       {"/metrics/energy_per_output_token/value", "/metrics/ttft_p99/value",
        "/metrics/requests_failed/value"}},
      {"serve-elsewhere", {"/metrics/goodput/value"}},
      {"cluster/node1/spin", {"/metrics/all_nodes_energy/value", "/metrics/rate_per_watt/value"}}};
  for (const auto& [run, pointers] : figures) {
    // A summary is only a cache, so the figures must come from the journal.
    sh(strf("rm r/{}/summary.json", run));
    const Result then(read(strf("before/{}/summary.json", run)));
    const Result now = show("r/" + run);
    for (const std::string& pointer : pointers)
      EXPECT_NEAR(now.number(pointer) / then.number(pointer), 1, 1e-9) << run << pointer;
    EXPECT_EQ(now.codes(), then.codes()) << run;
    EXPECT_EQ(now.codes("notes"), then.codes("notes")) << run;
    EXPECT_EQ(now.size("/absent"), then.size("/absent")) << run;
  }
  EXPECT_THAT(show("r/job").codes(), Contains("fabric_fault"));
  EXPECT_EQ(show("r/job").text("/tags/model"), "small");
  EXPECT_EQ(show("r/sweep").text("/highest_load/concurrency"), "2");
  EXPECT_EQ(json("cd r; wattmark show @serve").value("ttft_p99"),
            show("r/serve").value("ttft_p99"));
  for (const char* each : {"job", "serve", "serve-elsewhere", "sweep", "cluster"})
    EXPECT_EQ(sh(strf("wattmark report r/{} --output r.html", each)).status, 0) << each;
}

TEST_F(Format, ARunOfALaterFormatIsRefusedAndLeftUntouched) {
  sh(R"(cp -r "$source/tests/store/release-0.2.0" r; sed -i 's/"format": 1/"format": 2/' r/*.json; cp -r r before)");
  for (const char* words :
       {"show r", "watch r", "carbon fill r --carbon fixed:1", "compare r r",
        "export r --csv r.csv", "report r --output r.html", "baseline save a r"})
    expect_refusal(strf("wattmark {}", words), 2, "Use a newer wattmark");
  EXPECT_EQ(sh("diff -r before r").status, 0);
}

TEST_F(Format, AListGivesTheSameFromBriefsAsFromJournals) {
  sh(R"(mkdir s; for i in $(seq 20); do cp -r "$source/tests/store/release-0.2.0" s/$i; done)");
  sh("wattmark carbon fill s --carbon fixed:200");
  ASSERT_LT(read("s/1/brief.json").size() * 3, read("s/1/summary.json").size());
  const std::string listed = sh("wattmark list s").output;
  EXPECT_THAT(listed, HasSubstr("Total"));
  EXPECT_EQ(sh("rm s/*/{brief,summary}.json; wattmark list s").output, listed);
}

TEST_F(RootFormat, WhatWeWriteMeetsTheSchema) {
  use_gpus("gpus=2 heat_at=0 xids=79");
  store_run(path("long"), {});
  sh(R"(wattmark show long --json >advised.json
        wattmark bench cpu --quick --out set --json >set.json
        git init -q . && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a
        SLURM_JOB_ID=1 SLURM_MEM_PER_CPU=9 SLURM_CPUS_PER_TASK=1 wattmark run --out r --tag a=b \
          --metric 'n::lower:(1)' -- sh -c 'wattmark mark epoch --work 1:image; echo 1; false'
        wattmark attach $$ --for 0.1 --json >attached.json
        wattmark show --json "$source/tests/store/release-0.2.0" >old.json
        for each in job serve serve-elsewhere; do wattmark show --json "$source/tests/store/release-0.3.0/$each" >$each.json; done
        for seed in fio nvidia-smi vllm; do wattmark show --json "$source/tests/fuzz/seeds/$seed" >$seed.json; done)");
  EXPECT_EQ(complaints("summary", "*.json r/summary.json"), "");
  EXPECT_THAT(complaints("summary", "r/run.json"), HasSubstr("'status' is a required property"));
}

TEST_F(RootFormat, OurManifestsMeetTheSchemaAndABadOneDoesNot) {
  EXPECT_EQ(complaints("manifest", R"("$source"/{benchmarks,docs/examples}/*.yaml)"), "");
  write("bad.yaml", "name: a\ncommand: [a]\nmetrics: {m: {regex: x, better: up}}\n");
  EXPECT_THAT(complaints("manifest", "bad.yaml"), HasSubstr("'up' is not one of"));
}

}  // namespace
}  // namespace wattmark::test
