#include "server/api/json_input.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/api/names.h"

namespace memreuse::api {
namespace {

using Json = nlohmann::json;

constexpr int kMaxBodyDepth = 8;
constexpr std::size_t kMaxTextBytes = 4000;

Json ParseObject(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  const auto watch = [&keys](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > kMaxBodyDepth) throw InputError("", "the body is nested too deeply");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      throw InputError("", "the key " + Quote(parsed.get<std::string>()) + " is given twice");
    }
    return true;
  };
  try {
    Json value = Json::parse(text, watch);
    if (!value.is_object()) throw InputError("", "the body must be a JSON object");
    return value;
  } catch (const Json::parse_error& error) {
    throw InputError("byte " + std::to_string(error.byte), "the body is not JSON");
  } catch (const Json::out_of_range&) {
    throw InputError("", "the body holds a number that is too large");
  }
}

// A member of a patch, with the JSON pointer that leads to it.
struct Member {
  std::string key;
  const Json& value;
  std::string place;

  std::vector<Member> Members() const {
    if (!value.is_object()) throw InputError(place, "must be an object");
    std::vector<Member> members;
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
      members.push_back({entry.key(), entry.value(), place + "/" + Printable(entry.key())});
    }
    return members;
  }

  bool Flag() const {
    if (!value.is_null() && !value.is_boolean()) throw InputError(place, "must be true or false");
    return value == true;
  }

  std::optional<std::string> Text() const {
    if (value.is_null()) return std::nullopt;
    if (!value.is_string()) throw InputError(place, "must be a string");
    if (value.get_ref<const std::string&>().size() > kMaxTextBytes) {
      throw InputError(place, "is longer than " + FormatCount(kMaxTextBytes, "byte"));
    }
    return value.get<std::string>();
  }

  std::optional<std::string> Name() const {
    std::optional<std::string> name = Text();
    if (name) CheckName(place, *name);
    return name;
  }

  std::optional<double> Number() const {
    if (value.is_null()) return std::nullopt;
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > kMaxNumber) {
      throw InputError(place, "must be a number from 0 to 2^53 - 1");
    }
    return value.get<double>();
  }

  std::optional<Bytes> Size() const {
    try {
      if (value.is_string()) return ParseSize(value.get<std::string>());
    } catch (const InputError& error) {
      throw InputError(place, error.cause());
    }
    const std::optional<double> number = Number();
    if (number && *number != std::floor(*number)) throw InputError(place, "must be whole bytes");
    return number ? std::optional(static_cast<Bytes>(*number)) : std::nullopt;
  }

  [[noreturn]] void RefuseKey(std::span<const std::string_view> known) const {
    throw InputError(place, "unknown key; the nearest is " + Quote(Nearest(key, known)));
  }
};

// A series takes the first four.
constexpr std::string_view kSettingKeys[] = {
    "tolerance_bytes", "tolerance_percent", "budgets",        "pinned_commit", "public",
    "example",         "description",       "default_branch", "series"};

void PatchBudgets(const Member& patch, history::Limits& limits) {
  if (patch.value.is_null()) return limits.budgets.clear();
  for (const Member& entry : patch.Members()) {
    if (const std::optional<Bytes> size = entry.Size()) {
      limits.budgets[entry.key] = *size;
    } else {
      limits.budgets.erase(entry.key);
    }
  }
}

// False if the member is no limit.
bool PatchLimit(const Member& member, history::Limits& limits) {
  if (member.key == "tolerance_bytes") {
    limits.tolerance_bytes = member.Size();
  } else if (member.key == "tolerance_percent") {
    limits.tolerance_percent = member.Number();
  } else if (member.key == "budgets") {
    PatchBudgets(member, limits);
  } else if (member.key == "pinned_commit") {
    limits.pinned_commit = member.Name();
  } else {
    return false;
  }
  return true;
}

void PatchSeries(const Member& patch, history::Settings& settings) {
  if (patch.value.is_null()) return settings.series.clear();
  for (const Member& series : patch.Members()) {
    CheckName(series.place, series.key);
    if (series.value.is_null()) {
      settings.series.erase(series.key);
      continue;
    }
    for (const Member& member : series.Members()) {
      if (!PatchLimit(member, settings.series[series.key])) {
        member.RefuseKey(std::span(kSettingKeys).first(4));
      }
    }
  }
}

}  // namespace

void ApplySettingsPatch(std::string_view body, history::Settings& settings) {
  const Json patch = ParseObject(body);
  for (const Member& member : Member{"", patch, ""}.Members()) {
    if (member.key == "public") {
      settings.is_public = member.Flag();
    } else if (member.key == "example") {
      settings.example = member.Flag();
    } else if (member.key == "description") {
      settings.description = member.Text().value_or("");
    } else if (member.key == "default_branch") {
      settings.default_branch = member.Name().value_or(history::Settings().default_branch);
      settings.default_branch_set = !member.value.is_null();
    } else if (member.key == "series") {
      PatchSeries(member, settings);
    } else if (!PatchLimit(member, settings.limits)) {
      member.RefuseKey(kSettingKeys);
    }
  }
}

std::optional<std::string> ReadNote(std::string_view body) {
  if (body.empty()) return std::nullopt;
  constexpr std::string_view kKeys[] = {"note"};
  const Json object = ParseObject(body);
  std::optional<std::string> note;
  for (const Member& member : Member{"", object, ""}.Members()) {
    if (member.key != kKeys[0]) member.RefuseKey(kKeys);
    note = member.Text();
  }
  return note;
}

RunOptions ReadRunOptions(std::string_view text) {
  const Json stored = ParseObject(text);
  RunOptions options;
  stored.at("strict").get_to(options.strict);
  stored.at("budget").get_to(options.budgets);
  stored.at("max_findings").get_to(options.max_findings);
  if (stored.at("input_format").is_string())
    stored.at("input_format").get_to(options.read.input_format);
  stored.at("in_place").get_to(options.read.in_place_ops);
  stored.at("inclusive_ends").get_to(options.read.inclusive_ends);
  options.read.target = stored.value("target", "");
  options.read.planner = stored.value("planner", "");
  options.total_budget = stored.value("total_budget", "");
  return options;
}

}  // namespace memreuse::api
