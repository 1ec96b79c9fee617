#include "controllers/warehouse/account.hpp"

#include "core/reasons/warehouse.hpp"
#include "core/text.hpp"

namespace breakeven::warehouse {

SteadyTime Account::Round::send_if_due(Tick& tick, const Action& action) {
  if (tick.now.steady >= due) {
    tick.gate.read(tick.now, "", action);
    due = never;
  }
  return due;
}

void Account::Round::answered(SteadyTime now, const Answer& answer, Duration period) {
  if (const auto* failure = std::get_if<Failure>(&answer)) {
    due = now + backoff.fail(now, *failure);
  } else {
    backoff.succeed();
    due = now + period;
  }
}

void Account::set_warehouses(std::vector<Warehouse*> warehouses) {
  warehouses_ = std::move(warehouses);
  places_.clear();
  wants_tasks_ = wants_jobs_ = false;
  // Of two claims on a name, the config's beats one that has left it, and then the exact one wins.
  for (const bool removed : {false, true}) {
    for (const bool exact : {true, false}) {
      for (std::size_t i = 0; i < warehouses_.size(); ++i) {
        const std::string& name = warehouses_[i]->name();
        if (warehouses_[i]->removed() == removed)
          places_.try_emplace(exact ? name : to_upper(name), i, exact);
      }
    }
  }
  for (const Warehouse* warehouse : warehouses_) {
    wants_tasks_ = wants_tasks_ || warehouse->predicts();
    wants_jobs_ = wants_jobs_ || !warehouse->settings().matillion_jobs.empty();
  }
  polls_.want(long_ago);
}

SteadyTime Account::step(Tick& tick) {
  if (warehouses_.empty()) return never;
  const SteadyTime now = tick.now.steady;
  // In a large account some decision is always near, and each SHOW is long.
  const Duration spacing =
      polls_.urgent ? 250ms : std::max<Duration>(500ms, 3ms * std::ssize(warehouses_));
  SteadyTime wake = std::max({polls_.wanted, last_poll_ + spacing, show_.due});
  if (now >= wake) {
    wake = show_.send_if_due(tick, PollWarehouses{});
    last_poll_ = now;
    ++polls_.sent;
  }
  if (wants_tasks_) wake = std::min(wake, tasks_.send_if_due(tick, ReadTasks{}));
  if (wants_jobs_) wake = std::min(wake, jobs_.send_if_due(tick, ReadActiveJobs{}));
  return wake;
}

bool Account::on_result(Tick& tick, const Action& action, Answer& answer) {
  const SteadyTime now = tick.now.steady;
  const auto* failure = std::get_if<Failure>(&answer);
  if (std::holds_alternative<PollWarehouses>(action)) {
    show_.answered(now, answer, 0s);
    polls_.wanted = failure != nullptr ? now : never;
    polls_.urgent = false;
    if (const auto* readings = std::get_if<std::vector<WarehouseReading>>(&answer)) {
      share_readings(tick, *readings);
    } else if (failure != nullptr) {
      for (Warehouse* warehouse : warehouses_) warehouse->on_poll_failed(*failure);
    }
  } else if (std::holds_alternative<ReadTasks>(action)) {
    tasks_.answered(now, answer, 15min);
    if (const auto* tasks = std::get_if<std::vector<TaskRun>>(&answer)) share_tasks(tick, *tasks);
  } else if (std::holds_alternative<ReadActiveJobs>(action)) {
    jobs_.answered(now, answer, 10s);
    if (const auto* jobs = std::get_if<std::vector<ActiveJob>>(&answer)) {
      for (Warehouse* warehouse : warehouses_) warehouse->on_active_jobs(tick, *jobs);
    } else if (failure != nullptr && jobs_.backoff.failures() == 3) {
      tick.gate.journal({tick.now.wall,
                         "",
                         std::string(reason::jobs_unreadable.code),
                         {{"problem", failure->message}}});
    }
  } else {
    return false;
  }
  return true;
}

void Account::share_readings(Tick& tick, const std::vector<WarehouseReading>& readings) {
  std::vector<const WarehouseReading*> found(warehouses_.size());
  for (const WarehouseReading& reading : readings) {
    const auto place = places_.find(reading.name);
    if (place == places_.end()) continue;
    const auto [index, exact] = place->second;
    if (exact || found[index] == nullptr) found[index] = &reading;
  }
  for (std::size_t i = 0; i < warehouses_.size(); ++i) warehouses_[i]->on_reading(tick, found[i]);
}

void Account::share_tasks(Tick& tick, const std::vector<TaskRun>& tasks) {
  std::unordered_map<std::string_view, std::vector<TaskRun>> by_warehouse;
  for (const TaskRun& task : tasks) by_warehouse[task.warehouse].push_back(task);
  for (Warehouse* warehouse : warehouses_) {
    if (warehouse->predicts() && warehouse->reading())
      warehouse->on_tasks(tick, std::move(by_warehouse[warehouse->reading()->name]));
  }
}

}  // namespace breakeven::warehouse
