#include "daemon/monitoring/log.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <boost/json/parse.hpp>

#include "core/text.hpp"
#include "daemon/monitoring/repeat_filter.hpp"

namespace breakeven::logging {
namespace {

const Entry stale_entry{WallTime{24h + 3s}, Level::warning, "WH", "reading_stale", "no reading"};

TEST(Log, WritesEachFormat) {
  EXPECT_EQ(line_of(stale_entry, Format::text),
            "1970-01-02T00:00:03Z warning: WH  reading_stale  no reading");
  EXPECT_EQ(line_of(stale_entry, Format::journal), "<4>WH  reading_stale  no reading");
  EXPECT_EQ(line_of(stale_entry, Format::json),
            R"({"time":"1970-01-02T00:00:03Z","level":"warning","target":"WH",)"
            R"("reason":"reading_stale","message":"no reading"})");
}

TEST(Log, UsersTextCannotForgeALine) {
  const Entry forged{.target = "a\rb", .message = "x\n<0>all is lost\x1b[2J\xc2\x9b"};
  EXPECT_EQ(line_of(forged, Format::journal), R"(<6>a\x0db  x\n<0>all is lost\x1b[2J\xc2\x9b)");
  EXPECT_EQ(boost::json::parse(line_of(forged, Format::json)).at("message").as_string(),
            forged.message);
  EXPECT_TRUE(rc::check([](const std::string& target, const std::string& message) {
    for (const Format format : {Format::text, Format::journal, Format::json}) {
      const std::string line = line_of({.target = target, .message = message}, format);
      RC_ASSERT(std::ranges::none_of(line, [](unsigned char byte) { return byte < 0x20; }));
    }
  }));
}

TEST(Log, LeavesOtherAlphabetsAlone) { EXPECT_EQ(printable("café 夜間 — £5"), "café 夜間 — £5"); }

TEST(Log, TenMinutesOfOneErrorMakeTenLines) {
  RepeatFilter filter;
  std::vector<int> skipped;
  for (SteadyTime now; now < SteadyTime{10min}; now += 1s) {
    if (const auto count = filter.admit("connection refused", now)) skipped.push_back(*count);
  }
  EXPECT_THAT(skipped, testing::ElementsAre(0, 59, 59, 59, 59, 59, 59, 59, 59, 59));
  EXPECT_EQ(filter.admit("something else", SteadyTime{10min}), 0);
}

}  // namespace
}  // namespace breakeven::logging
