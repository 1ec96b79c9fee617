#pragma once

#include <gmock/gmock.h>

#include "simulation/harness.hpp"
#include "simulation/traffic.hpp"
#include "tests/controllers/commands.hpp"

namespace breakeven {

// A Medium that may run from X-Small to 2X-Large, for an owner who values time highly.
inline WarehouseSettings resizable() {
  return {.name = "W",
          .size = Size::medium,
          .sizes = SizeRange{Size::xsmall, Size::x2large},
          .hour_value = CreditsPerHour(8)};
}

// One warehouse under the real engine, a minute after the start.
struct Scene : sim::Harness {
  explicit Scene(WarehouseSettings config = resizable(),
                 sim::WarehouseSpec spec = {.name = "W", .size = Size::medium})
      : Harness({.warehouses = {std::move(config)}}), real(add_warehouse(std::move(spec))) {
    run_for(1min);
  }

  ~Scene() {
    for (const Decision& decision : decisions()) {
      EXPECT_EQ(sentence_of(decision).find('?'), std::string::npos)
          << "a fact is missing: " << sentence_of(decision);
    }
    if (testing::Test::HasFailure()) std::cerr << transcript();
  }

  LeaseReceipt lease(const std::string& id, LeaseTerms terms) {
    return std::get<LeaseReceipt>(request(TakeLease{id, "W", std::move(terms)}).body);
  }

  Reply pin(Pin pin, Duration duration = 1h, bool force = false) {
    return request(SetOverride{settings().warehouses.at(0).name, pin, duration, "a test", force});
  }

  // Runs a leased job to its end, and returns the size that it ran at.
  Size run_job(LeaseTerms terms, sim::Work work) {
    std::optional<Size> size;
    start_job({.target = "W",
               .terms = std::move(terms),
               .work = work,
               .on_end = [&](const sim::JobRun& run) { size = run.size; }});
    EXPECT_TRUE(run_till([&] { return size.has_value(); }, 24h));
    return size.value_or(Size::xsmall);
  }

  [[nodiscard]] std::vector<Size> sizes_sent() const {
    std::vector<Size> sizes;
    for (const AlterWarehouse& alter : sent<AlterWarehouse>()) {
      if (alter.change.size) sizes.push_back(*alter.change.size);
    }
    return sizes;
  }

  sim::Warehouse& real;
};

inline void feed(Scene& scene, const sim::Traffic& traffic, Duration span,
                 const sim::Work& shape = {.size = Size::medium}) {
  scene.real.feed(
      sim::statements_of(sim::tasks_of(traffic, 1, scene.now(), scene.now() + span), shape));
}

inline WarehouseStatus detail_of(const sim::Harness& daemon) {
  return std::get<WarehouseStatus>(daemon.status("W").detail);
}

inline Refusal::Kind refusal_of(const Reply& reply) { return std::get<Refusal>(reply.body).kind; }

inline const LeaseTerms long_job{.job = "nightly", .ttl = 3h, .expected = 40min};

}  // namespace breakeven
