#include "daemon/store/request_table.hpp"

#include <algorithm>
#include <tuple>

#include "daemon/store/columns.hpp"
#include "daemon/store/connection.hpp"

// A row's epoch is 0 until a leader claims it.

namespace breakeven::store {

void post_request(Connection& database, const RelayedMessage& request, Duration patience) {
  database.run(
      "INSERT INTO breakeven_requests (origin, serial, sent, expires, epoch, request, answer) "
      "VALUES (?, ?, {now}, {now} + ?, 0, ?, '')",
      {request.origin, request.serial, patience.count(), to_column(request.text)});
}

std::vector<RelayedMessage> claim_requests(Connection& database, Epoch epoch) {
  auto rows = database.rows(4,
                            "UPDATE breakeven_requests SET epoch = ? WHERE epoch = 0 AND "
                            "expires > {now} AND ? = (SELECT epoch FROM breakeven_leader) "
                            "RETURNING sent, origin, serial, request",
                            {epoch, epoch});
  std::ranges::sort(rows, {}, [&database](const Row& row) {
    return std::tuple(database.integer(row[0]), database.integer(row[2]));
  });
  std::vector<RelayedMessage> requests;
  requests.reserve(rows.size());
  for (const Row& row : rows) {
    requests.push_back({row[1], database.integer(row[2]), from_column(row[3])});
  }
  return requests;
}

void post_answer(Connection& database, const RelayedMessage& answer) {
  database.run("UPDATE breakeven_requests SET answer = ? WHERE origin = ? AND serial = ?",
               {to_column(answer.text), answer.origin, answer.serial});
}

std::vector<Delivery> collect_answers(Connection& database, const std::string& origin) {
  std::vector<Delivery> deliveries;
  for (const Row& row :
       database.rows(3,
                     "DELETE FROM breakeven_requests WHERE origin = ? AND (answer <> '' "
                     "OR (epoch = 0 AND expires <= {now}) "
                     "OR (epoch <> 0 AND epoch <> (SELECT epoch FROM breakeven_leader))) "
                     "RETURNING serial, epoch, answer",
                     {origin})) {
    using enum Delivery::Kind;
    const auto unanswered = row[1] == "0" ? untouched : unknown;
    deliveries.push_back(
        {database.integer(row[0]), row[2].empty() ? unanswered : answered, from_column(row[2])});
  }
  return deliveries;
}

void trim_requests(Connection& database) {
  database.run("DELETE FROM breakeven_requests WHERE expires < {now} - 120000");
}

}  // namespace breakeven::store
