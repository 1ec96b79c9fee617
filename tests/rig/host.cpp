#include "tests/rig/host.hpp"

#include <boost/json/parse.hpp>
#include <csignal>

#include "connectors/http/client.hpp"
#include "tests/rig/postgres.hpp"

namespace breakeven::test {

std::string program() { return BREAKEVEN_PROGRAM; }

void make_certificate(const TempFolder& folder, const std::string& name) {
  const Finished made =
      run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
           "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=DNS:localhost", "-keyout",
           folder.file(name + ".key"), "-out", folder.file(name + ".pem")});
  if (made.status != 0) throw std::runtime_error("openssl: " + made.err);
}

boost::json::value ApiAnswer::at(const std::string& pointer) const {
  boost::json::error_code error;
  const auto document = boost::json::parse(text, error);
  const auto* found = document.find_pointer(pointer, error);
  return found == nullptr ? boost::json::value() : *found;
}

Host::Host(mock::Cloud& cloud, const std::string& tables, const std::string& daemon_keys)
    : operator_table("[token.oncall]\nrole = 'operator'\nfile = 'oncall.token'\n"), cloud_(cloud) {
  const Environment environment = cloud.environment();
  variables = {environment.begin(), environment.end()};
  variables["STATE_DIRECTORY"] = folder.path();
  // The tests may themselves run under systemd.
  for (const char* name :
       {"RUNTIME_DIRECTORY", "NOTIFY_SOCKET", "BREAKEVEN_URL", "BREAKEVEN_TOKEN"}) {
    variables[name] = "";
  }
  folder.write("oncall.token", operator_token);
  folder.write("snowflake.token", cloud.credentials().token);
  configure(tables, daemon_keys);
}

void Host::configure(const std::string& tables, const std::string& daemon_keys) {
  const mock::Credentials& own = cloud_.credentials();
  folder.write("breakeven.toml", "[daemon]\nlisten = '127.0.0.1:" + std::to_string(port) + "'\n" +
                                     daemon_keys + "\n[snowflake]\naccount = '" + own.account +
                                     "'\nuser = '" + own.user +
                                     "'\ntoken_file = 'snowflake.token'\nurl = '" + cloud_.url() +
                                     "'\n" + operator_table + tables);
}

void Host::use_postgres(const std::string& store, const std::string& tables) {
  folder.write("store.password", Postgres::password);
  configure(tables, "store = '" + store + "'\nstore_password_file = 'store.password'");
}

void Host::launch(const std::vector<std::string>& flags) {
  std::vector<std::string> words{program(), "run", "-c", config_file};
  words.insert(words.end(), flags.begin(), flags.end());
  process.emplace(words, variables);
}

void Host::start(const std::vector<std::string>& flags) {
  launch(flags);
  const auto is_ready = [this] { return get("/readyz").status == 200; };
  if (!wait_until([&] { return !process->running() || is_ready(); }) || !process->running()) {
    throw std::runtime_error("the daemon did not start: " + process->err());
  }
}

void Host::kill() {
  process->signal(SIGKILL);
  process->wait();
}

int Host::stop() {
  process->signal(SIGTERM);
  return process->wait().value_or(-1);
}

Finished Host::command(std::vector<std::string> words) const {
  words.insert(words.begin(), program());
  return run(words, variables);
}

ApiAnswer Host::call(const std::string& method, const std::string& path, const std::string& body,
                     const std::string& token) const {
  const auto reply = http::fetch({.method = method,
                                  .url = url + path,
                                  .body = body,
                                  .timeout = 60s,
                                  .ca_file = ca_file,
                                  .bearer = Secret(token)});
  return reply ? ApiAnswer{reply->status, reply->body} : ApiAnswer{0, reply.error().message};
}

bool Host::comes_to_see(const std::string& target) const {
  return wait_until([&] { return get("/v1/targets/" + target).at("/health") == "ok"; });
}

bool Host::comes_to_log(const std::string& text) const {
  return wait_until([&] { return process->err().find(text) != std::string::npos; });
}

}  // namespace breakeven::test
