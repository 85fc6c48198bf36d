#include "cli/command.h"
#include "cli/service_options.h"

namespace memreuse {

Command RegressionsCommand() {
  return ListCommand(
      {.name = "regressions",
       .summary = "List the commits that grew an arena, broke a plan or passed a budget",
       .examples = {"memreuse regressions --server http://127.0.0.1:8080 --project demo",
                    "memreuse regressions --branch main --kind grew --state open --format json"}},
      client::Listed::kRegressions,
      {{"kind", "KIND", "Only this kind", {"grew", "broke", "over-budget"}},
       {"state", "STATE", "Only those in this state", {"open", "accepted", "mended"}}});
}

}  // namespace memreuse
