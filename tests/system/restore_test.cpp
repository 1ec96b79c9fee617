#include "tests/system/account.hpp"

namespace breakeven::test {
namespace {

class Restoring : public MockAccount {
 protected:
  void override_etl() {
    host.start();
    ASSERT_EQ(host.call("PUT", "/v1/targets/ETL/override", large_for_an_hour).status, 200);
    ASSERT_TRUE(comes_to("ETL", Size::large));
  }

  void expect_restore_to_work() {
    const Finished finished = host.command({"restore", "-c", host.config_file});
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
    EXPECT_EQ(size_of("ETL"), Size::medium);
  }
};

TEST_F(Restoring, GoesThroughARunningDaemon) {
  override_etl();
  expect_restore_to_work();
  EXPECT_EQ(host.get("/v1/targets/ETL").at("/override/rest"), true);
  EXPECT_EQ(host.get("/v1/targets/ETL").at("/override/by"), "local");
}

TEST_F(Restoring, EndsTheStoredOverridesOfADeadDaemon) {
  override_etl();
  host.kill();
  expect_restore_to_work();
  host.start();
  EXPECT_EQ(host.get("/v1/targets/ETL").at("/override/size"), nullptr);
}

TEST_F(Restoring, NeedsNoStore) {
  cloud.world()->warehouse("ETL").alter({.size = Size::xlarge});
  expect_restore_to_work();
  EXPECT_FALSE(std::filesystem::exists(host.folder.file("state.db")));
}

TEST_F(Restoring, LeavesADamagedStoreAsItIs) {
  cloud.world()->warehouse("ETL").alter({.size = Size::xlarge});
  const std::string rubbish(8192, 'x');
  host.folder.write("state.db", rubbish);
  const Finished finished = host.command({"restore", "-c", host.config_file});
  EXPECT_EQ(size_of("ETL"), Size::medium);
  EXPECT_EQ(finished.status, 1) << "what the store holds was not ended";
  EXPECT_THAT(finished.out, HasSubstr("the store could not be used"));
  EXPECT_EQ(read_file(host.folder.file("state.db")), rubbish);
}

TEST_F(Restoring, WithNoStoreDoesNotVouchForASizeThatTheConfigLacks) {
  host.configure("[warehouse.ETL]");
  const Finished finished = host.command({"restore", "-c", host.config_file});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("the size is Medium"));
}

TEST_F(Restoring, OverridesAddUpAndEndOneByOneOnTheCommandLine) {
  override_etl();
  const std::string second = host.command({"override", "ETL", "--freeze", "--reason", "look"}).out;
  EXPECT_THAT(second, HasSubstr("size Large"));
  const std::string left = host.command({"override", "ETL", "--clear", "--only", "size"}).out;
  EXPECT_THAT(left, HasSubstr("a freeze"));
  EXPECT_THAT(left, Not(HasSubstr("size Large")));
}

TEST_F(Restoring, SendsNothingForADryRun) {
  cloud.world()->warehouse("ETL").alter({.size = Size::xlarge});
  host.configure(two_warehouses, "dry_run = true");
  EXPECT_THAT(host.command({"restore", "-c", host.config_file}).out, HasSubstr("dry run"));
  EXPECT_TRUE(cloud.writes().empty());
}

}  // namespace
}  // namespace breakeven::test
