#include "tests/rig/socket.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <tuple>

namespace breakeven::test {

Socket::Socket(int port) : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval limit{.tv_sec = 60};
  ::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  // A refused connection shows as an empty response.
  std::ignore = ::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Socket::~Socket() { ::close(descriptor_); }

void Socket::send(std::string_view bytes) const {
  ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool Socket::read_more() {
  std::array<char, 65536> chunk;
  const auto size = ::recv(descriptor_, chunk.data(), chunk.size(), 0);
  if (size > 0) input_.append(chunk.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string Socket::receive() {
  while (input_.find("\r\n\r\n") == std::string::npos && read_more()) {
  }
  std::size_t size = input_.size();
  if (const auto head = input_.find("\r\n\r\n"); head != std::string::npos) {
    const auto length = input_.find("Content-Length: ");
    size = head + 4 + (length < head ? std::stoul(input_.substr(length + 16, 20)) : 0);
  }
  while (input_.size() < size && read_more()) {
  }
  std::string response = input_.substr(0, size);
  input_.erase(0, size);
  return response;
}

std::string Socket::request(const std::string& method, const std::string& path,
                            const std::string& token, const std::string& body) {
  return method + " " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " + token +
         "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

int status_of(const std::string& response) {
  return response.starts_with("HTTP/1.1 ") ? std::stoi(response.substr(9, 3)) : 0;
}

}  // namespace breakeven::test
