#include "cli/submission.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "checker/operations/report_formats.h"
#include "checker/reports/report_json.h"
#include "checker/reports/source_files.h"
#include "checker/support/text.h"
#include "cli/checked_input.h"
#include "cli/client/commit_summary.h"
#include "cli/client/earlier_series.h"

namespace memreuse {
namespace {

std::string OfflineText(const CheckedInput& checked, const summary::Row& row, bool colour) {
  const Report& report = checked.plan->report();
  if (report.passed) {
    return fmt::format(
        "{}: pass, {} in {}{}\n", Printable(row.source), FormatCount(row.size.value_or(0), "byte"),
        FormatCount(report.arenas.size(), "arena"),
        row.unverified > 0 ? ", " + FormatNumber(row.unverified) + " unverified" : "");
  }
  std::ostringstream out;
  FindReportFormat("text")->write(
      *checked.plan,
      {.source = row.source, .colour = colour, .find_source = SourcesNear(checked.path)}, out);
  return std::move(out).str();
}

client::Query CheckQuery(const InputOptions& options) {
  client::Query query;
  const auto add = [&query](const char* key, const std::string& value) {
    if (!value.empty()) query.emplace_back(key, value);
  };
  const CheckArguments& check = options.check;
  if (check.strict) add("strict", "true");
  for (const std::string& budget : check.budgets) add("budget", budget);
  add("total_budget", check.total_budget);
  if (check.max_findings != CheckArguments().max_findings) {
    add("max_findings", std::to_string(check.max_findings));
  }
  const ReadOptions& read = options.read;
  add("input_format", read.input_format);
  for (const std::string& op : read.in_place_ops) add("in_place", op);
  if (read.inclusive_ends) add("inclusive_ends", "true");
  add("target", read.target);
  add("planner", read.planner);
  return query;
}

// Whether a lone file is the last of several that were submitted together, as when a pattern is
// left with one match. It then keeps the series that it had among them.
bool IsLastOfSeveral(const client::NamedInput& input, const std::string& lone_series,
                     std::vector<client::EarlierSeries> earlier) {
  const std::string& place = input.signature.place;
  const std::string& alone = !lone_series.empty() ? lone_series : input.graph_name;
  const auto was_elsewhere = [&](const client::EarlierSeries& series) {
    return series.signature.place != place && series.name != input.prefix + place;
  };
  const auto own = std::ranges::find(earlier, alone, &client::EarlierSeries::name);
  const bool has_own = own != earlier.end() && own->signature.place.empty();
  std::erase_if(earlier, was_elsewhere);
  return !has_own && client::PairSeries({&input, 1}, earlier).front().has_value();
}

// Empty for a lone file that goes by --series, or by the service's default.
std::vector<std::string> ChooseSeries(const client::Uploader& uploader, Submissions& submissions) {
  const client::ServiceClient& service = uploader.service();
  std::vector<client::NamedInput> inputs;
  inputs.reserve(submissions.plans.size());
  for (const Submission& submission : submissions.plans) inputs.push_back(submission.name);
  const client::NearestCommit nearest =
      client::FindNearestCommit(service, uploader.project(), uploader.revision());
  if (const std::optional<std::string>& lone = submissions.lone_series) {
    if (!IsLastOfSeveral(inputs.front(), *lone, nearest.series)) return {*lone};
    submissions.lone_series.reset();
  }
  for (const client::EarlierSeries& series : nearest.series) {
    if (!submissions.unreadable_places.contains(series.signature.place)) continue;
    submissions.unreadable_series.insert(series.name);
  }
  std::vector<client::EarlierSeries> earlier =
      client::SeriesToPairWith(service, uploader.project(), inputs, nearest);
  const auto describe = [&](client::EarlierSeries& each) { DescribeFromInput(service, each); };
  const client::Pairing pairing = client::PairSeries(inputs, earlier, {.describe = describe});
  return client::SeriesNames(inputs, earlier, pairing);
}

void Store(client::Uploader& uploader, const std::string& series, bool lone,
           Submission& submission) {
  client::Query query = submission.options;
  if (!series.empty()) query.emplace_back("series", series);
  const client::StoredRun run =
      uploader.Upload(query, lone ? "" : SignatureText(submission.name.signature), submission.body);
  summary::Row row = client::RowOfRun(uploader.service(), run.json);
  const summary::Row& offline = submission.row;
  row.source = offline.source;
  row.unverified = offline.unverified;
  if (!submission.passed) {
    row.status = summary::Status::kFailed;
    row.rules = offline.rules;
    row.findings = offline.findings;
    row.finding_count = offline.finding_count;
  }
  submission.row = std::move(row);
  submission.run = run;
}

}  // namespace

Submissions CheckSubmissions(const std::vector<Input>& inputs, bool colour) {
  Submissions submissions;
  for (const Input& input : inputs) {
    std::string bytes;
    const CheckedInput checked = CheckOrRefuse(input, &bytes);
    const summary::Row row = checked.Row();
    if (!checked.plan) {
      submissions.unreadable.push_back(row);
      submissions.unreadable_places.insert(input.UnnumberedPlace());
      submissions.unreadable_series.insert(input.series);
      continue;
    }
    submissions.plans.push_back({.name = input.Identify(*checked.plan),
                                 .row = row,
                                 .passed = checked.plan->report().passed,
                                 .text = OfflineText(checked, row, colour),
                                 .json = ReportJson(checked.plan->report()),
                                 .options = CheckQuery(input.options),
                                 .body = client::Pack(bytes)});
  }
  return submissions;
}

void UploadSubmissions(client::Uploader& uploader, Submissions& submissions,
                       client::LostUploads& lost) {
  // It loses all the plans that are left: once the retries are spent they do not wait them out
  // again, and without the earlier series they might go to the wrong ones.
  std::optional<client::ServiceError> stop;
  std::vector<std::string> series;
  try {
    series = ChooseSeries(uploader, submissions);
  } catch (const client::ServiceError& error) {
    stop = error;
  }
  for (std::size_t i = 0; i < submissions.plans.size(); ++i) {
    Submission& submission = submissions.plans[i];
    std::optional<client::ServiceError> loss = stop;
    try {
      if (!stop) Store(uploader, series[i], submissions.lone_series.has_value(), submission);
    } catch (const client::ServiceError& error) {
      loss = error;
      if (error.transient()) stop = error;
    }
    if (!loss) continue;
    lost.Add(*loss, std::cerr);
    submission.error = loss->what();
    if (submission.passed) submission.row.status = summary::Status::kNotUploaded;
  }
}

}  // namespace memreuse
