#include <filesystem>
#include <iostream>
#include <memory>

#include "cli/database_option.h"
#include "server/store/sqlite/database_file.h"

namespace memreuse {

Command BackupCommand() {
  struct Arguments {
    std::string database = kDefaultDatabase;
    std::string output;
  };
  const auto typed = std::make_shared<Arguments>();
  return {
      .name = "backup",
      .summary = "Copy the service's database, also while it is being served",
      .examples = {"memreuse backup --db memreuse.db -o /backups/memreuse.db"},
      .options = {DatabaseOption(typed->database),
                  {"-o,--output", &typed->output, "FILE", "The copy, ready to be served", true}},
      .run = [typed] {
        if (typed->output == "-") throw InputError("--output", "a backup must go to a file");
        if (store::IsPostgresUrl(typed->database) || store::IsPostgresUrl(typed->output)) {
          throw InputError("",
                           "this copies one SQLite file to another; for PostgreSQL use pg_dump, or "
                           "`memreuse copy --from DB --to DB`");
        }
        return WithDatabase(typed->database, [&] {
          store::BackUp(typed->database, typed->output);
          std::cerr << "Wrote " << Printable(typed->output) << " ("
                    << HumanSize(std::filesystem::file_size(typed->output)) << ").\n";
        });
      }};
}

}  // namespace memreuse
