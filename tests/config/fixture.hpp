#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "tests/support/support.hpp"

namespace breakeven {

inline const std::string snowflake_table = R"(
[snowflake]
account = "acme-prod"
user = "BREAKEVEN"
private_key_file = "key.p8"
)";

// A folder for the config and its secrets, which is also the home folder.
class ConfigTest : public testing::Test {
 protected:
  ConfigTest() {
    folder.write("key.p8", "not checked here");
    set("HOME", folder.path());
    for (const char* name : {"CREDENTIALS_DIRECTORY", "STATE_DIRECTORY", "XDG_STATE_HOME",
                             "XDG_CONFIG_HOME", "SNOWFLAKE_HOME"}) {
      unsetenv(name);
    }
  }
  ~ConfigTest() override {
    for (const std::string& name : variables_) unsetenv(name.c_str());
  }

  void set(const std::string& name, const std::string& value) {
    variables_.push_back(name);
    setenv(name.c_str(), value.c_str(), 1);
  }

  Config good(const std::string& text, Secrets secrets = Secrets::read) const {
    auto config = load_config(folder.write("b.toml", text), secrets);
    if (!config) throw std::runtime_error(config.error().message);
    return std::move(*config);
  }

  // The errors, with the folder's path taken out.
  std::string errors(const std::string& text, Secrets secrets = Secrets::read) const {
    const auto config = load_config(folder.write("b.toml", text), secrets);
    std::string message = config ? "" : config.error().message;
    const std::string path = folder.path().string() + "/";
    for (auto at = message.find(path); at != std::string::npos; at = message.find(path)) {
      message.erase(at, path.size());
    }
    return message;
  }

  test::TempFolder folder;

 private:
  std::vector<std::string> variables_;
};

}  // namespace breakeven
