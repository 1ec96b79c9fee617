#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "core/decision.hpp"

namespace breakeven {
namespace {

TEST(Reasons, HaveDistinctCodesThatTheManualLists) {
  const char* source = std::getenv("BREAKEVEN_SOURCE_DIR");
  ASSERT_NE(source, nullptr);
  std::ostringstream page;
  page << std::ifstream(std::string(source) + "/docs/reasons.md").rdbuf();
  std::set<std::string> codes;
  for (const Reason* reason : all_reasons()) {
    EXPECT_TRUE(codes.emplace(reason->code).second) << reason->code;
    const std::string row = "| `" + std::string(reason->code) + "` | ";
    EXPECT_NE(page.str().find(row), std::string::npos)
        << "docs/reasons.md lacks " << row << reason->sentence;
  }
}

}  // namespace
}  // namespace breakeven
