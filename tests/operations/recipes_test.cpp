#include <regex>

#include "tests/system/account.hpp"

namespace breakeven::test {
namespace {

const std::string source_folder =
    std::getenv("BREAKEVEN_SOURCE_DIR") ? std::getenv("BREAKEVEN_SOURCE_DIR") : "";

// The sh blocks under one heading of the manual's page.
std::vector<std::string> recipes_under(const std::string& heading) {
  const std::string page = read_file(source_folder + "/docs/pipelines.md");
  const std::size_t start = page.find("\n## " + heading + "\n");
  const std::string section = page.substr(start, page.find("\n## ", start + 1) - start);
  static const std::regex block("```sh\n([^`]*)```|bash_command=\"(.*)\"");
  std::vector<std::string> recipes;
  for (std::sregex_iterator match(section.begin(), section.end(), block), end; match != end;
       ++match) {
    recipes.push_back(match->str(1) + match->str(2));
  }
  return recipes;
}

class Recipes : public MockAccount {
 protected:
  void SetUp() override {
    cloud.world()->add_warehouse(
        {.name = "TRANSFORM_WH", .size = Size::medium, .provisioning = 0s});
    host.folder.write("job.token", job_token);
    host.configure(R"([warehouse.TRANSFORM_WH]
size = "Medium"
max_size = "X-Large"
hour_value = 20
[token.pipeline]
role = "job"
file = "job.token"
)");
    host.start();
    ASSERT_TRUE(host.comes_to_see("TRANSFORM_WH"));

    // It shows what was true while it ran.
    const std::string dbt =
        bin.write("dbt", "#!/bin/sh\necho \"dbt $*\"\nBREAKEVEN_TOKEN=" + job_token +
                             " breakeven status TRANSFORM_WH --json\n");
    std::filesystem::permissions(dbt, std::filesystem::perms::owner_all);
    std::filesystem::create_symlink(program(), bin.file("breakeven"));
  }

  Finished follow(const std::string& recipe, const std::string& argument = "") {
    const auto ran = run(
        {"sh", "-ec", recipe, "recipe", argument},
        {{"PATH", bin.path().string() + ":" + source_folder + "/packaging:" + std::getenv("PATH")},
         {"BREAKEVEN_URL", host.url},
         {"BREAKEVEN_TOKEN", job_token},
         {"run_history_id", "41"}});
    EXPECT_EQ(ran.status, 0) << recipe << ran.err;
    EXPECT_THAT(ran.err, Not(HasSubstr("without a lease")));
    return ran;
  }

  bool no_lease_is_left() { return host.get("/v1/leases").at("/leases").as_array().empty(); }

  const std::string job_token = "job-token-0123456789abcdef0123";
  TempFolder bin;
};

TEST_F(Recipes, WrappersHoldALeaseForAsLongAsTheJobRuns) {
  for (const char* heading : {"Any command", "Containers", "dbt", "Airflow", "Dagster"}) {
    const auto recipes = recipes_under(heading);
    ASSERT_EQ(recipes.size(), 1U) << heading;
    const auto ran = follow(recipes.front(), "build");
    EXPECT_THAT(ran.out, testing::StartsWith("dbt ")) << heading;
    EXPECT_THAT(ran.out, HasSubstr(R"("owner": "pipeline")")) << heading;
    EXPECT_TRUE(no_lease_is_left()) << heading;
  }
  EXPECT_THAT(cloud.writes().at(0).text, HasSubstr("WAREHOUSE_SIZE = 'X-LARGE'"));
  EXPECT_THAT(follow(recipes_under("Dagster").front(), "parse").out, Not(HasSubstr("pipeline")));
}

TEST_F(Recipes, MatillionReleasesOnBothPathsAndNeverFailsTheJob) {
  const auto recipes = recipes_under("Matillion");
  ASSERT_EQ(recipes.size(), 2U);
  follow(recipes[0]);
  EXPECT_EQ(size_of("TRANSFORM_WH"), Size::xlarge);
  follow(std::regex_replace(recipes[1], std::regex("succeeded=true"), "succeeded=false"));
  EXPECT_TRUE(no_lease_is_left());
  follow(recipes[0]);
  EXPECT_EQ(host.get("/v1/leases").at("/leases/0/id"), "nightly-41");
  follow(recipes[1]);
  EXPECT_TRUE(no_lease_is_left());
  EXPECT_TRUE(host.comes_to_log("nightly failed"));

  host.stop();
  for (const std::string& recipe : recipes) follow(recipe);
}

}  // namespace
}  // namespace breakeven::test
