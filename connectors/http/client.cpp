#include "connectors/http/client.hpp"

#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unordered_map>

#include "connectors/http/transfer.hpp"

namespace breakeven::http {
namespace {

// A fleet has one connection for each runner instance; leave most descriptors for other uses.
long idle_connection_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<long>(std::min<rlim_t>(files.rlim_cur / 4, 4096));
}

}  // namespace

class Client::Multi : public std::enable_shared_from_this<Multi> {
 public:
  explicit Multi(boost::asio::io_context& io) : io_(io), timer_(io) {
    curl_multi_setopt(handle_, CURLMOPT_SOCKETFUNCTION, &Multi::on_socket);
    curl_multi_setopt(handle_, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(handle_, CURLMOPT_TIMERFUNCTION, &Multi::on_timer);
    curl_multi_setopt(handle_, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(handle_, CURLMOPT_MAXCONNECTS, idle_connection_limit());
  }

  void send(ClientRequest request, Callback done) {
    auto transfer = std::make_unique<Transfer>(std::move(request));
    if (auto refusal = transfer->refusal()) {
      boost::asio::post(io_, [self = weak_from_this(), done = std::move(done), refusal] {
        if (!self.expired()) done(*refusal);
      });
      return;
    }
    CURL* easy = transfer->handle();
    pending_.emplace(easy, Pending{std::move(transfer), std::move(done)});
    curl_multi_add_handle(handle_, easy);
  }

  // Apart from the destructor, since a callback may end the Client while `act` is running.
  void close() {
    for (const auto& [easy, pending] : pending_) curl_multi_remove_handle(handle_, easy);
    curl_multi_cleanup(std::exchange(handle_, nullptr));
    pending_.clear();
    watches_.clear();
    timer_.cancel();
  }

 private:
  using Descriptor = boost::asio::posix::stream_descriptor;

  struct Pending {
    std::unique_ptr<Transfer> transfer;
    Callback done;
  };

  // curl owns the socket; this only waits on it. Both masks hold CURL_POLL_IN and CURL_POLL_OUT.
  struct Watch {
    Watch(boost::asio::io_context& io, int socket) : descriptor(io, socket) {}
    ~Watch() { descriptor.release(); }

    Descriptor descriptor;
    int wanted = 0;
    int waiting = 0;
  };

  static int on_socket(CURL*, curl_socket_t socket, int what, void* self, void*) {
    auto& multi = *static_cast<Multi*>(self);
    if (what == CURL_POLL_REMOVE) {
      multi.watches_.erase(socket);
      return 0;
    }
    auto& watch = multi.watches_[socket];
    if (!watch) watch = std::make_shared<Watch>(multi.io_, socket);
    watch->wanted = what;
    multi.arm(watch, CURL_POLL_IN);
    multi.arm(watch, CURL_POLL_OUT);
    return 0;
  }

  static int on_timer(CURLM*, long milliseconds, void* self) {
    auto& multi = *static_cast<Multi*>(self);
    if (milliseconds < 0) {
      multi.timer_.cancel();
      return 0;
    }
    multi.timer_.expires_after(Duration(milliseconds));
    multi.timer_.async_wait([weak = multi.weak_from_this()](boost::system::error_code error) {
      if (const auto alive = weak.lock(); alive && !error) alive->act(CURL_SOCKET_TIMEOUT, 0);
    });
    return 0;
  }

  void arm(const std::shared_ptr<Watch>& watch, int direction) {
    if ((watch->wanted & ~watch->waiting & direction) == 0) return;
    watch->waiting |= direction;
    watch->descriptor.async_wait(
        direction == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
        [this, weak = std::weak_ptr(watch), direction](boost::system::error_code) {
          if (!weak.expired()) shared_from_this()->on_ready(weak, direction);
        });
  }

  // It holds no Watch across `act`, in which curl may close the socket and reuse its number.
  void on_ready(const std::weak_ptr<Watch>& weak, int direction) {
    Watch& watch = *weak.lock();
    watch.waiting &= ~direction;
    if ((watch.wanted & direction) == 0) return;
    act(watch.descriptor.native_handle(),
        direction == CURL_POLL_IN ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    if (const auto alive = weak.lock()) arm(alive, direction);
  }

  void act(curl_socket_t socket, int events) {
    int count = 0;
    curl_multi_socket_action(handle_, socket, events, &count);
    while (const CURLMsg* message = curl_multi_info_read(handle_, &count)) {
      const CURLcode code = message->data.result;
      auto finished = pending_.extract(message->easy_handle);
      curl_multi_remove_handle(handle_, finished.key());
      Outcome<ClientReply> outcome = finished.mapped().transfer->finish(code);
      finished.mapped().transfer.reset();
      finished.mapped().done(std::move(outcome));
      if (handle_ == nullptr) return;
    }
  }

  boost::asio::io_context& io_;
  boost::asio::steady_timer timer_;
  CURLM* handle_ = curl_multi_init();
  std::unordered_map<CURL*, Pending> pending_;
  std::unordered_map<curl_socket_t, std::shared_ptr<Watch>> watches_;
};

Client::Client(boost::asio::io_context& io) {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = std::make_shared<Multi>(io);
}

Client::~Client() { multi_->close(); }

void Client::send(ClientRequest request, Callback done) {
  multi_->send(std::move(request), std::move(done));
}

}  // namespace breakeven::http
