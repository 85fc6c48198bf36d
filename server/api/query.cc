#include "server/api/query.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/api/names.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

std::optional<std::int64_t> ParseId(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : ParseWhole<std::int64_t>(text);
}

Query::Query(std::string_view query) : fields_(http::QueryFields(query)) {
  // The command's own spelling works too.
  for (auto& [key, value] : fields_) std::replace(key.begin(), key.end(), '-', '_');
}

void Query::Refuse(std::string_view key, std::string_view cause) {
  throw Refusal(400, "bad-request", fmt::format("the parameter {}: {}", Quote(key), cause));
}

void Query::RefuseUnknown(std::string_view known) const {
  const std::vector<std::string_view> names = http::Split(known, ' ');
  for (const auto& [key, value] : fields_) {
    if (!key.empty() && std::find(names.begin(), names.end(), key) != names.end()) continue;
    Refuse(key, known.empty() ? "this route takes none"
                              : "it is unknown here; the nearest is " + Quote(Nearest(key, names)));
  }
}

std::vector<std::string> Query::All(std::string_view key) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : fields_) {
    if (name == key && !value.empty()) values.push_back(value);
  }
  return values;
}

std::optional<std::string> Query::Text(std::string_view key) const {
  const std::vector<std::string> values = All(key);
  if (values.empty()) return std::nullopt;
  if (std::count(values.begin(), values.end(), values.front()) != std::ssize(values)) {
    Refuse(key, "it is given twice, with different values");
  }
  return values.front();
}

std::optional<std::string> Query::Name(std::string_view key) const {
  std::optional<std::string> name = Text(key);
  try {
    if (name) CheckName("", *name);
  } catch (const InputError& error) {
    Refuse(key, error.cause());
  }
  return name;
}

std::vector<std::string> Query::Names(std::string_view key) const {
  std::vector<std::string> names;
  std::set<std::string_view> seen = {""};
  const std::string list = Text(key).value_or("");
  for (std::string_view name : http::Split(list, ',')) {
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    if (!seen.insert(name).second) continue;
    CheckName(std::string(key), name);
    names.emplace_back(name);
  }
  return names;
}

bool Query::Flag(std::string_view key) const {
  const std::string value = http::LowerCase(Text(key).value_or("false"));
  if (value == "true" || value == "1" || value == "yes" || value == "on") return true;
  if (value == "false" || value == "0" || value == "no" || value == "off") return false;
  Refuse(key, Quote(value) + " is neither true nor false");
}

std::optional<std::uint64_t> Query::Count(std::string_view key) const {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const std::optional<std::int64_t> count = ParseId(*text);
  if (!count) Refuse(key, Quote(*text) + " is not a whole number");
  return *count;
}

std::optional<double> Query::Seconds(std::string_view key) const {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const std::optional<double> seconds = ParseWhole<double>(*text);
  if (!seconds || !std::isfinite(*seconds) || *seconds <= 0) {
    Refuse(key, Quote(*text) + " is not a positive number of seconds");
  }
  return seconds;
}

std::optional<history::Timestamp> Query::Time(std::string_view key, bool end_of_day) const {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const std::optional<history::Timestamp> time = history::ParseTimestamp(*text);
  if (!time) Refuse(key, Quote(*text) + " is not an RFC 3339 time, such as 2026-03-01T12:00:00Z");
  const bool date_alone = text->find(':') == text->npos;
  return end_of_day && date_alone ? *time + history::kDay - 1 : *time;
}

std::optional<std::size_t> Query::Choice(std::string_view key,
                                         std::initializer_list<std::string_view> choices) const {
  const std::optional<std::string> text = Text(key);
  if (!text) return std::nullopt;
  const auto* found = std::find(choices.begin(), choices.end(), *text);
  if (found != choices.end()) return found - choices.begin();
  std::string list;
  for (const std::string_view choice : choices)
    list.append(list.empty() ? "" : ", ").append(choice);
  Refuse(key, fmt::format("{} is not one of {}", Quote(*text), list));
}

}  // namespace memreuse::api
