#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/http/server.hpp"

// HTTP/1.1 as bytes, with no sockets.

namespace breakeven::http {

// Reads one request.
class RequestReader {
 public:
  explicit RequestReader(const ServerLimits& limits);
  ~RequestReader();

  // Takes what it can from the front of `input`. Returns the answer to a request that is refused.
  std::optional<ServerResponse> read(std::string& input);

  [[nodiscard]] bool done() const;
  [[nodiscard]] bool awaits_continue() const;  // The client holds its body until it is invited.
  [[nodiscard]] bool keep_alive() const;
  ServerRequest take();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  ServerLimits limits_;
};

// The status line and headers.
std::string head_of(const ServerResponse& response, const HeaderList& defaults, bool keep_alive);

}  // namespace breakeven::http
