#pragma once

#include <string>
#include <string_view>

namespace breakeven::test {

// A blocking connection to a loopback port, for bytes that no HTTP client would send.
class Socket {
 public:
  explicit Socket(int port);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void send(std::string_view bytes) const;
  // One response; or what came before the peer closed or a minute passed.
  std::string receive();
  // With no body, if it is empty.
  static std::string request(const std::string& method, const std::string& path,
                             const std::string& token, const std::string& body = "");

 private:
  bool read_more();

  int descriptor_;
  std::string input_;
};

// 0 if it is no response.
int status_of(const std::string& response);

}  // namespace breakeven::test
