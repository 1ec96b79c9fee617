#include "tests/rig/postgres.hpp"

#include <unistd.h>

#include <csignal>
#include <memory>
#include <stdexcept>

namespace breakeven::test {
namespace {

// Debian keeps the server's programs off PATH.
std::filesystem::path postgres_programs() {
  std::error_code missing;
  for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", missing)) {
    if (exists(version.path() / "bin/initdb")) return version.path() / "bin";
  }
  return {};
}

}  // namespace

Postgres* Postgres::shared() {
  static const std::filesystem::path programs = postgres_programs();
  static const std::unique_ptr<Postgres> one(programs.empty() ? nullptr : new Postgres(programs));
  return one.get();
}

Postgres::Postgres(std::filesystem::path programs) : programs_(std::move(programs)) {
  const std::string secret = folder_.write("password", password);
  if (::geteuid() == 0) run({"chown", "-R", "nobody", folder_.path()});
  const Finished made =
      run(command("initdb", {"--no-sync", "--no-locale", "-E", "UTF8", "-U", "test", "-A",
                             "password", "--pwfile", secret, folder_.file("data")}));
  if (made.status != 0) throw std::runtime_error("initdb: " + made.err);
  start();
}

// PostgreSQL refuses to run as root.
std::vector<std::string> Postgres::command(const std::string& program,
                                           const std::vector<std::string>& arguments) const {
  std::vector<std::string> words;
  if (::geteuid() == 0) {
    words = {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "--pdeathsig=QUIT"};
  }
  words.insert(words.end(), {"env", "-C", folder_.path(), programs_ / program});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::string Postgres::url() const {
  return "postgresql://test@127.0.0.1:" + std::to_string(port_) + "/postgres";
}

bool Postgres::execute(const std::string& sql) const {
  return run({programs_ / "psql", "-X", "-c", sql, url()}, {{"PGPASSWORD", password}}).status == 0;
}

std::string Postgres::new_store() {
  const std::string schema = "store_" + std::to_string(++stores_);
  if (!execute("CREATE SCHEMA " + schema)) throw std::runtime_error("cannot create a schema");
  return url() + "?options=-csearch_path%3D" + schema;
}

void Postgres::start() {
  server_.emplace(command("postgres", {"-D", folder_.file("data"), "-h", "127.0.0.1", "-p",
                                       std::to_string(port_), "-k", "", "-F"}));
  if (!wait_until([this] { return is_listening(port_) && execute("SELECT 1"); })) {
    throw std::runtime_error("postgres: " + server_->err());
  }
}

void Postgres::stop() {
  if (!server_) return;
  server_->signal(SIGINT);
  server_->wait();
  server_.reset();
}

}  // namespace breakeven::test
