#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace breakeven::test {

// A real PostgreSQL on loopback.
class Postgres {
 public:
  static constexpr const char* password = "it's a p@ss=word%";

  // One for the whole test program; null if PostgreSQL is not installed.
  static Postgres* shared();
  ~Postgres() { stop(); }

  // The URL of an empty schema.
  std::string new_store();
  void start();
  void stop();

 private:
  explicit Postgres(std::filesystem::path programs);
  [[nodiscard]] std::vector<std::string> command(const std::string& program,
                                                 const std::vector<std::string>& arguments) const;
  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool execute(const std::string& sql) const;

  std::filesystem::path programs_;
  TempFolder folder_;
  int port_ = free_port();
  int stores_ = 0;
  std::optional<Child> server_;
};

}  // namespace breakeven::test
