#include "daemon/api/jobs.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "daemon/api/parse.hpp"

namespace breakeven::api {
namespace {

JobPage page_of_jobs(const JobQuery& query, const auto& jobs_on) {
  JobPager pager(query);
  while (!pager.done()) pager.take(jobs_on(pager.target()));
  return pager.page();
}

TEST(JobPages, GiveEveryJobOnceAndInOrder) {
  using Key = std::tuple<std::string, std::string, std::string>;
  EXPECT_TRUE(rc::check([] {
    const auto all = *rc::gen::container<std::vector<Key>>(
        rc::gen::tuple(rc::gen::element<std::string>("A", "B", "c"),
                       rc::gen::container<std::string>(rc::gen::element('a', '\t', '%')),
                       rc::gen::element<std::string>("", "full")));
    const std::set<Key> known(all.begin(), all.end());
    const auto jobs_on = [&](const std::string& wanted) {
      std::vector<JobStatus> jobs;
      for (const auto& [target, job, variant] : known) {
        if (target == wanted) jobs.insert(jobs.begin(), {target, job, variant});
      }
      return jobs;
    };
    JobQuery query{.targets = {"A", "B", "c"}, .limit = *rc::gen::inRange<std::size_t>(1, 9)};
    std::vector<Key> listed;
    do {
      const JobPage page = page_of_jobs(query, jobs_on);
      RC_ASSERT(page.jobs.size() <= query.limit);
      RC_ASSERT(!page.next.has_value() || page.jobs.size() == query.limit);
      for (const JobStatus& job : page.jobs) listed.emplace_back(job.target, job.job, job.variant);
      query.after = page.next ? parse_cursor(cursor_of(*page.next)) : std::nullopt;
    } while (query.after);
    RC_ASSERT(std::ranges::equal(listed, known));
  }));
}

TEST(JobPages, ReadOneTargetOfABigFleet) {
  JobQuery query{.after = JobKey{"1500", "1010", ""}, .limit = longest_job_page};
  for (int index = 1'000; index < 2'000; ++index) query.targets.push_back(std::to_string(index));
  std::vector<std::string> asked;
  const JobPage page = page_of_jobs(query, [&](const std::string& target) {
    asked.push_back(target);
    std::vector<JobStatus> jobs;
    for (int index = 1'000; index < 3'000; ++index) jobs.push_back({target, std::to_string(index)});
    return jobs;
  });
  EXPECT_THAT(asked, testing::ElementsAre("1500"));
  EXPECT_EQ(page.next.value().job, "2010");
}

TEST(JobPages, RefuseABadParameter) {
  for (const std::string query : {"limit=0", "limit=1001", "after=x", "job=", "target="}) {
    EXPECT_THROW(parse_job_query(match_route("GET", "/v1/jobs?" + query).query), Rejection)
        << query;
  }
  for (const std::string query : {"", "target=A", "job=j", "target=A&job="}) {
    EXPECT_THROW(parse_change(match_route("DELETE", "/v1/jobs?" + query), ""), Rejection) << query;
  }
}

TEST(UsualRun, IsTheMedianAtTheCommonestSize) {
  EXPECT_FALSE(usual_run({}));
  JobStatus job{
      .runs = {{Size::small, 9min}, {Size::small, 1s}, {Size::small, 8min}, {Size::large, 2min}}};
  EXPECT_EQ(usual_run(job)->size, Size::small);
  EXPECT_EQ(usual_run(job)->runtime, 8min);
  job.runs.insert(job.runs.end(), 2, {Size::large, 3min});
  EXPECT_EQ(usual_run(job)->size, Size::large);
}

}  // namespace
}  // namespace breakeven::api
