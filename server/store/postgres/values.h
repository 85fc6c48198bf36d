// Values in PostgreSQL's binary format.
//
// Its text cannot hold NUL or bytes that are not UTF-8, while an arena's id or a note can. Each
// such byte, and U+0001 itself, is stored as U+0001 and two hexadecimal digits.
#pragma once

#include <memory>
#include <string>

#include "server/store/sql.h"

struct pg_result;

namespace memreuse::store {

unsigned PostgresTypeOf(const SqlValue& value);
std::string EncodeForPostgres(const SqlValue& value);

// Its columns must be integers, booleans, doubles, text or bytes: a sum() needs a CAST.
Rows RowsOfPostgres(std::shared_ptr<pg_result> answer);

}  // namespace memreuse::store
