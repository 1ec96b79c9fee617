#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/environment.hpp"
#include "controllers/engine/engine.hpp"
#include "core/accounts.hpp"
#include "daemon/loop/clock.hpp"
#include "daemon/loop/host_status.hpp"
#include "daemon/loop/timeline.hpp"
#include "daemon/store/store_thread.hpp"

namespace boost::asio {
class io_context;
}

namespace breakeven {

using RequestBody = decltype(Request::body);

struct ControlOptions {
  std::string host;  // This one's name.
  Settings settings;
  Accounts accounts;
  Duration journal_retention{};
  Clock clock;
  Environment environment;
  bool log_protection = true;
  std::function<void(const Decision&)> on_decision;
  std::function<void(const HostStatus&)> on_host_status;  // When its state or leader changes.
  std::function<void(const store::Error&)> on_store_error;
  std::function<void()> on_heartbeat;  // Several times a second, while the loop runs.
};

// What a read may look at, on the control thread.
struct View {
  const Engine& engine;
  const Timelines& timelines;
  Now now;
  bool leads = false;
};

// The loop around the engine: events in; records, commands and replies out.
class Control {
 public:
  Control(boost::asio::io_context& io, store::StoreThread& store_thread, Metrics& metrics,
          ControlOptions options);
  ~Control();

  // Every callback except `request`, which the API supplies.
  store::StoreEvents store_events();

  // On the control thread.
  void reload(Settings settings, const Accounts& accounts, Duration journal_retention);
  void refuse_reload(std::string error);
  // Refuses new requests, and lets what is under way end. Then `done` runs: within five seconds,
  // or two minutes if a runner is paused.
  void stop(std::function<void()> done);

  // From any thread. The callbacks run on the control thread.
  void submit(Caller caller, RequestBody body, std::function<void(const Reply&)> done);
  void inspect(std::function<void(const View&)> read);
  void snapshot(std::function<void(Snapshot)> done);
  [[nodiscard]] HostStatus host_status() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace breakeven
