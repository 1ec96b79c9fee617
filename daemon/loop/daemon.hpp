#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/config.hpp"
#include "connectors/environment.hpp"
#include "daemon/loop/control.hpp"

namespace breakeven {

struct DaemonOptions {
  Clock clock;
  Environment environment = process_environment();
  // Gives the config to use after a SIGHUP, or throws. With none, that signal changes nothing.
  std::function<Config()> reload;
  // Whether it is this host's daemon, which tells systemd and local clients about itself.
  bool announce = false;
  bool log_protection = true;  // Its renewals would drown the demo.
  // Runs once on the control thread, when the store has first answered or failed.
  std::function<void(const HostStatus&)> on_started;
  std::function<void(const Decision&)> on_decision;
};

// A dry run has a SQLite store of its own, whatever the config's is.
store::Location store_location(const Config& config);

// All the parts, joined: the store, the control loop, the API and the signals.
class Daemon {
 public:
  // Throws store::Error, or std::runtime_error if it cannot listen.
  Daemon(Config config, DaemonOptions options);
  ~Daemon();

  // Until stop(), SIGTERM or SIGINT. Throws store::Error for a store that it must not use.
  void run();

  // From any thread.
  void stop(Duration after = {});
  [[nodiscard]] const std::string& url() const;
  Control& control();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace breakeven
