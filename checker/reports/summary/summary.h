// One summary of many plans: a commit's, or two folders'. It starts with the verdict, and its
// length follows what changed, not how many plans there are. docs/summary.md shows it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/diff/diff.h"
#include "checker/model/provenance.h"
#include "checker/model/report.h"

namespace memreuse::summary {

// From the worst.
enum class Status : std::uint8_t {
  kUnreadable,
  kFailed,
  kRegressed,
  kOverBudget,  // It did not regress, but an earlier excess over the project's budget stands.
  kNotUploaded,
  kAccepted,
  kMissing,
  kNew,
  kImproved,
  kUnchanged,
};

// So many rows of a status get their causes, and so many entries of each list in a row are shown.
inline constexpr std::size_t kExplainedRows = 5;
inline constexpr std::size_t kListedEntries = 3;

// In the lines of text below, double quotes mark users' names, as Quote() writes them.
struct ArenaChange {
  std::string id;
  std::string name;  // Empty if it has none.
  Bytes old_size = 0;
  Bytes size = 0;
  bool blamed = false;              // It is what regressed, and is not accepted.
  std::string sentence;             // diff::ArenaSentence(), with no quotes. Empty if unknown.
  std::vector<std::string> causes;  // CauseLine() of the first few.
  std::uint64_t cause_count = 0;

  std::int64_t delta_bytes() const {
    return static_cast<std::int64_t>(size) - static_cast<std::int64_t>(old_size);
  }
};

struct Row {
  Status status = Status::kUnchanged;
  std::string series;
  std::string source;  // The input's path, if it is known.
  std::int64_t run = 0;
  std::string url;
  std::optional<Bytes> size;          // Of all its arenas.
  std::vector<ArenaChange> changes;   // Of the arenas whose size changed.
  std::vector<std::string> rules;     // Those that fail it.
  std::vector<std::string> findings;  // FindingLine() of the first few that fail it.
  std::uint64_t finding_count = 0;
  std::vector<std::string> remarks;  // Anything else: a refusal, a budget, an acceptance's note.
  std::uint64_t unverified = 0;
  bool nondeterministic = false;
};

struct Summary {
  bool passed = false;  // The command's exit status is 0.
  std::vector<Row> rows;
  std::string compared_with;  // A commit or a folder.
  std::string url;            // The commit's page.
  std::vector<std::string> notes;
};

// "unreadable", "not uploaded" and so on.
std::string_view StatusName(Status status);

// A row that is `kFailed` or else `kNew`.
Row RowOfReport(const Report& report);

// Adds the change from a baseline. Any growth of an arena is a regression.
void AddDiff(const PlanDiff& diff, Row& row);

// `"b" resized: 900 to 1,400 bytes, at "model.py:41"`
std::string CauseLine(std::string_view tensor, std::string_view change, std::string_view detail,
                      const Provenance& provenance);
std::string FindingLine(std::string_view rule, std::string_view message,
                        const Provenance& provenance);

// Rows by status and then by how much an arena changed; each row's arenas likewise.
void SortWorstFirst(Summary& summary);

// Whether this row of a sorted summary is shown with its causes: it is among the worst few of a
// status that can fail the gate.
bool IsExplained(const Summary& summary, std::size_t index);

// These take a sorted summary. The text lists every row that is not unchanged. The Markdown lists
// fewer, so that it always fits a comment on GitHub.
inline constexpr std::size_t kMaxMarkdownBytes = 60'000;
void WriteText(const Summary& summary, bool colour, std::ostream& out);
void WriteMarkdown(const Summary& summary, std::ostream& out);

}  // namespace memreuse::summary
