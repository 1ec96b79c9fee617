#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mock/cloud.hpp"
#include "tests/support/support.hpp"

namespace breakeven::test {

std::string program();

// A self-signed NAME.pem and NAME.key for localhost.
void make_certificate(const TempFolder& folder, const std::string& name);

struct ApiAnswer {
  int status = 0;  // 0 if none came.
  std::string text;

  // By JSON pointer: "/override/size". Null if it is not there.
  [[nodiscard]] boost::json::value at(const std::string& pointer) const;
};

// The real program, with a folder and a port of its own, pointed at a mock.
class Host {
 public:
  static constexpr const char* operator_token = "operator-token-0123456789abcdef";

  // `tables` are the config's targets and more tokens; `daemon_keys` go under [daemon].
  Host(mock::Cloud& cloud, const std::string& tables, const std::string& daemon_keys = "");

  void configure(const std::string& tables, const std::string& daemon_keys = "");
  void use_postgres(const std::string& url, const std::string& tables);

  void launch(const std::vector<std::string>& flags = {});
  // Launches it, and waits until it leads or stands by. Throws if it does not.
  void start(const std::vector<std::string>& flags = {});
  void kill();
  int stop();
  // Runs another command to its end, as a user of the same host.
  [[nodiscard]] Finished command(std::vector<std::string> words) const;

  [[nodiscard]] ApiAnswer get(const std::string& path) const { return call("GET", path); }
  ApiAnswer call(const std::string& method, const std::string& path, const std::string& body = "",
                 const std::string& token = operator_token) const;
  [[nodiscard]] bool leads() const { return get("/readyz").at("/status") == "leader"; }
  // Waits for a first reading of the target.
  [[nodiscard]] bool comes_to_see(const std::string& target) const;
  [[nodiscard]] bool comes_to_log(const std::string& text) const;

  TempFolder folder;
  int port = free_port();
  std::string url = "http://127.0.0.1:" + std::to_string(port);
  std::string ca_file;
  std::string config_file = folder.file("breakeven.toml");
  std::string operator_table;
  Variables variables;
  std::optional<Child> process;

 private:
  mock::Cloud& cloud_;
};

}  // namespace breakeven::test
