#include "connectors/json/write.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <boost/json/parse.hpp>
#include <cmath>

namespace breakeven {

TEST(JsonText, NumbersArePlain) {
  EXPECT_EQ(to_json({2.73, 0.1 + 0.2, 100.0, 1e15, -1e-9, 7, std::nan(""), HUGE_VAL}),
            "[2.73,0.3,100,1000000000000000,0,7,null,null]");
}

TEST(JsonText, ThePrettyFormIsIndented) {
  EXPECT_EQ(to_pretty_json({{"a", {1, 2}}, {"b", boost::json::object()}}),
            "{\n  \"a\": [\n    1,\n    2\n  ],\n  \"b\": {}\n}");
}

TEST(JsonText, OnlyBrokenCharactersAreReplaced) {
  EXPECT_EQ(to_json("caf\xC3\xA9 \xF0\x9F\x92\xA1 caf\xC3"),
            "\"caf\xC3\xA9 \xF0\x9F\x92\xA1 caf\xEF\xBF\xBD\"");
}

TEST(JsonText, AnyBytesMakeValidJson) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const boost::json::object object{{bytes, bytes}};
    RC_ASSERT(boost::json::parse(to_json(object)).as_object().size() == 1U);
  }));
}

}  // namespace breakeven
