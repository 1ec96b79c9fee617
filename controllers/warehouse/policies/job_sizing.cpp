#include "controllers/warehouse/policies/job_sizing.hpp"

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// A trial must repay itself within this many later runs.
constexpr double trial_horizon = 11;
// No job runs further than this from a size that it has run at.
constexpr int longest_stride = 2;

// Run times from the job's curve or, before its first run, from `expected` and the typical
// speed-up.
class Estimate {
 public:
  explicit Estimate(const LeaseQuestion& question) : question_(question) {
    if (!question.past.runs.empty()) curve_.emplace(question.past.runs);
    for (int i = index_of(question.sizes.min); i <= index_of(question.sizes.max); ++i) {
      const Size size = size_at(i);
      quotes_[i] = curve_ ? curve_->quote(question.prices, size)
                          : question.prices.quote(size, typical(size));
    }
  }

  [[nodiscard]] const Quote& at(Size size) const { return quotes_[index_of(size)]; }
  [[nodiscard]] Duration slowest(Size size) const {
    return curve_ ? curve_->slowest(size) : typical(size);
  }

  [[nodiscard]] Credits lesson(Size size) const {
    return curve_ && question_.may_try
               ? curve_->lesson(question_.prices, size, question_.sizes) * trial_horizon
               : Credits{};
  }

 private:
  [[nodiscard]] Duration typical(Size size) const {
    return scaled_runtime(*question_.job.expected, question_.rest, size);
  }

  const LeaseQuestion& question_;
  std::optional<JobCurve> curve_;
  std::array<Quote, size_count> quotes_;
};

std::vector<Size> sizes_within_reach(const LeaseQuestion& question) {
  SizeRange tried{question.rest, question.rest};
  for (const Run& run : question.past.runs)
    tried = {std::min(tried.min, run.size), std::max(tried.max, run.size)};
  // A long job that goes wrong at a smaller size is hours late.
  const bool is_long = (question.past.runs.empty() ? *question.job.expected
                                                   : question.past.runs.back().runtime) > 5min;
  const Size least = question.past.queues
                         ? question.rest
                         : size_at(index_of(tried.min) - (is_long ? 1 : longest_stride));
  const Size most = question.past.runs.empty() ? question.sizes.max
                                               : size_at(index_of(tried.max) + longest_stride);
  std::vector<Size> sizes;
  for (int i = index_of(question.sizes.clamp(least)); i <= index_of(question.sizes.clamp(most));
       ++i)
    sizes.push_back(size_at(i));
  return sizes;
}

Why compare_quotes(const Reason& reason, const std::string& job, const Quote& from,
                   const Quote& to) {
  return {&reason,
          {{"job", job},
           {"from", from.size},
           {"from_time", from.runtime},
           {"from_credits", from.credits},
           {"to", to.size},
           {"to_time", to.runtime},
           {"to_credits", to.credits},
           {"difference", std::chrono::abs(from.runtime - to.runtime)},
           {"worth", std::max(from.waiting - to.waiting, to.waiting - from.waiting)}}};
}

Why explain_choice(const LeaseQuestion& question, const Estimate& estimate, Size size) {
  const std::string& job = question.job.job;
  const Quote& rest = estimate.at(question.rest);
  if (size > question.rest)
    return compare_quotes(reason::upsize_pays, job, rest, estimate.at(size));
  if (size < question.rest)
    return compare_quotes(reason::downsize_pays, job, rest, estimate.at(size));
  if (size == question.sizes.max)
    return {&reason::largest_size, {{"job", job}, {"size", size}, {"runtime", rest.runtime}}};
  return compare_quotes(reason::upsize_does_not_pay, job, rest,
                        estimate.at(size_at(index_of(size) + 1)));
}

LeasePlan plan_by_estimate(const LeaseQuestion& question) {
  const Estimate estimate(question);
  const std::string& job = question.job.job;
  const auto plan = [&](Size size, Why why) {
    return LeasePlan{size, estimate.at(size).runtime, std::move(why)};
  };
  const auto total = [&](Size size) { return estimate.at(size).total(); };

  std::vector<Size> sizes = sizes_within_reach(question);
  const Size unhindered = std::ranges::min(sizes, {}, total);
  if (question.restrained) {
    std::erase_if(sizes, [&](Size size) {
      return size > question.rest &&
             estimate.at(size).credits >= estimate.at(question.rest).credits;
    });
  }
  const Size best = std::ranges::min(sizes, {}, total);

  if (const auto deadline = question.job.deadline) {
    Size size = best;
    const auto worth_another_step = [&] {
      return estimate.slowest(size_at(index_of(size) + 1)) < estimate.slowest(size);
    };
    while (size < question.sizes.max && estimate.slowest(size) > *deadline && worth_another_step())
      size = size_at(index_of(size) + 1);
    if (size == best) return plan(size, explain_choice(question, estimate, size));
    return plan(size, {&reason::deadline_size,
                       {{"job", job},
                        {"deadline", *deadline},
                        {"size", size},
                        {"runtime", estimate.at(size).runtime},
                        {"slowest", estimate.slowest(size)}}});
  }
  if (const auto kept = question.lingering;
      kept && *kept > best && question.sizes.contains(*kept)) {
    const Credits bounce =
        question.prices.per_node * (nodes_of(*kept) - nodes_of(best)) * billing_minimum;
    if (total(*kept) < total(best) + bounce) {
      const Duration runtime = estimate.at(*kept).runtime;
      const Why why{&reason::size_kept, {{"job", job}, {"size", *kept}, {"runtime", runtime}}};
      return {*kept, runtime, why, true};
    }
  }
  if (best != unhindered)
    return plan(best, {&reason::budget_limits_size,
                       {{"job", job}, {"size", best}, {"wanted", unhindered}}});

  std::array<Credits, size_count> lessons;
  for (const Size size : sizes) lessons[index_of(size)] = estimate.lesson(size);
  const Size trial =
      std::ranges::min(sizes, {}, [&](Size size) { return total(size) - lessons[index_of(size)]; });
  if (trial == best) return plan(best, explain_choice(question, estimate, best));
  const Quote& quote = estimate.at(trial);
  return plan(trial, {&reason::size_trial,
                      {{"job", job},
                       {"from", best},
                       {"to", trial},
                       {"to_time", quote.runtime},
                       {"to_credits", quote.credits},
                       {"extra", total(trial) - total(best)},
                       {"gain", lessons[index_of(trial)]}}});
}

}  // namespace

LeasePlan plan_lease(const LeaseQuestion& question) {
  const LeaseTerms& job = question.job;
  if (job.size) {
    const Size size = question.sizes.clamp(*job.size);
    return {size,
            job.expected,
            {&reason::size_requested, {{"job", job.job}, {"asked", *job.size}, {"size", size}}}};
  }
  if (question.sizes.min == question.sizes.max) {
    const auto runtime =
        question.past.runs.empty() ? job.expected : question.past.runs.back().runtime;
    return {
        question.rest, runtime, {&reason::size_fixed, {{"job", job.job}, {"size", question.rest}}}};
  }
  if (question.past.runs.empty() && !job.expected) {
    return {question.rest,
            std::nullopt,
            {&reason::first_run, {{"job", job.job}, {"size", question.rest}}}};
  }
  return plan_by_estimate(question);
}

}  // namespace breakeven::warehouse
