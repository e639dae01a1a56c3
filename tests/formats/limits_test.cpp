// Input far past any real use ends in a clear refusal, within a cap on memory and CPU time.

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Limits : public Sandbox {
 protected:
  /// `many N TEXT` repeats a text N times, with & as the count.
  void expect_limit(const std::string& make, const std::string& words, const std::string& cause) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer cannot start under a cap on memory";
#endif
    sh(strf(R"(many() {{ seq $1 | sed "s/.*/$2/"; }}; {{ {}; }} >input)", make));
    expect_refusal("ulimit -v 600000 -t 10; wattmark " + words, 2, cause);
  }
};

TEST_F(Limits, OfAToolsOutput) {
  const std::string fio = R"(printf '{"fio version": "3", "jobs": '; )";
  expect_limit(fio + "many 100000 [; many 100000 ]; echo }", "show input", "nested too deeply");
  expect_limit(fio + R"(echo '{'; many 100000 '"&": 1,'; echo '"a": 1}}')", "show input",
               "more than 2000 keys");
  expect_limit(fio + "echo [; many 500000 1,1,1,1,1,1,1,1,1,", "show input",
               "more than 4000000 values");
  expect_limit(fio + "echo [; many 20000 {},; echo {}]}", "show input", "more than 10000 results");
  expect_limit("echo '| model | test | t/s |'; many 100000 '| m | pp& | 1 |'", "show input",
               "more than 10000 results");
  expect_limit(fio + "head -c 70M /dev/zero", "show input", "64 MiB at most");
}

TEST_F(Limits, OfALog) {
  const std::string header = "echo 'timestamp, uuid, power.draw [W]'; ";
  expect_limit(header + "head -c 3M /dev/zero | tr '\\0' x", "show input", "line 2 is longer than");
  expect_limit(header + "many 1000 '2026-01-01 00:00:00, GPU-&, 5'", "show input",
               "more than 256 GPUs");
  expect_limit(header + "many 1100000 '2026-01-01 00:00:09,A,5\\n2026-01-01 00:00:00,A,5'",
               "show input", "Sort them by time");
}

TEST_F(Limits, OfYaml) {
  for (const char* words : {"bench ./input", "doctor --drivers input"}) {
    expect_limit("printf 'name: '; many 100000 [", words, "too deeply nested");
    expect_limit("many 200000 '# a comment'", words, "larger than 1024 KiB");
    expect_limit(R"x(echo 'a0: &a0 {x: 1}'; for i in 1 2 3 4 5 6 7; do
                     echo "a$i: &a$i {$(many 20 "k&: *a$((i - 1))," | tr '\n' ' ')}"; done)x",
                 words, "too many values");
  }
}

TEST_F(Limits, OfGridData) {
  const std::string plan = "carbon plan --power 1kW --duration 1h --carbon file:input";
  expect_limit("many 600000 '2026-01-01 00:00,5'", plan, "more than 500000 lines");
  expect_limit("many 400000 title", plan, "has no row with a time");
  expect_limit("printf '2026-01-01 00:00'; many 9000 ,1 | tr -d '\\n'", plan,
               "more than 1000 columns");
}

TEST_F(Limits, AJournalsMonstrousLinesAreLeftOut) {
  sh(strf(R"(cp -r '{}/tests/store/format-1' r; head -c 9M /dev/zero | tr '\0' x >>r/samples.csv
             {{ head -c 3M /dev/zero | tr '\0' [; echo; }} >>r/events.jsonl)",
          source_folder()));
  EXPECT_THAT(show().codes(), Contains("journal_damaged"));
  expect_limit("rm r/run.json; truncate -s 20G r/run.json", "show r", "larger than");
}

}  // namespace
}  // namespace wattmark::test
