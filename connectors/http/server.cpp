#include "connectors/http/server.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <map>
#include <thread>

#include "connectors/http/server_wire.hpp"

namespace breakeven::http {
namespace {

namespace net = boost::asio;
using Tcp = net::ip::tcp;
using NetError = boost::system::error_code;
using TlsContext = std::shared_ptr<net::ssl::context>;

Outcome<TlsContext, std::string> load_certificate(const TlsFiles& files) {
  auto context = std::make_shared<net::ssl::context>(net::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  // OpenSSL would otherwise ask for an encrypted key's passphrase on the terminal.
  context->set_password_callback([](std::size_t, auto) { return std::string(); });
  NetError error;
  if (context->use_certificate_chain_file(files.certificate, error)) {
    return "cannot load the PEM certificate " + files.certificate + ": " + error.message();
  }
  if (context->use_private_key_file(files.key, net::ssl::context::pem, error)) {
    return "cannot load the unencrypted PEM key " + files.key + ": " + error.message();
  }
  if (SSL_CTX_check_private_key(context->native_handle()) != 1) {
    return "the key " + files.key + " does not belong to the certificate " + files.certificate;
  }
  return context;
}

bool is_loopback_peer(const net::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return net::ip::make_address_v4(net::ip::v4_mapped, address.to_v6()).is_loopback();
  }
  return address.is_loopback();
}

void close_on_exec(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

}  // namespace

struct Server::State : std::enable_shared_from_this<State> {
  class Connection;

  void accept();
  void make_room();
  void stop();

  ServerOptions options;
  Handler handler;
  TlsContext tls;
  net::io_context io{1};
  Tcp::acceptor acceptor{io};
  net::steady_timer pause{io};
  std::map<std::uint64_t, std::shared_ptr<Connection>> connections;
  std::uint64_t last_id = 0;
  bool stopping = false;
  std::thread thread;
};

class Server::State::Connection : public std::enable_shared_from_this<Connection> {
 public:
  enum class Phase : std::uint8_t { waiting, answering, writing };

  Connection(State& server, std::uint64_t id, Tcp::socket socket, net::ip::address peer)
      : server_(server), id_(id), socket_(std::move(socket)), peer_(std::move(peer)) {}

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] const net::ip::address& peer() const { return peer_; }
  [[nodiscard]] auto waiting_since() const { return waiting_since_; }

  void start() {
    allow(limits().transfer);
    if (!server_.tls) return read();
    context_ = server_.tls;
    tls_.emplace(socket_, *context_);
    tls_->async_handshake(net::ssl::stream_base::server, then(&Connection::read));
  }

  void close() {
    NetError ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
    server_.connections.erase(id_);
    if (server_.stopping && server_.connections.empty()) server_.io.stop();
  }

 private:
  // One completion type for all operations keeps this file quick to compile.
  struct Next {
    std::shared_ptr<Connection> self;
    void (Connection::*step)();
    void operator()(const NetError& error, std::size_t bytes = 0) const {
      if (error || !self->socket_.is_open()) return self->close();
      self->transferred_ = bytes;
      ((*self).*step)();
    }
  };

  Next then(void (Connection::*step)()) { return {shared_from_this(), step}; }
  [[nodiscard]] const ServerLimits& limits() const { return server_.options.limits; }

