#include "daemon/api/fleet_cache.hpp"

#include <algorithm>
#include <utility>

namespace breakeven::api {
namespace {

constexpr Duration snapshot_life = 200ms;

}  // namespace

void FleetCache::serve(std::string key, Render render, http::Respond respond) {
  Reader reader{control_.host_status().version, std::move(key), std::move(render),
                std::move(respond)};
  if (snapshot_ && snapshot_->host_status.version >= reader.version) return answer(reader);
  waiting_.push_back(std::move(reader));
  refresh();
}

void FleetCache::refresh() {
  if (std::exchange(refreshing_, true)) return;
  const auto ask = [this] {
    control_.snapshot([this, asked = Clock::Real::now()](Snapshot snapshot) {
      post_([this, asked,
             taken = std::move(snapshot)]() mutable { receive(std::move(taken), asked); },
            {});
    });
  };
  const auto rest = std::chrono::floor<Duration>(rest_until_ - Clock::Real::now());
  rest > Duration::zero() ? post_(ask, rest) : ask();
}

void FleetCache::receive(Snapshot snapshot, Clock::Real::time_point asked) {
  snapshot_ = std::move(snapshot);
  rendered_.clear();
  std::erase_if(waiting_, [this](const Reader& reader) {
    const bool served = reader.version <= snapshot_->host_status.version;
    if (served) answer(reader);
    return served;
  });
  // Snapshots then take a quarter of the time at most, however fast the fleet changes.
  const auto now = Clock::Real::now();
  rest_until_ = now + std::min<Clock::Real::duration>(3 * (now - asked), snapshot_life);
  refreshing_ = false;
  if (!waiting_.empty()) refresh();
  post_(
      [this, serial = ++serial_] {
        if (serial != serial_) return;
        snapshot_.reset();
        rendered_.clear();
      },
      snapshot_life);
}

void FleetCache::answer(const Reader& reader) {
  const auto [entry, is_new] = rendered_.try_emplace(reader.key);
  http::ServerResponse& response = entry->second;
  if (is_new) {
    response = reader.render(*snapshot_);
    response.shared_body = std::make_shared<const std::string>(std::exchange(response.body, {}));
  }
  reader.respond(response);
}

}  // namespace breakeven::api
