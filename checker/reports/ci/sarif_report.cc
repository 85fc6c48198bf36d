#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <map>
#include <ostream>
#include <utility>
#include <vector>

#include "checker/reports/ci/ci_reports.h"
#include "checker/reports/report_json.h"
#include "checker/rules/rule_table.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// In a SARIF message, braces make placeholders and "[text](target)" makes a link.
void WriteSarifMessage(std::string_view key, std::string_view text, JsonWriter& json) {
  const bool like_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (like_link && (letter == '[' || letter == ']' || letter == '\\')) escaped += '\\';
    escaped += letter;
  }
  json.Key(key).BeginObject().Field("text", escaped).EndObject();
}

// What a result points at: its line of the user's program, or else the input.
struct SarifPlace {
  std::string path;
  std::uint64_t line = 1;  // Code scanning drops a result that has none.
  std::uint64_t column = 0;
  const SourceFile* source = nullptr;  // If the line is known, and at hand.
};

SarifPlace SarifPlaceOf(const ReportInput& input, const Finding* finding) {
  const bool located = finding != nullptr && finding->provenance.location &&
                       !finding->provenance.location->file.empty();
  const Location location =
      located ? *finding->provenance.location : Location{.file = InputTitle(input)};
  const SourceFinder& find = input.options.find_source;
  const SourceFile* file = find ? find(location.file) : nullptr;
  SarifPlace place = {.path = file != nullptr ? file->path : location.file};
  if (location.line == 0) return place;
  return {place.path, location.line, location.column, file};
}

std::string ArtifactUri(const std::string& file) {
  const std::string path = std::filesystem::path(file).lexically_normal().string();
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char letter : path) {
    const bool plain = std::isalnum(letter) != 0 ||
                       std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

void WriteSarifLocation(const SarifPlace& place, const Finding* finding, JsonWriter& json) {
  json.Key("locations").BeginArray().BeginObject().Key("physicalLocation").BeginObject();
  json.Key("artifactLocation").BeginObject().Field("uri", ArtifactUri(place.path)).EndObject();
  json.Key("region").BeginObject().Field("startLine", place.line);
  if (place.column > 0) json.Field("startColumn", place.column);
  json.EndObject().EndObject();
  if (finding != nullptr) {
    json.Key("logicalLocations").BeginArray();
    const auto list = [&json](const std::vector<std::string>& names, std::string_view kind) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0 && names[i] == names[i - 1]) continue;  // The schema wants them distinct.
        json.BeginObject().Field("name", names[i]).Field("kind", kind).EndObject();
      }
    };
    list(finding->tensors, "variable");
    list(finding->kernels, "function");
    json.EndArray();
  }
  json.EndObject().EndArray();
}

// FNV-1a of what identifies a finding from one run to the next. Its bytes and steps do not.
std::string SarifFingerprint(const Finding& finding) {
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&hash](std::string_view text) {
    for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001B3;
    hash *= 0x100000001B3;
  };
  add(RuleName(finding.rule));
  add(finding.arena.value_or(""));
  for (const std::string& name : finding.tensors.empty() ? finding.kernels : finding.tensors) {
    add(name);
  }
  return fmt::format("{:016x}", hash);
}

// GitHub takes results with one primaryLocationLineHash for one alert. The first result on a line
// gets the value that GitHub would compute, and further ones count on from the line's twins.
class AlertIdentities {
 public:
  std::string Next(const SarifPlace& place, const std::string& fingerprint) {
    if (place.source != nullptr && !place.source->text.empty()) {
      std::vector<LineHash>& lines = lines_[place.path];
      if (lines.empty()) lines = HashLines(place.source->text);
      if (place.line <= lines.size()) {
        LineHash& line = lines[place.line - 1];
        return fmt::format("{:x}:{}", line.hash,
                           std::exchange(line.ordinal, line.ordinal + line.twins));
      }
    }
    return fmt::format("{}:{}", fingerprint, ++counts_[fingerprint]);
  }

 private:
  std::map<std::string, std::vector<LineHash>> lines_;
  std::map<std::string, std::uint64_t> counts_;
};

void WriteSarifTool(JsonWriter& json) {
  json.Key("tool").BeginObject().Key("driver").BeginObject().Field("name", "memreuse");
  json.Field("semanticVersion", Version()).Key("rules").BeginArray();
  for (const RuleDefinition& reference : Rules()) {
    json.BeginObject().Field("id", RuleName(reference.rule));
    WriteSarifMessage("shortDescription", reference.summary, json);
    WriteSarifMessage("fullDescription", reference.explanation, json);
    WriteSarifMessage("help", reference.explanation, json);
    json.Key("defaultConfiguration").BeginObject().Field("level", SeverityName(reference.rule));
    json.EndObject().EndObject();
  }
  json.EndArray().EndObject().EndObject();
}

void WriteSarifResult(const ReportInput& input, const Finding& finding, AlertIdentities& identities,
                      JsonWriter& json) {
  json.BeginObject().Field("ruleId", RuleName(finding.rule));
  json.Field("ruleIndex", RuleIndex(finding.rule));
  json.Field("level", FailsReport(input.plan->report(), finding.rule) ? "error" : "warning");
  WriteSarifMessage(
      "message",
      (finding.fix.empty() ? finding.message : finding.message + "\nFix: " + finding.fix).text(),
      json);
  const SarifPlace place = SarifPlaceOf(input, &finding);
  WriteSarifLocation(place, &finding, json);
  const std::string fingerprint = SarifFingerprint(finding);
  json.Key("partialFingerprints").BeginObject().Field("memreuseFinding/v1", fingerprint);
  json.Field("primaryLocationLineHash", identities.Next(place, fingerprint)).EndObject();
  WriteFinding(finding, json.Key("properties").BeginObject().Key("finding"));
  json.EndObject().EndObject();
}

void WriteSarifInvocation(std::span<const ReportInput> inputs, JsonWriter& json) {
  bool all_read = true;
  json.Key("invocations").BeginArray().BeginObject().Key("toolExecutionNotifications").BeginArray();
  const auto notify = [&json](const ReportInput& input, const char* level, std::string_view text) {
    WriteSarifMessage("message", text, json.BeginObject().Field("level", level));
    WriteSarifLocation(SarifPlaceOf(input, nullptr), nullptr, json);
    json.EndObject();
  };
  for (const ReportInput& input : inputs) {
    if (input.plan == nullptr) {
      all_read = false;
      notify(input, "error", input.refusal);
      continue;
    }
    const Report& report = input.plan->report();
    const std::uint64_t found = report.ErrorCount() + report.WarningCount();
    if (found > report.findings.size()) {
      notify(input, "warning",
             fmt::format("Findings listed: {} of {}.", FormatNumber(report.findings.size()),
                         FormatNumber(found)));
    }
  }
  json.EndArray().Field("executionSuccessful", all_read).EndObject().EndArray();
}

}  // namespace

void WriteSarifReport(std::span<const ReportInput> inputs, std::ostream& out) {
  JsonWriter json(out, 4);
  json.BeginObject().Field("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
  json.Field("version", "2.1.0").Key("runs").BeginArray().BeginObject();
  WriteSarifTool(json);
  WriteSarifInvocation(inputs, json);
  json.Key("results").BeginArray();
  AlertIdentities identities;
  for (const ReportInput& input : inputs) {
    if (input.plan == nullptr) continue;
    for (const Finding& finding : input.plan->report().findings) {
      WriteSarifResult(input, finding, identities, json);
    }
  }
  json.EndArray().EndObject().EndArray().EndObject();
  out << '\n';
}

}  // namespace memreuse
