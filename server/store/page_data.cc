// The page's data for large results: a cache of bounded size, in the database so that it outlasts
// the process and goes with its run.
#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

std::optional<BlobId> FindPageData(Sql& sql, ResultId result, const std::string& build) {
  return sql.Query("SELECT blob FROM page_data WHERE result = $1 AND build = $2", result, build)
      .First();
}

// Drops what another build wrote, and the oldest of the rest until `max_bytes` are left.
void EvictPageData(Sql& sql, const std::string& build, std::uint64_t max_bytes) {
  const std::vector<BlobId> blobs = sql.ChangeAll(
      "DELETE FROM page_data WHERE build <> $1 OR id IN (SELECT id FROM (SELECT id, "
      "sum(packed_size) OVER (ORDER BY id DESC) AS total FROM page_data WHERE build = $1) AS sizes "
      "WHERE total > $2) RETURNING blob",
      build, max_bytes);
  for (const BlobId blob : blobs) DropBlobIfUnused(sql, blob);
}

}  // namespace

bool Store::HasPageData(ResultId result, const std::string& build) {
  bool found = false;
  database_->Read([&](Sql& sql) { found = FindPageData(sql, result, build).has_value(); });
  return found;
}

void Store::CopyPageData(ResultId result, const std::string& build, std::ostream& out) {
  const auto find = [&](Sql& sql) {
    const std::optional<BlobId> blob = FindPageData(sql, result, build);
    if (!blob) throw NotFound("the run's map has just been dropped from the cache; ask again");
    return *blob;
  };
  CopyBlob(*database_, find, out);
}

void Store::PutPageData(ResultId result, const std::string& build, const Blob& data,
                        std::uint64_t max_bytes) {
  const std::uint64_t size = data.PackedSize();
  if (size > max_bytes) return;
  database_->Write([&](Sql& sql) {
    sql.Lock(Guard::kDropFiles, 0);
    const bool stored = sql.Query("SELECT 1 FROM results WHERE id = $1", result).Next();
    if (!stored || FindPageData(sql, result, build)) return;
    EvictPageData(sql, build, max_bytes - size);
    database_->RequireRoom(size);
    sql.Run("INSERT INTO page_data (result, build, blob, packed_size) VALUES ($1, $2, $3, $4)",
            result, build, PutBlob(sql, data), size);
  });
}

}  // namespace memreuse::store
