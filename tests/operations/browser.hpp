#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace breakeven::test {

// Headless Chromium, through WebDriver. It can reach loopback only. A failed command throws.
class Browser {
 public:
  static bool is_installed() { return on_path("chromium") && on_path("chromedriver"); }

  Browser();
  ~Browser();

  void open(const std::string& url);
  void resize(int width, int height);
  // These wait for an element that matches a CSS selector.
  void click(const std::string& selector);
  void type(const std::string& selector, const std::string& keys);

  boost::json::value evaluate(const std::string& expression);
  // Waits until the text that the element shows contains `text`.
  [[nodiscard]] bool comes_to_show(const std::string& selector, const std::string& text);
  // Warnings and errors since the last call.
  std::vector<std::string> console();

 private:
  boost::json::value command(const std::string& path, const boost::json::value& body);
  std::string element(const std::string& selector);

  TempFolder home_;
  int port_ = free_port();
  Child driver_;
  std::string url_ = "http://127.0.0.1:" + std::to_string(port_) + "/session";
};

}  // namespace breakeven::test
