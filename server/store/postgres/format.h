// Whether a PostgreSQL database is ours, and its format version.
#pragma once

#include "server/store/location.h"
#include "server/store/postgres/connection.h"

namespace memreuse::store {

// Applies the missing migrations in one transaction, while other replicas wait. Throws InputError,
// having changed nothing, if the database is not ours or is too new.
void MigratePostgres(PostgresConnection& connection, const DatabaseOptions& options);

// Has the transaction throw StorageError if a newer replica has migrated the database since.
// Otherwise none can before the transaction ends.
void RequirePostgresFormat(PostgresConnection& connection);

}  // namespace memreuse::store
