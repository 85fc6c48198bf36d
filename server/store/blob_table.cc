#include <ostream>

#include "server/store/database.h"
#include "server/store/errors.h"
#include "server/store/tables.h"

namespace memreuse::store {

std::optional<BlobId> FindBlob(Sql& sql, const Blob& blob) {
  sql.Lock(Guard::kKeepFiles, 0);
  return sql.Query("find_blob", Binary{blob.sha256}).First();
}

BlobId AddBlob(Sql& sql, const Blob& blob) {
  const std::optional<BlobId> id = sql.Change("add_blob", Binary{blob.sha256}, blob.size);
  // Another project's upload has just stored the same bytes.
  if (!id) return FindBlob(sql, blob).value();
  for (std::size_t position = 0; position < blob.parts.size(); ++position) {
    sql.Run("add_blob_part", id, position, Binary{blob.parts[position]});
  }
  return *id;
}

BlobId PutBlob(Sql& sql, const Blob& blob) {
  const std::optional<BlobId> known = FindBlob(sql, blob);
  return known ? *known : AddBlob(sql, blob);
}

Blob LoadBlob(Sql& sql, BlobId id) {
  Blob blob;
  sql.Prefetch("blob_parts", id);
  if (!sql.Query("blob", id).Next(blob.sha256, blob.size)) {
    throw NotFound("the file has been removed");
  }
  blob.parts = sql.Query("blob_parts", id).All<std::string>();
  return blob;
}

void CopyBlob(Database& database, const std::function<BlobId(Sql&)>& find, std::ostream& out) {
  std::string bytes;
  for (std::int64_t position = 0; out.good(); ++position) {
    std::optional<std::string> part;
    database.Read(
        [&](Sql& sql) { part = sql.Query("blob_part", find(sql), position).First<std::string>(); });
    if (!part) return;
    bytes.clear();
    UnpackPart(*part, bytes);
    out << bytes;
  }
}

void DropBlobIfUnused(Sql& sql, BlobId id) {
  sql.Lock(Guard::kDropFiles, 0);
  sql.Run("drop_unused_blob", id);
}

}  // namespace memreuse::store
