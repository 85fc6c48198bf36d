#include <filesystem>
#include <iostream>
#include <memory>

#include "cli/database_option.h"
#include "server/store/database_file.h"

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
        return WithDatabase(typed->database, [&] {
          store::BackUp(typed->database, typed->output);
          std::cerr << "Wrote " << Printable(typed->output) << " ("
                    << HumanSize(std::filesystem::file_size(typed->output)) << ").\n";
        });
      }};
}

}  // namespace memreuse
