#include "cli/client/earlier_series.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "cli/client/answer.h"
#include "cli/client/upload.h"

namespace memreuse::client {
namespace {

EarlierSeries EarlierSeriesOfRun(const nlohmann::json& run) {
  EarlierSeries series{.name = run.at("series"), .run = run.at("id")};
  if (const std::optional<Signature> signature = ParseSignature(TextIfAny(run, "signature"))) {
    series.signature = *signature;
    return series;
  }
  for (const nlohmann::json& arena : run.at("arenas")) {
    series.signature.size += arena.at("size").get<Bytes>();
  }
  return series;
}

// By prefix, the last words of the inputs that have no namesake.
using WantedWords = std::map<std::string, std::set<std::string>>;

WantedWords WordsWithoutSeries(std::span<const NamedInput> inputs,
                               std::span<const EarlierSeries> earlier) {
  std::multimap<std::string, std::string_view> known;
  for (const EarlierSeries& series : earlier) known.emplace(LastWordOf(series.name), series.name);
  WantedWords wanted;
  for (const NamedInput& input : inputs) {
    const std::set<std::string> words = {LastWordOf(input.graph_name),
                                         LastWordOf(input.short_place)};
    const bool has_namesake = std::ranges::any_of(words, [&](const std::string& word) {
      const auto [first, end] = known.equal_range(word);
      return std::any_of(first, end,
                         [&](const auto& each) { return each.second.starts_with(input.prefix); });
    });
    if (input.series.empty() && !has_namesake) {
      wanted[input.prefix].insert(words.begin(), words.end());
    }
  }
  return wanted;
}

bool IsWanted(const std::string& name, const WantedWords& wanted) {
  return std::ranges::any_of(wanted, [&](const auto& each) {
    return name.starts_with(each.first) && each.second.contains(LastWordOf(name));
  });
}

void AddListedSeries(const ServiceClient& service, const std::string& project,
                     const std::function<bool(const std::string&)>& wanted,
                     std::vector<EarlierSeries>& earlier) {
  std::set<std::string> cursors;  // A cursor that comes again ends the list too.
  for (std::string cursor; cursors.insert(cursor).second;) {
    const std::optional<std::string> body =
        service.Find(ProjectRoute(project) + "/series", {{"limit", "500"}, {"cursor", cursor}});
    if (!body) return;
    ReadAnswer(service, *body, [&](const nlohmann::json& page) {
      for (const nlohmann::json& series : page.at("series")) {
        if (!wanted(series.at("name"))) continue;
        earlier.emplace_back(EarlierSeriesOfRun(series.at("latest"))).absent = true;
      }
      cursor = TextIfAny(page, "next");
    });
  }
}

}  // namespace

NearestCommit FindNearestCommit(const ServiceClient& service, const std::string& project,
                                const Revision& revision) {
  const Query query = {{"commits", revision.base.empty() ? AncestorLine(revision) : revision.base},
                       {"branch", revision.branch}};
  NearestCommit nearest;
  if (const auto body = service.Find(ProjectRoute(project) + "/nearest-commit", query)) {
    ReadAnswer(service, *body, [&](const nlohmann::json& commit) {
      for (const auto& run : commit.at("series")) nearest.series.push_back(EarlierSeriesOfRun(run));
      commit.at("missing").get_to(nearest.missing);
    });
  }
  return nearest;
}

std::vector<EarlierSeries> SeriesToPairWith(const ServiceClient& service,
                                            const std::string& project,
                                            std::span<const NamedInput> inputs,
                                            const NearestCommit& nearest) {
  std::vector<EarlierSeries> earlier = nearest.series;
  const WantedWords words = WordsWithoutSeries(inputs, earlier);
  if (words.empty() && nearest.missing.empty()) return earlier;
  const auto wanted = [&](const std::string& name) {
    return nearest.missing.contains(name) || IsWanted(name, words);
  };
  AddListedSeries(service, project, wanted, earlier);
  return earlier;
}

void DescribeFromInput(const ServiceClient& service, EarlierSeries& series) {
  try {
    const Document document =
        ReadInput(service.Get("/runs/" + std::to_string(series.run) + "/input", {}));
    series.signature = SignatureOf("", document.graph, Check(document));
  } catch (const ServiceError& error) {
    if (error.transient()) throw;
  } catch (const InputError&) {
    // It needed its options. Its size is still known.
  }
}

}  // namespace memreuse::client
