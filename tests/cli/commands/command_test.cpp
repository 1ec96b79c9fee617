#include "cli/commands/command.hpp"

#include <gmock/gmock.h>

namespace breakeven::cli {
namespace {

Arguments given(const std::string& value) { return Arguments({{"--x", {value}}}); }

TEST(Arguments, ReadValuesAsPeopleTypeThem) {
  EXPECT_EQ(given("2H30m").duration("--x"), 150min);
  EXPECT_EQ(given("xxlarge").size("--x"), Size::x2large);
  EXPECT_EQ(given("1 - 4").range("--x"), (CountRange{1, 4}));
  EXPECT_EQ(given("3").range("--x"), (CountRange{3, 3}));
  EXPECT_EQ(given("0").count("--x"), 0);
  EXPECT_EQ(given("1.5").number("--x"), 1.5);
  EXPECT_EQ(given("1").count("--absent"), std::nullopt);
}

TEST(Arguments, RefuseWhatTheyCannotRead) {
  for (const char* bad : {"", "-1", "4x", "1.5", "99999999999"}) {
    EXPECT_THROW((void)given(bad).count("--x"), UsageError) << bad;
  }
  for (const char* bad : {"nan", "inf", "1,5"}) {
    EXPECT_THROW((void)given(bad).number("--x"), UsageError) << bad;
  }
  for (const char* bad : {"4-1", "1-", "-4", "1-2-3"}) {
    EXPECT_THROW((void)given(bad).range("--x"), UsageError) << bad;
  }
  EXPECT_THAT([] { (void)given("90").duration("--x"); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("such as 90s")));
}

}  // namespace
}  // namespace breakeven::cli
