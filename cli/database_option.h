// What the subcommands that open the service's database share.
#pragma once

#include <functional>
#include <string>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "server/store/errors.h"
#include "server/store/location.h"

namespace memreuse {

inline constexpr char kDefaultDatabase[] = "memreuse.db";

inline Option DatabaseOption(std::string& path) {
  return {.names = "--db",
          .target = &path,
          .value_name = "FILE",
          .help = "The service's SQLite file, or a postgresql:// URL",
          .environment = "MEMREUSE_DB"};
}

// Runs `action`, and turns the store's errors into ones that the command prints.
inline int WithDatabase(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const store::StorageError& error) {
    throw InputError(store::DatabaseName(path), error.what());
  } catch (const store::NotFound& error) {
    throw InputError(store::DatabaseName(path), error.what());
  }
  return kExitPass;
}

}  // namespace memreuse
