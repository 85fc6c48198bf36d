#include <ostream>

#include "server/store/database.h"
#include "server/store/errors.h"
#include "server/store/tables.h"

namespace memreuse::store {

std::optional<BlobId> FindBlob(Sql& sql, const Blob& blob) {
  return sql.Query("SELECT id FROM blobs WHERE sha256 = $1", Binary{blob.sha256}).First();
}

BlobId PutBlob(Sql& sql, const Blob& blob) {
  sql.Lock(Guard::kKeepFiles, 0);
  if (const std::optional<BlobId> known = FindBlob(sql, blob)) return *known;
  const std::optional<BlobId> id = sql.Change(
      "INSERT INTO blobs (sha256, size) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id",
      Binary{blob.sha256}, blob.size);
  // Another project's upload has just stored the same bytes.
  if (!id) return FindBlob(sql, blob).value();
  for (std::size_t position = 0; position < blob.parts.size(); ++position) {
    sql.Run("INSERT INTO blob_parts (blob, position, bytes) VALUES ($1, $2, $3)", id, position,
            Binary{blob.parts[position]});
  }
  return *id;
}

Blob LoadBlob(Sql& sql, BlobId id) {
  Blob blob;
  if (!sql.Query("SELECT sha256, size FROM blobs WHERE id = $1", id).Next(blob.sha256, blob.size)) {
    throw NotFound("the file has been removed");
  }
  blob.parts = sql.Query("SELECT bytes FROM blob_parts WHERE blob = $1 ORDER BY position", id)
                   .All<std::string>();
  return blob;
}

void CopyBlob(Database& database, const std::function<BlobId(Sql&)>& find, std::ostream& out) {
  std::string bytes;
  for (std::int64_t position = 0; out.good(); ++position) {
    std::optional<std::string> part;
    database.Read([&](Sql& sql) {
      part = sql.Query("SELECT bytes FROM blob_parts WHERE blob = $1 AND position = $2", find(sql),
                       position)
                 .First<std::string>();
    });
    if (!part) return;
    bytes.clear();
    UnpackPart(*part, bytes);
    out << bytes;
  }
}

void DropBlobIfUnused(Sql& sql, BlobId id) {
  sql.Lock(Guard::kDropFiles, 0);
  sql.Run(
      "DELETE FROM blobs WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM results WHERE input = $1) AND "
      "NOT EXISTS (SELECT 1 FROM results WHERE report = $1) AND NOT EXISTS (SELECT 1 FROM "
      "page_data WHERE blob = $1) AND NOT EXISTS (SELECT 1 FROM jobs WHERE document = $1)",
      id);
}

}  // namespace memreuse::store
