#include "cli/command.h"
#include "cli/service_options.h"

namespace memreuse {

Command HistoryCommand() {
  return ListCommand(
      {.name = "history",
       .summary = "List a project's runs, newest first",
       .examples = {"memreuse history --server http://127.0.0.1:8080 --project demo --branch main",
                    "memreuse history --series encoder --limit 0 --format csv -o encoder.csv"}},
      client::Listed::kRuns,
      {{"verdict", "VERDICT", "Only runs with this verdict", {"pass", "fail"}}});
}

}  // namespace memreuse
