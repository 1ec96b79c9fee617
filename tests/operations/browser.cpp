#include "tests/operations/browser.hpp"

#include <unistd.h>

#include <boost/json/parse.hpp>

#include "connectors/http/client.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::test {

using boost::json::array;
using boost::json::object;

Browser::Browser()
    : driver_({"chromedriver", "--port=" + std::to_string(port_)},
              {{"HOME", home_.path()}, {"TMPDIR", home_.path()}}) {
  wait_until([&] { return is_listening(port_); });
  array flags{"--headless",
              "--disable-gpu",
              "--disable-quic",
              "--no-first-run",
              "--disable-sync",
              "--disable-background-networking",
              "--disable-component-update",
              "--no-proxy-server",
              "--disable-dev-shm-usage",
              "--window-size=1280,900",
              "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"};
  if (geteuid() == 0) flags.emplace_back("--no-sandbox");
  const object wanted{{"goog:chromeOptions", object{{"args", flags}}},
                      {"goog:loggingPrefs", object{{"browser", "WARNING"}}},
                      {"timeouts", object{{"implicit", 30'000}}}};
  const auto session = command("", object{{"capabilities", object{{"alwaysMatch", wanted}}}});
  url_ += "/" + std::string(session.at("sessionId").as_string());
}

Browser::~Browser() { (void)http::fetch({.method = "DELETE", .url = url_}); }

boost::json::value Browser::command(const std::string& path, const boost::json::value& body) {
  const auto reply =
      http::fetch({.method = "POST", .url = url_ + path, .body = to_json(body), .timeout = 2min});
  if (!reply) throw std::runtime_error(reply.error().message + driver_.err());
  if (!reply->ok()) throw std::runtime_error(to_json(body) + ": " + reply->body.substr(0, 400));
  return boost::json::parse(reply->body).at("value");
}

std::string Browser::element(const std::string& selector) {
  const auto found = command("/element", object{{"using", "css selector"}, {"value", selector}});
  return "/element/" + std::string(found.as_object().begin()->value().as_string());
}

void Browser::open(const std::string& url) { command("/url", object{{"url", url}}); }

void Browser::resize(int width, int height) {
  const object screen{
      {"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}};
  command("/goog/cdp/execute",
          object{{"cmd", "Emulation.setDeviceMetricsOverride"}, {"params", screen}});
}

void Browser::click(const std::string& selector) {
  command(element(selector) + "/click", object{});
}

void Browser::type(const std::string& selector, const std::string& keys) {
  command(element(selector) + "/value", object{{"text", keys}});
}

boost::json::value Browser::evaluate(const std::string& expression) {
  return command("/execute/sync", object{{"script", "return " + expression}, {"args", array{}}});
}

bool Browser::comes_to_show(const std::string& selector, const std::string& text) {
  const std::string shown = "document.querySelector(" + to_json(selector.c_str()) +
                            ")?.innerText.includes(" + to_json(text.c_str()) + ")";
  return evaluate("new Promise((done) => { setInterval(() => " + shown +
                  " && done(true), 50); setTimeout(() => done(false), 25000); })") == true;
}

std::vector<std::string> Browser::console() {
  const auto entries = command("/se/log", object{{"type", "browser"}});
  std::vector<std::string> messages;
  for (const auto& entry : entries.as_array())
    messages.emplace_back(entry.at("message").as_string());
  return messages;
}

}  // namespace breakeven::test