  void allow(Duration time) {
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this()](const NetError& error) {
      if (error || self->timer_.expiry() > std::chrono::steady_clock::now()) return;
      if (self->phase_ != Phase::answering) return self->close();
      self->send(problem(504, "No answer came in time. The request may have taken effect."));
    });
  }

  void read() {
    if (tls_) return tls_->async_read_some(net::buffer(chunk_), then(&Connection::received));
    socket_.async_read_some(net::buffer(chunk_), then(&Connection::received));
  }

  void received() {
    input_.append(chunk_.data(), transferred_);
    parse();
  }

  void parse() {
    if (!reader_) {
      reader_.emplace(limits());
      invited_ = false;
      allow(limits().transfer);
    }
    if (auto refusal = reader_->read(input_)) {
      keep_alive_ = false;
      return send(std::move(*refusal));
    }
    if (reader_->done()) return dispatch();
    if (!reader_->awaits_continue() || std::exchange(invited_, true)) return read();
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write({}, &Connection::read);
  }

  std::chrono::steady_clock::time_point last_arrival() {
    tcp_info info{};
    socklen_t size = sizeof info;
    ::getsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_INFO, &info, &size);
    return std::chrono::steady_clock::now() - Duration(info.tcpi_last_data_recv);
  }

  void dispatch() {
    keep_alive_ = reader_->keep_alive();
    ServerRequest request = reader_->take();
    reader_.reset();
    NetError gone;
    request.from_this_host =
        is_loopback_peer(peer_) || peer_ == socket_.local_endpoint(gone).address();
    request.arrived = last_arrival();
    head_only_ = request.method == "HEAD";
    phase_ = Phase::answering;
    allow(limits().answer);
    try {
      server_.handler(std::move(request), responder());
    } catch (const std::exception&) {
      send(problem(500, "The request could not be handled."));
    }
  }

  Respond responder() {
    return [weak = server_.weak_from_this(), id = id_, turn = ++turn_](ServerResponse response) {
      const auto state = weak.lock();
      if (!state) return;
      net::post(state->io, [&server = *state, id, turn, reply = std::move(response)]() mutable {
        const auto found = server.connections.find(id);
        if (found == server.connections.end()) return;
        const auto self = found->second;
        if (self->turn_ == turn && self->phase_ == Phase::answering) self->send(std::move(reply));
      });
    };
  }

  void send(ServerResponse response) {
    if (response.status == ServerResponse::hang_up) return close();
    phase_ = Phase::writing;
    allow(limits().transfer);
    head_ = head_of(response, server_.options.headers, keep_alive_);
    body_ = response.shared_body ? std::move(response.shared_body)
                                 : std::make_shared<const std::string>(std::move(response.body));
    write(head_only_ ? std::string_view() : *body_, &Connection::sent);
  }

  void write(std::string_view body, void (Connection::*step)()) {
    const std::array<net::const_buffer, 2> parts{net::buffer(head_), net::buffer(body)};
    if (tls_) return net::async_write(*tls_, parts, then(step));
    net::async_write(socket_, parts, then(step));
  }

  void sent() {
    body_.reset();
    head_only_ = false;
    phase_ = Phase::waiting;
    waiting_since_ = std::chrono::steady_clock::now();
    if (server_.stopping) return close();
    if (!keep_alive_) return finish();
    allow(limits().idle);
    input_.empty() ? read() : parse();
  }

  // Closing with unread input would reset the connection, and the client could lose the answer.
  void finish() {
    allow(1s);
    if (tls_) return tls_->async_shutdown(then(&Connection::drain));
    NetError ignored;
    std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    drain();
  }

  void drain() { socket_.async_read_some(net::buffer(chunk_), then(&Connection::drain)); }

  State& server_;
  std::uint64_t id_;
  Tcp::socket socket_;
  net::ip::address peer_;
  net::steady_timer timer_{server_.io};
  TlsContext context_;
  std::optional<net::ssl::stream<Tcp::socket&>> tls_;
  Phase phase_ = Phase::waiting;
  std::chrono::steady_clock::time_point waiting_since_ = std::chrono::steady_clock::now();
  std::array<char, 4096> chunk_{};
  std::size_t transferred_ = 0;
  std::string input_;
  std::optional<RequestReader> reader_;
  std::string head_;
  std::shared_ptr<const std::string> body_;
  std::uint64_t turn_ = 0;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool invited_ = false;
};

