#include "analysis/sql_text.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace breakeven::analysis {
namespace {

TEST(SqlText, MasksEveryKindOfLiteralAndComment) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"SELECT a1, $2 FROM t2 WHERE x = 'secret'  AND y>1.5e3",
       "SELECT a1, $2 FROM t2 WHERE x = ? AND y>?"},
      {R"(SELECT 'it''s', 'a\'b', 'c\\', d)", "SELECT ?, ?, ?, d"},
      {"CALL p($$ 'secret' $$, 0x1F)", "CALL p(?, ?)"},
      {"SELECT /* it's secret */ a -- o'clock\n, b // secret\nFROM t", "SELECT a , b FROM t"},
      {R"(SELECT "it's ""1""", '--' FROM t)", R"(SELECT "it's ""1""", ? FROM t)"},
      {"SELECT 'cut short", "SELECT ?"},
      {"SELECT a /* cut short", "SELECT a"}};
  for (const auto& [sql, masked] : cases) EXPECT_EQ(mask_literals(sql), masked);
}

TEST(SqlText, NoQuotedTextSurvivesMasking) {
  EXPECT_TRUE(rc::check([](const std::string& value) {
    std::string quoted;
    for (const char c : value) quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
    RC_ASSERT(mask_literals("SELECT '" + quoted + "' FROM t") == "SELECT ? FROM t");
  }));
}

TEST(SqlText, KindComesFromTheTypeElseTheText) {
  EXPECT_EQ(kind_of("CREATE_TABLE_AS_SELECT", ""), Kind::transform);
  EXPECT_EQ(kind_of("copy", "SELECT"), Kind::load);
  EXPECT_EQ(kind_of("UNKNOWN", "/* x */ (with a as (select 1) select 2)"), Kind::read);
  EXPECT_EQ(kind_of("", "SHOW TABLES"), Kind::unknown);
  EXPECT_EQ(kind_of("", ""), Kind::unknown);
}

TEST(SqlText, FindsFullRebuildsButNotStagingTables) {
  EXPECT_EQ(traits_of("create or replace transient table db.\"S\".t as (select 1)").rebuilt_table,
            "db.\"S\".t");
  EXPECT_EQ(traits_of("INSERT OVERWRITE INTO t SELECT 1").rebuilt_table, "t");
  EXPECT_EQ(traits_of("create or replace temporary table t as select 1").rebuilt_table, "");
  EXPECT_EQ(traits_of("create or replace table t__dbt_tmp as select 1").rebuilt_table, "");
  EXPECT_EQ(traits_of("create or replace table t (a int)").rebuilt_table, "");
}

TEST(SqlText, FindsWhatDefeatsTheResultCache) {
  EXPECT_TRUE(traits_of("select 1 where t > '2026-01-01 10:00:00'").time_literal);
  EXPECT_TRUE(traits_of("select 1 where t > 1782900000").time_literal);
  EXPECT_FALSE(traits_of("select 1 where d > '2026-01-01' and id = 42").time_literal);
  EXPECT_TRUE(traits_of("select current_timestamp()").reads_clock);
  EXPECT_FALSE(traits_of("select current_date(), 'sysdate'").reads_clock);
}

}  // namespace
}  // namespace breakeven::analysis
