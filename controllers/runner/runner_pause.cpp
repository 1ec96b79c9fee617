// A pause of ours, from the stored intent to the reading that shows it has ended.
#include "controllers/runner/runner.hpp"
#include "core/fields.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven {
namespace {

constexpr Duration resume_patience = 20s;

}  // namespace

void Runner::begin_pause(Tick& tick) {
  const Why why{&reason::runner_pausing, {{"limit", settings_.max_pause}}};
  if (write(tick, SetPaused{settings_.address, true}, authority(), why) != Admission::sent) return;
  pause_ = {.agent = settings_.address->matillion_agent,
            .began = tick.now.wall,
            .started = tick.now.steady};
  save(tick, "runner_pause", "", to_fields(*pause_));
}

void Runner::end_pause(Tick& tick) {
  const SteadyTime now = tick.now.steady;
  runner::Pause& pause = *pause_;
  if (pause.resumed != never) {
    // After a reload, no reading may show this agent any more.
    const bool visible = pause.agent == settings_.address->matillion_agent;
    const SteadyTime sure =
        pause.seen ? pause.resumed : std::max(pause.resumed + runner::command_lag, pause.lands_by);
    if (visible ? pool_.asked() >= sure && pool_.reading().paused == false : now >= sure) {
      pause_.reset();
      erase(tick, "runner_pause", "");
      return;
    }
    if (!pool_.paused() || pool_.asked() < pause.resumed + resume_patience) return;
    if (pause.resumes > 1) alert_paused(tick, "Matillion accepted the resume, but shows a pause");
  }

  auto address = std::make_shared<RunnerAddress>(*settings_.address);
  address->matillion_agent = pause.agent;
  Why why;
  if (pause.resumes == 0) why = {&reason::runner_resuming, {{"duration", now - pause.started}}};
  // This pause was real, so a dry run that has begun since must still end it.
  set_dry_run(false);
  if (write(tick, SetPaused{std::move(address), false}, Authority::undo, why) == Admission::sent) {
    ++pause.resumes;
    pause.resumed = never;
  }
  set_dry_run(settings_.dry_run);
}

void Runner::on_pause_answer(Tick& tick, bool pausing, const Failure* failure) {
  if (!pause_) return;
  if (!pausing) {
    if (failure) return alert_paused(tick, failure->message);
    pause_->resumed = tick.now.steady;
  } else if (failure == nullptr) {
    pause_->lands_by = tick.now.steady + runner::command_lag;
  } else if (failure->fault == Fault::denied || failure->fault == Fault::not_found ||
             failure->fault == Fault::rejected || failure->fault == Fault::withheld) {
    // It was refused, so there is nothing to resume.
    pause_.reset();
    erase(tick, "runner_pause", "");
  } else {
    pause_->lands_by = tick.now.steady + runner::late_arrival;
  }
}

void Runner::alert_paused(Tick& tick, const std::string& problem) {
  pause_->alerted = true;
  hold(tick, {&reason::resume_failed, {{"problem", problem}}});
}

}  // namespace breakeven
