// Answers are checked on the device, with little read back, and no wrong value gets through.

#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

using CudaChecks = CudaSandbox;

TEST_F(CudaChecks, MemoryIsCheckedWithoutReadingItBack) {
  use_cuda("memory=64 log=calls");
  gpu("memory --time 0 --buffer 16M");
  EXPECT_GT(bytes_downloaded(), 0);
  EXPECT_LT(bytes_downloaded(), 1e6);
}

TEST_F(CudaChecks, OneWrongBitOutsideTheHostsSampleIsFoundAndNamed) {
  // Of a million values, the host samples the first 1024 and then none until 15856.
  for (const auto& [kernel, benchmark] :
       {std::pair("copy", "memory"), {"triad", "memory"}, {"upload", "transfer"}}) {
    for (const int word : {5000, 998'000}) {
      EXPECT_THAT(failure_of(strf("fault=spoil kernel={} word={}", kernel, word),
                             strf("{} --time 0 --buffer 4000000", benchmark)),
                  HasSubstr(strf("a wrong answer: value {} is", word)));
    }
  }
}

TEST_F(CudaChecks, TheHostsSampleCatchesADeviceThatAgreesWithItself) {
  EXPECT_THAT(failure_of("fault=seeds", "memory --time 0 --buffer 4000000"),
              HasSubstr("a wrong answer: value 0 is"));
}

TEST_F(CudaChecks, ABatchOfSpectraSuitsTheCardAndOnlyOneImageOfEachKindIsReadBack) {
  use_cuda("multiprocessors=4 capability=86 log=calls");
  EXPECT_EQ(gpu("rfi --time 0 --images 16,100,0").value("images"), 4 * 1536 / 16);
  EXPECT_LT(bytes_downloaded(), 4 * 16 * 100 * 4);
}

TEST_F(CudaChecks, AWrongFlagInAnImageThatTheHostNeverSeesIsFound) {
  // The NaN is a flag on the first sample of the last of 40 images.
  EXPECT_THAT(failure_of("fault=spoil with=nan kernel=rank_operator word=39",
                         "rfi --time 0 --images 61,333,40"),
              HasSubstr("like images differ"));
}

TEST_F(CudaChecks, ABurnWaitsOnlyBetweenBatchesAndTimesOnlyItsProducts) {
  use_cuda("clock=steps log=calls");
  // One batch, of 0.1 s by the stand-in's clock, over three copies.
  const Result result = gpu("burn --order 48 --time 0 --kernel portable --buffer 30000");
  EXPECT_EQ(result.value("products_checked"), 100);
  EXPECT_NEAR(result.value("flops"), 2 * 48 * 48 * 48 / 1e-3, 1e4);
  const std::vector<std::string> all = calls("");
  const auto batch = std::search_n(all.begin(), all.end(), 100, "product");
  ASSERT_NE(batch, all.end());
  // Eight bytes of counters for each check: 97 in the batch, and 3 at the end.
  EXPECT_THAT(std::vector(batch + 100, all.end()),
              ElementsAre("wait", "download 776", "wait", "download 24", "wait"));
}

TEST_F(CudaChecks, ABurnFindsOneFlippedBitInAnyLaneOfAVectorAndInTheTail) {
  // The check takes 8192 of the 10000 words by vectors. The first product is the verified one.
  for (const int word : {0, 1029, 2050, 8191, 8192, 9999}) {
    use_cuda(strf("clock=steps fault=flip after=7 word={}", word));
    const Result result = gpu("burn --order 100 --time 0 --kernel portable --buffer 120000", 1);
    EXPECT_EQ(result.value("wrong_values"), 1) << word;
  }
}

TEST_F(CudaChecks, ABurnCountsEveryWordOfTheProductsThatWereNeverMade) {
  use_cuda("clock=steps fault=skip after=91");
  const Result result = gpu("burn --order 100 --time 0 --kernel portable --buffer 120000", 1);
  EXPECT_EQ(result.value("wrong_values"), 10 * 100 * 100);
}

}  // namespace
}  // namespace wattmark::test
