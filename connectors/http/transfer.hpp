#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "connectors/http/client.hpp"

namespace breakeven::http {

// One request as a libcurl handle, which points into this object.
class Transfer {
 public:
  explicit Transfer(ClientRequest request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // Why it must not be started, if it must not.
  [[nodiscard]] std::optional<Failure> refusal() const;
  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  Outcome<ClientReply> finish(CURLcode code);

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(handle(), option, value); }
  void set_route();
  void set_message();
  void set_credentials();
  [[nodiscard]] std::string explain(CURLcode code) const;
  static std::size_t receive(char* data, std::size_t, std::size_t size, void* self);
  static int allow_once(void* self, char*, char*, int, int);

  ClientRequest request_;
  int attempts_ = 0;
  std::string body_;
  bool too_large_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace breakeven::http
