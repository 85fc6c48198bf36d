// The page's data for large results: a cache of bounded size, in the database so that it outlasts
// the process and goes with its run.
#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

std::optional<BlobId> FindPageData(Sql& sql, ResultId result, const std::string& build) {
  return sql.Query("find_page_data", result, build).First();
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
    if (!sql.Query("input_of_result", result).Next() || FindPageData(sql, result, build)) return;
    for (const BlobId blob : sql.ChangeAll("evict_page_data", build, max_bytes - size)) {
      DropBlobIfUnused(sql, blob);
    }
    database_->RequireRoom(size);
    sql.Run("add_page_data", result, build, PutBlob(sql, data), size);
  });
}

}  // namespace memreuse::store
