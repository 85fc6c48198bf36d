#include "cli/commands.h"

namespace memreuse {

Command CheckCommand();
Command DiffCommand();
Command PlanCommand();
Command FixCommand();
Command ExportCommand();
Command ConvertCommand();
Command RulesCommand();
Command ServeCommand();
Command SubmitCommand();
Command HistoryCommand();
Command RegressionsCommand();
Command StatusCommand();
Command AcceptCommand();
Command TokenCommand();
Command BackupCommand();
Command CopyCommand();
Command PruneCommand();
Command ManualCommand();
Command CompletionCommand();

std::vector<Command> Commands() {
  return {
      CheckCommand(),       DiffCommand(),   PlanCommand(),   FixCommand(),        ExportCommand(),
      ConvertCommand(),     RulesCommand(),  ServeCommand(),  SubmitCommand(),     HistoryCommand(),
      RegressionsCommand(), StatusCommand(), AcceptCommand(), TokenCommand(),      BackupCommand(),
      CopyCommand(),        PruneCommand(),  ManualCommand(), CompletionCommand(),
  };
}

}  // namespace memreuse
