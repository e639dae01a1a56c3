#include "sensors/gpu/gpu_selection.hpp"

#include <gmock/gmock.h>

#include "model/error.hpp"
#include "sensors/gpu/nvidia_gpu.hpp"
#include "sensors/host/host.hpp"

namespace wattmark {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<GpuFacts> four_cards() {
  std::vector<GpuFacts> cards;
  for (const char* uuid :
       {"GPU-8932f937-aa", "GPU-89aaaaaa-bb", "GPU-c0ffee00-cc", "GPU-d00d0000-dd"}) {
    cards.push_back({.index = static_cast<int>(cards.size()),
                     .uuid = uuid,
                     .name = "A100",
                     .vendor = "NVIDIA"});
  }
  return cards;
}

std::vector<int> seen_with(const char* variable) {
  return select_gpus(four_cards(), "", {.cuda = variable}).indices;
}

TEST(GpuSelection, FollowsCudaVisibleDevices) {
  EXPECT_THAT(select_gpus(four_cards(), "", {}).indices, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(seen_with("3,1"), ElementsAre(1, 3));
  EXPECT_THAT(seen_with("GPU-8932f937"), ElementsAre(0));
  EXPECT_THAT(seen_with(""), IsEmpty());
  EXPECT_THAT(seen_with("NoDevFiles"), IsEmpty());
}

TEST(GpuSelection, StopsAtABadEntryAsCudaDoes) {
  EXPECT_THAT(seen_with("0,2,-1,1"), ElementsAre(0, 2));
  EXPECT_THAT(seen_with("1,9,2"), ElementsAre(1));
  EXPECT_THAT(seen_with("GPU-89"), IsEmpty()) << "two cards start like that";
}

TEST(GpuSelection, TakesASlicesParentAndMarksItShared) {
  std::vector<GpuFacts> cards = four_cards();
  cards[1].slices = {"MIG-12345678-ee"};
  for (const auto& [name, parent] :
       {std::pair("MIG-12345678-ee", 1), {"MIG-GPU-c0ffee00-cc/1/2", 2}}) {
    const Selection selection = select_gpus(cards, "", {.cuda = name});
    EXPECT_THAT(selection.indices, ElementsAre(parent));
    EXPECT_THAT(selection.sliced, ElementsAre(parent));
  }
}

TEST(GpuSelection, LetsTheOptionOverrideTheVariable) {
  EXPECT_THAT(select_gpus(four_cards(), "2,GPU-d00d", {.cuda = "0"}).indices, ElementsAre(2, 3));
  EXPECT_THAT(select_gpus(four_cards(), "all", {.cuda = ""}).indices, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(select_gpus(four_cards(), "none", {}).indices, IsEmpty());
  EXPECT_THROW(select_gpus(four_cards(), "4", {}), Error);
}

TEST(GpuSelection, DoubtsNumbersOnUnlikeCards) {
  std::vector<GpuFacts> cards = four_cards();
  EXPECT_FALSE(select_gpus(cards, "", {.cuda = "0"}).doubt);
  cards[3].name = "H100";
  EXPECT_TRUE(select_gpus(cards, "", {.cuda = "0"}).doubt);
  EXPECT_FALSE(select_gpus(cards, "", {.cuda = "0", .cuda_uses_pci_order = true}).doubt);
}

TEST(GpuSelection, AppliesHipsListToWhatRocrLeaves) {
  std::vector<GpuFacts> cards = four_cards();
  for (GpuFacts& card : cards) {
    card.vendor = "AMD";
    card.rocm_indices = {card.index};
  }
  EXPECT_THAT(select_gpus(cards, "", {.hip = "1", .rocr = "2,3"}).indices, ElementsAre(3));
}

TEST(GpuSelection, WarnsOfAnEntryThatNamesNoCard) {
  EXPECT_EQ(select_gpus(four_cards(), "", {.cuda = "4"}).doubt.value().code, "gpu_not_found");
  for (const char* hides_all : {"", "-1", "NoDevFiles"})
    EXPECT_FALSE(select_gpus(four_cards(), "", {.cuda = hides_all}).doubt) << hides_all;
  EXPECT_FALSE(select_gpus({}, "", {.cuda = "0"}).doubt);
}

TEST(GpuSelection, ShowsAToolTheSliceThatWasAskedForAndNotItsCard) {
  std::vector<GpuFacts> cards = four_cards();
  cards.resize(2);
  cards[1].slices = {"MIG-11111111-ee", "MIG-22222222-ff"};
  const auto shown = [&](const char* request, const Visibility& inherited = {}) {
    return *find(visibility_variables(cards, request, inherited), "CUDA_VISIBLE_DEVICES");
  };
  EXPECT_EQ(shown("0,mig-2222"), "GPU-8932f937-aa,MIG-22222222-ff");
  EXPECT_EQ(shown("0,1", {.cuda = "MIG-22222222-ff"}), "GPU-8932f937-aa,MIG-22222222-ff");
  EXPECT_EQ(shown("MIG-GPU-8932f937-aa/1/2,1"), "MIG-GPU-8932f937-aa/1/2,GPU-89aaaaaa-bb");
  EXPECT_THAT(with_requested_slices(cards, "MIG-2222")[1].slices, ElementsAre("MIG-22222222-ff"));
}

TEST(GpuSelection, HidesTheOtherMakersCardsFromATool) {
  using ::testing::Pair;
  EXPECT_THAT(visibility_variables({{.vendor = "AMD", .rocm_indices = {4, 5}}}, "2", {}),
              ElementsAre(Pair("CUDA_VISIBLE_DEVICES", ""), Pair("ROCR_VISIBLE_DEVICES", "4,5"),
                          Pair("HIP_VISIBLE_DEVICES", "0,1"), Pair("GPU_DEVICE_ORDINAL", "0,1")));
  EXPECT_THAT(visibility_variables({}, "none", {}),
              ElementsAre(Pair("CUDA_VISIBLE_DEVICES", ""), Pair("ROCR_VISIBLE_DEVICES", "")));
}

TEST(ThermalTimeField, MovedInsideThe580Branch) {
  EXPECT_EQ(thermal_time_field("570.133.20"), std::nullopt);
  EXPECT_EQ(thermal_time_field("575.51.02"), 251U);
  EXPECT_EQ(thermal_time_field("580.76.05"), 251U);
  EXPECT_EQ(thermal_time_field("580.82.07"), 269U);
  EXPECT_EQ(thermal_time_field("580.105.08"), 269U);
  EXPECT_EQ(thermal_time_field("595.80"), 269U);
}

TEST(ProcStat, CountsNeitherIdleNorStolenTimeAsBusy) {
  EXPECT_EQ(busy_time_in("cpu  100 20 30 9000 500 4 6 700 50 0\ncpu0 1").value().value, 1.6);
}

}  // namespace
}  // namespace wattmark
