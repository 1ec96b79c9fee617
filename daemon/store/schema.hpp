#pragma once

#include <optional>
#include <string>
#include <vector>

namespace breakeven::store {

class Connection;

// Step N takes a store from format N to N + 1; an empty store has format 0.
struct Migration {
  std::vector<std::string> statements;
  std::vector<std::string> new_tables;  // Later steps back these up.
};
using Schema = std::vector<Migration>;

const Schema& current_schema();

// The store's own named values, in breakeven_meta.
std::optional<std::string> meta_value(Connection& database, const std::string& name);
void set_meta_value(Connection& database, const std::string& name, const std::string& value);

// Brings the store to the schema's last format in one transaction, after backing it up.
void migrate(Connection& database, const Schema& schema);

// Throws for a store that is newer than this program, or serves another account or mode.
void check_identity(Connection& database, const Schema& schema);

}  // namespace breakeven::store
