#include <fmt/core.h>

#include <iostream>
#include <memory>

#include "cli/database_option.h"
#include "server/api/reading.h"
#include "server/store/copy.h"

namespace memreuse {

Command CopyCommand() {
  struct Arguments {
    std::string from;
    std::string to;
  };
  const auto typed = std::make_shared<Arguments>();
  return {.name = "copy",
          .summary = "Move the service's database between SQLite and PostgreSQL, and verify it",
          .examples = {"memreuse copy --from memreuse.db --to postgresql://memreuse@db/memreuse"},
          .options = {{"--from", &typed->from, "DB", "A SQLite file or a postgresql:// URL", true},
                      {"--to", &typed->to, "DB", "A new file, or an empty database's URL", true}},
          .run = [typed] {
            const store::CopySummary copied =
                store::CopyDatabase(typed->from, typed->to, api::CurrentReader());
            std::cout << fmt::format(
                "Copied {}, {} and {} to {}. All {} read back the same.\n",
                FormatCount(copied.projects, "project"), FormatCount(copied.runs, "run"),
                FormatCount(copied.tokens, "token"), store::DatabaseName(typed->to),
                FormatCount(copied.rows, "row"));
            return static_cast<int>(kExitPass);
          }};
}

}  // namespace memreuse
