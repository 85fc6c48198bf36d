#include "cli/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <type_traits>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/server_url.h"

namespace memreuse {
namespace {

constexpr std::string_view kConfigName = "memreuse.toml";
constexpr std::size_t kMaxConfigBytes = 1 << 20;

std::vector<Option> OptionTable(InputOptions& target) {
  std::vector<Option> options;
  AddOtherFileOptions(target, options);
  AddInputOptions(target, options);
  return options;
}

// "total_budget" for "--total-budget".
std::string KeyOf(const Option& option) {
  std::string key = option.names.substr(option.names.rfind("--") + 2);
  std::ranges::replace(key, '-', '_');
  return key;
}

class ConfigReader {
 public:
  explicit ConfigReader(std::string path) : config_{.path = std::move(path)} {}

  Config Read() {
    const toml::table top = Parse();
    InputOptions defaults;
    std::vector<Option> keys = OptionTable(defaults);
    keys.push_back({"--server", &config_.server});
    keys.push_back({"--project", &config_.project});
    for (const auto& [key, value] : top) {
      if (key != "input") Set(keys, key, value, defaults);
      if (key == "server") InFile(PlaceOf(key), [&] { client::ParseServerUrl(config_.server); });
    }
    const auto inputs = top.find("input");
    if (inputs == top.end()) throw InputError(Printable(config_.path), "it has no [[input]]");
    if (!inputs->second.is_array_of_tables()) {
      throw InputError(PlaceOf(inputs->first),
                       "write each input as [[input]], with `path = ...` under it");
    }
    for (const toml::node& input : *inputs->second.as_array())
      AddEntry(*input.as_table(), defaults);
    return config_;
  }

 private:
  template <typename Node>
  std::string PlaceOf(const Node& node) const {
    return fmt::format("{}: line {}", Printable(config_.path), node.source().begin.line);
  }

  toml::table Parse() const {
    const std::string text = InFile(config_.path, [&] { return Unwrap(ReadFile(config_.path)); });
    if (text.size() > kMaxConfigBytes) {
      throw InputError(Printable(config_.path), "it is larger than " + HumanSize(kMaxConfigBytes));
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw InputError(fmt::format("{}, column {}", PlaceOf(error), error.source().begin.column),
                       Printable(error.description()));
    }
  }

  void AddEntry(const toml::table& table, const InputOptions& defaults) {
    ConfigEntry entry{.options = defaults};
    std::vector<Option> keys = OptionTable(entry.options);
    keys.push_back({"--path", &entry.pattern});
    keys.push_back({"--series", &entry.series});
    for (const auto& [key, value] : table) Set(keys, key, value, entry.options);
    if (entry.pattern.empty()) throw InputError(PlaceOf(table), "this [[input]] has no \"path\"");
    entry.origin = PlaceOf(table.at("path"));
    config_.entries.push_back(std::move(entry));
  }

  // `options` is what most of `keys` point into.
  void Set(const std::vector<Option>& keys, const toml::key& key, const toml::node& value,
           const InputOptions& options) const {
    const auto option = std::ranges::find(keys, key.str(), KeyOf);
    if (option == keys.end()) throw InputError(PlaceOf(key), WhyUnknown(keys, key.str()));
    try {
      std::visit([&](auto* target) { Store(*option, value, *target); }, option->target);
      options.check.Parse();
    } catch (const InputError& error) {
      throw InputError(PlaceOf(key) + ": " + Quote(key.str()), error.cause());
    }
  }

  static std::string WhyUnknown(const std::vector<Option>& keys, std::string_view key) {
    const std::string name = Quote(key);
    if (key == "token") return "a token does not belong in this file; set MEMREUSE_TOKEN";
    if (key == "server" || key == "project") return name + " belongs above the first [[input]]";
    if (key == "path" || key == "series") return name + " belongs under an [[input]]";
    if (key == "format" || key == "output" || key == "gate" || key == "summary") {
      return fmt::format("{} is for a whole run; give --{} on the command line", name, key);
    }
    std::vector<std::string> known = {"input"};
    for (const Option& option : keys) known.push_back(KeyOf(option));
    const std::vector<std::string_view> views(known.begin(), known.end());
    return fmt::format("there is no key {}; the nearest is {}", name, Quote(Nearest(key, views)));
  }

  static void Store(const Option& /*option*/, const toml::node& value, bool& target) {
    if (!value.is_boolean()) throw InputError("", "it must be true or false, with no quotes");
    target = value.as_boolean()->get();
  }

  template <typename Number>
  requires std::is_arithmetic_v<Number>
  static void Store(const Option& /*option*/, const toml::node& value, Number& target) {
    const std::optional<Number> number = value.is_number() ? value.value<Number>() : std::nullopt;
    if (!number) throw InputError("", "it must be a whole number of 0 or more");
    target = *number;
  }

  static void Store(const Option& option, const toml::node& value, std::string& target) {
    const bool is_size = option.value_name.ends_with("SIZE");
    if (is_size && value.is_integer()) {
      target = std::to_string(value.as_integer()->get());
      return;
    }
    if (!value.is_string()) {
      throw InputError("", is_size ? R"(it must be a size, such as 4096 or "256KiB")"
                                   : "it must be a text in quotes");
    }
    target = value.as_string()->get();
    if (target.empty()) throw InputError("", "it is empty");
    if (target.find('\0') != std::string::npos) throw InputError("", "it holds a NUL character");
    if (option.choices.empty() || std::ranges::count(option.choices, target) > 0) return;
    std::string choices;
    for (const std::string& choice : option.choices)
      choices += (choices.empty() ? "" : ", ") + choice;
    throw InputError("", fmt::format("{} is not one of {}", Quote(target), choices));
  }

  static void Store(const Option& option, const toml::node& value,
                    std::vector<std::string>& target) {
    target.clear();
    if (!value.is_array()) return Store(option, value, target.emplace_back());
    for (const toml::node& each : *value.as_array()) Store(option, each, target.emplace_back());
  }

  Config config_;
};

}  // namespace

std::string Config::Folder() const {
  const std::string folder = std::filesystem::path(path).parent_path().string();
  return folder.empty() ? "." : folder;
}

std::optional<std::string> FindConfig() {
  const std::filesystem::path here = std::filesystem::current_path();
  for (std::filesystem::path folder = here;; folder = folder.parent_path()) {
    const std::filesystem::path file = folder / kConfigName;
    if (std::error_code ignored; exists(symlink_status(file, ignored))) {
      return file.lexically_proximate(here).string();
    }
    if (folder == folder.parent_path()) return std::nullopt;
  }
}

Config ReadConfig(InputOptions typed, const std::vector<std::string>& given) {
  const std::optional<std::string> path = FindConfig();
  if (!path) {
    throw InputError(
        "",
        fmt::format("FILE is required, since there is no {} in this folder or above", kConfigName));
  }
  Config config = ConfigReader(*path).Read();
  for (std::string* file : {&typed.plan, &typed.baseline}) {
    if (!file->empty() && *file != "-") *file = std::filesystem::absolute(*file).string();
  }
  const std::vector<Option> flags = OptionTable(typed);
  for (ConfigEntry& entry : config.entries) {
    const std::vector<Option> keys = OptionTable(entry.options);
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (std::ranges::count(given, flags[i].names) == 0) continue;
      std::visit([&](auto* target) { *target = *std::get<decltype(target)>(flags[i].target); },
                 keys[i].target);
    }
  }
  return config;
}

}  // namespace memreuse
