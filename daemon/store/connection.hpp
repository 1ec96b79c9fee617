#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/store/location.hpp"

namespace soci {
class session;
}

namespace breakeven::store {

using Value = std::variant<std::int64_t, std::string>;
using Values = std::vector<Value>;
using Row = std::vector<std::string>;

// SQL on either database. Each "?" takes a value, and "{now}" is the database's clock in
// milliseconds. Any failure throws Error, after which the connection is of no more use.
class Connection {
 public:
  enum class Mode : std::uint8_t { read, write };

  explicit Connection(Location location, Mode mode = Mode::write);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] const Location& location() const { return location_; }

  // Returns how many rows changed.
  std::int64_t run(const std::string& sql, const Values& values = {});
  // Runs `head`, then `each` for every list of values, then `tail`, in few round trips.
  void run_for_all(const std::string& head, const std::string& each, const std::string& separator,
                   const std::string& tail, const std::vector<Values>& lists);
  std::vector<Row> rows(std::size_t columns, const std::string& sql, const Values& values = {});
  // The first cell of the result, if there is one.
  std::optional<std::string> cell(const std::string& sql, const Values& values = {});
  [[nodiscard]] std::int64_t integer(const std::string& text) const;

  void transaction(const std::function<void()>& work);

  // What differs between the databases.
  bool has_table(const std::string& name);
  void verify();
  void exclude_other_migrations();  // Until the transaction ends.
  void back_up(const std::vector<std::string>& tables, int version);

 private:
  void open_sqlite(Mode mode);
  void open_postgresql();
  std::int64_t execute(const std::string& sql, const Values& values, std::size_t columns,
                       std::vector<Row>& result);
  [[noreturn]] void rethrow_as_error() const;

  Location location_;
  std::unique_ptr<soci::session> session_;
};

}  // namespace breakeven::store
