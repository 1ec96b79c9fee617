#include "config/warnings.hpp"
#include "tests/config/fixture.hpp"

namespace breakeven {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class GuardrailConfig : public ConfigTest {
 protected:
  WarehouseSettings warehouse(const std::string& keys) const {
    return good("[warehouse.A]\n" + keys, Secrets::skip).settings.warehouses.at(0);
  }
  std::string refusal(const std::string& keys) const {
    return errors("[warehouse.A]\n" + keys, Secrets::skip);
  }
  std::vector<std::string> warnings(const std::string& keys) const {
    return config::warnings_about(warehouse(keys));
  }

  const std::string mornings = "\n[[warehouse.A.schedule]]\nfrom = '06:00'\nto = '09:00'\n";
};

TEST_F(GuardrailConfig, StandOnAWarehouseAndAloneInASchedule) {
  const WarehouseSettings read = warehouse("max_queue = '5s'\nmin_idle = '5m'" + mornings +
                                           "max_slowdown = '0%'" + mornings + "min_idle = '0s'");
  EXPECT_EQ(read.guardrails.max_queue, 5s);
  EXPECT_EQ(read.guardrails.min_idle, 5min);
  EXPECT_FALSE(read.guardrails.max_slowdown || read.hour_value);
  EXPECT_EQ(read.schedules.at(0).guardrails.max_slowdown, Real(0));
  EXPECT_FALSE(read.schedules.at(0).guardrails.min_idle);
  EXPECT_EQ(read.schedules.at(1).guardrails.min_idle, 0s);
  EXPECT_THAT(refusal("max_queue = 5"), HasSubstr("must be a duration"));
  EXPECT_THAT(refusal("max_queue = '0s'"), HasSubstr("must be from 1s"));
}

TEST_F(GuardrailConfig, APercentageIsReadAsPeopleTypeIt) {
  for (const auto& [typed, share] : {std::pair<std::string, double>{"'10%'", 0.1},
                                     {"' 10 % '", 0.1},
                                     {"'+2.5%'", 0.025},
                                     {"'.5%'", 0.005},
                                     {"'10 Percent'", 0.1},
                                     {"'10 per cent'", 0.1},
                                     {"'200pct'", 2},
                                     {"0", 0}}) {
    const auto read = warehouse("max_slowdown = " + typed).guardrails.max_slowdown;
    EXPECT_DOUBLE_EQ(read.value().value(), share) << typed;
  }
}

TEST_F(GuardrailConfig, AnythingElseIsRefusedWithTheRightForm) {
  for (const auto& [typed, fix] : {std::pair<std::string, std::string>{"15", R"(write "15%")"},
                                   {"'15'", R"(write "15%")"},
                                   {"0.2", R"(write "20%" or "0.2%")"},
                                   {"1", R"(write "100%" or "1%")"},
                                   {"15%", R"(straight quotes, as in "10%")"}}) {
    EXPECT_THAT(refusal("max_slowdown = " + typed), HasSubstr(fix));
  }
  for (const std::string typed :
       {"'-1%'", "'1001%'", "'nan%'", "'inf%'", "'%'", "''", "'1,5%'", "'5%%'", "nan", "true"}) {
    EXPECT_THAT(refusal("max_slowdown = " + typed), HasSubstr("from 0% to 1000%")) << typed;
  }
}

TEST_F(GuardrailConfig, AQueueLimitWithNoRoomToGrowIsAWarning) {
  for (const char* fixed :
       {"", "size = 'M'\nmin_size = 'S'", "min_clusters = 2\nmax_clusters = 2"}) {
    EXPECT_THAT(warnings(fixed + mornings + "max_queue = '5s'"),
                ElementsAre(HasSubstr("can only alert")));
  }
  EXPECT_THAT(warnings("max_queue = '5s'\nmax_clusters = 2"), IsEmpty());
  EXPECT_THAT(warnings("max_queue = '5s'\nsize = 'M'\nmax_size = 'L'"), IsEmpty());
}

TEST_F(GuardrailConfig, SoAreAnIdleTimePastAutoSuspendAndNoHistory) {
  EXPECT_THAT(warnings("auto_suspend = '1m'\nmin_idle = '30s'" + mornings + "min_idle = '5m'"),
              ElementsAre(HasSubstr("`min_idle` is 5m")));
  for (const std::string enough : {"", "auto_suspend = '0s'", "auto_suspend = '5m'"}) {
    EXPECT_THAT(warnings("min_idle = '5m'\n" + enough), IsEmpty());
  }
  EXPECT_THAT(warnings("history = false"), ElementsAre(HasSubstr("only for leased jobs")));
  EXPECT_THAT(warnings("history = false\nhour_value = 2"),
              ElementsAre(testing::Not(HasSubstr("promise"))));
}

TEST_F(ConfigTest, ThePollIntervalIsFromOneSecondToThirty) {
  EXPECT_EQ(good(snowflake_table).settings.poll_interval, 3s);
  EXPECT_EQ(good(snowflake_table + "poll_interval = '30s'").settings.poll_interval, 30s);
  for (const std::string bad : {"'999ms'", "'31s'"}) {
    EXPECT_THAT(errors(snowflake_table + "poll_interval = " + bad), HasSubstr("from 1s to 30s"));
  }
}

TEST_F(GuardrailConfig, TheZoneIsTheDaemonsElseTheSchedulesElseTheHosts) {
  const auto offset = [&](const std::string& keys) {
    const WallTime july = std::chrono::sys_days{std::chrono::year{2027} / 7 / 1};
    return good("[warehouse.A]" + keys, Secrets::skip).settings.zone->offset_at(july);
  };
  const std::string unnamed = mornings + "min_idle = '1m'\n";
  const std::string london = unnamed + "timezone = 'Europe/London'\n";
  set("TZ", "Asia/Tokyo");
  EXPECT_EQ(offset(london + "[daemon]\ntimezone = 'America/New_York'"), -4h);
  EXPECT_EQ(offset(london + unnamed + london), 1h);
  EXPECT_EQ(offset(unnamed + "timezone = 'UTC'"), 0h);
  EXPECT_EQ(offset(london + unnamed + "timezone = 'Europe/Paris'"), 9h);
  EXPECT_EQ(offset(unnamed), 9h);
  set("TZ", "No/Where");
  EXPECT_EQ(offset(""), 0h);
  EXPECT_THAT(errors("[daemon]\ntimezone = 'London'"), HasSubstr("daemon.timezone: is not a zone"));
}

}  // namespace
}  // namespace breakeven
