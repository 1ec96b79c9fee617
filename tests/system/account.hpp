#pragma once

#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>

#include "tests/rig/host.hpp"

namespace breakeven::test {

using testing::HasSubstr;
using testing::Not;

inline const std::string two_warehouses = R"(
[warehouse.ETL]
size = "Medium"
max_size = "2X-Large"
hour_value = 20
[warehouse.BI]
size = "Small"
max_size = "Large"
)";

inline const std::string large_for_an_hour = R"({"size": "Large", "for": "1h", "reason": "late"})";

// A mock account with those two warehouses, and a host that is not yet started.
class MockAccount : public testing::Test {
 protected:
  MockAccount() {
    cloud.world()->add_warehouse({.name = "ETL", .size = Size::medium, .provisioning = 0s});
    cloud.world()->add_warehouse({.name = "BI", .size = Size::small, .provisioning = 0s});
  }

  void TearDown() override {
    if (!host.process) return;
    // So that a sanitizer's report at exit fails the test.
    if (host.process->running()) {
      EXPECT_EQ(host.stop(), 0);
    }
    if (HasFailure()) std::cerr << host.process->out() << host.process->err();
  }

  Size size_of(const std::string& warehouse) { return cloud.world()->warehouse(warehouse).size(); }

  bool comes_to(const std::string& warehouse, Size size) {
    return wait_until([&] { return size_of(warehouse) == size; });
  }

  // One leased run, long enough to be learned.
  void teach(const std::string& target, const std::string& job) {
    const boost::json::object terms{{"target", target}, {"job", job}, {"id", "lesson"}};
    ASSERT_EQ(host.call("POST", "/v1/leases", boost::json::serialize(terms)).status, 200);
    cloud.world()->warehouse(target).run(1h);
    const auto began = std::chrono::steady_clock::now();
    ASSERT_TRUE(wait_until([&] { return std::chrono::steady_clock::now() - began > 1s; }));
    ASSERT_EQ(host.call("DELETE", "/v1/leases/lesson").status, 204);
  }

  mock::Cloud cloud;
  Host host{cloud, two_warehouses};
};

}  // namespace breakeven::test