void Server::State::accept() {
  acceptor.async_accept([this](NetError error, Tcp::socket socket) {
    if (stopping) return;
    if (error) {
      // Out of descriptors, most likely.
      make_room();
      pause.expires_after(10ms);
      return pause.async_wait([this](const NetError&) { accept(); });
    }
    close_on_exec(socket.native_handle());
    std::ignore = socket.set_option(Tcp::no_delay(true), error);
    const auto peer = socket.remote_endpoint(error).address();
    if (connections.size() >= options.limits.connections) make_room();
    if (!error && connections.size() < options.limits.connections) {
      const auto connection =
          std::make_shared<Connection>(*this, ++last_id, std::move(socket), peer);
      connections.emplace(last_id, connection);
      connection->start();
    }
    accept();
  });
}

// Refusing the newcomer instead would let idle sockets lock everyone out.
void Server::State::make_room() {
  struct Crowd {
    int size = 0;
    Connection* oldest = nullptr;
  };
  std::map<net::ip::address, Crowd> crowds;
  for (const auto& [id, connection] : connections) {
    if (connection->phase() == Connection::Phase::answering) continue;
    Crowd& crowd = crowds[connection->peer()];
    if (crowd.size++ == 0 || connection->waiting_since() < crowd.oldest->waiting_since()) {
      crowd.oldest = connection.get();
    }
  }
  const auto largest =
      std::ranges::max_element(crowds, {}, [](const auto& entry) { return entry.second.size; });
  if (largest != crowds.end()) largest->second.oldest->shared_from_this()->close();
}

void Server::State::stop() {
  stopping = true;
  acceptor.close();
  for (const auto& [id, connection] : std::map(connections)) {
    if (connection->phase() != Connection::Phase::writing) connection->close();
  }
  if (connections.empty()) return io.stop();
  pause.expires_after(1s);
  pause.async_wait([this](const NetError&) { io.stop(); });
}

Outcome<std::unique_ptr<Server>, std::string> Server::start(ServerOptions options,
                                                            Handler handler) {
  auto state = std::make_shared<State>();
  if (options.tls) {
    const auto context = load_certificate(*options.tls);
    if (!context) return context.error();
    state->tls = *context;
  }
  const std::string port = std::to_string(options.port);
  try {
    const auto found = Tcp::resolver(state->io).resolve(options.host, port, Tcp::resolver::passive);
    // A name such as localhost is served on its IPv4 address, if it has one.
    const auto ipv4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
      return entry.endpoint().address().is_v4();
    });
    const Tcp::endpoint endpoint = (ipv4 == found.end() ? found.begin() : ipv4)->endpoint();
    state->acceptor.open(endpoint.protocol());
    state->acceptor.set_option(Tcp::acceptor::reuse_address(true));
    if (options.loopback_only &&
        setsockopt(state->acceptor.native_handle(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) != 0) {
      throw boost::system::system_error(errno, boost::system::system_category());
    }
    state->acceptor.bind(endpoint);
    state->acceptor.listen();
  } catch (const boost::system::system_error& error) {
    return "cannot listen on " + options.host + ":" + port + ": " + error.code().message();
  }
  close_on_exec(state->acceptor.native_handle());
  options.port = state->acceptor.local_endpoint().port();
  state->options = std::move(options);
  state->handler = std::move(handler);
  state->accept();
  state->thread = std::thread([&io = state->io] { io.run(); });
  return std::unique_ptr<Server>(new Server(std::move(state)));
}

Server::Server(std::shared_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() {
  post([this] { state_->stop(); });
  state_->thread.join();
}

int Server::port() const { return state_->options.port; }

std::string Server::url() const {
  const std::string& host = state_->options.host;
  return (state_->options.tls ? "https://" : "http://") +
         (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(port());
}

Outcome<Done, std::string> Server::use_certificate(const TlsFiles& files) {
  const auto context = load_certificate(files);
  if (!context) return context.error();
  post([&state = *state_, loaded = *context] { state.tls = loaded; });
  return Done{};
}

void Server::post(std::function<void()> task, Duration delay) {
  if (delay <= Duration::zero()) return net::post(state_->io, std::move(task));
  const auto timer = std::make_shared<net::steady_timer>(state_->io, delay);
  timer->async_wait([timer, task = std::move(task)](const NetError&) { task(); });
}

}  // namespace breakeven::http
