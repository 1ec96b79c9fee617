#pragma once

#include "connectors/common/cached.hpp"
#include "connectors/json/read.hpp"
#include "core/accounts.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::connectors {

// A classic Matillion ETL instance, which lists its jobs one project at a time.
class MatillionEtl {
 public:
  explicit MatillionEtl(MatillionEtlAccount account) : account_(std::move(account)) {}

  [[nodiscard]] const MatillionEtlAccount& account() const { return account_; }
  Fallible<std::vector<ActiveJob>> active_jobs(const Call& call);

 private:
  using Paths = std::vector<std::string>;

  Fallible<Perishable<Paths>> fetch_projects(const Call& call);
  Fallible<boost::json::value> get_array(const Call& call, const std::string& path);

  MatillionEtlAccount account_;
  Cached<Paths> projects_;
};

}  // namespace breakeven::connectors
