// What checking an input gave: at its upload, and with the readers of later versions.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

void PutArenas(Sql& sql, Statement insert, std::int64_t id,
               const std::vector<history::ArenaSize>& arenas) {
  for (const history::ArenaSize& arena : arenas) {
    sql.Run(insert, id, arena.id, arena.name, arena.size, arena.peak_live, arena.lower_bound,
            arena.capacity, arena.budget);
  }
}

std::vector<history::ArenaSize> ReadArenas(Rows rows) {
  std::vector<history::ArenaSize> arenas;
  for (history::ArenaSize arena; rows.Next(arena.id, arena.name, arena.size, arena.peak_live,
                                           arena.lower_bound, arena.capacity, arena.budget);) {
    arenas.push_back(arena);
  }
  std::ranges::sort(arenas, {}, &history::ArenaSize::id);
  return arenas;
}

BlobId InputOf(Sql& sql, ResultId result) {
  const auto input = sql.Query("input_of_result", result).First();
  if (!input) throw NotFound("the run has been removed");
  return *input;
}

InputFacts LoadInputFacts(Sql& sql, ResultId result) {
  InputFacts facts;
  if (!sql.Query("input_facts", result)
           .Next(facts.sha256, facts.size, facts.unwrapped_size, facts.format, facts.options)) {
    throw NotFound("the run has been removed");
  }
  return facts;
}

void ReadAgain(Sql& sql, ResultId result, const Reader& reader) {
  const std::optional<Reading> reading =
      reader.read(LoadInputFacts(sql, result), Unpack(LoadBlob(sql, InputOf(sql, result))));
  // Another project with the same result may have got here first.
  const std::optional<std::int64_t> id =
      sql.Change("add_reading", result, reader.version,
                 reading ? std::optional(reading->passed) : std::nullopt);
  if (id && reading) PutArenas(sql, "add_reading_arena", *id, reading->arenas);
}

}  // namespace

ResultId PutResult(Sql& sql, BlobId input, BlobId report, const NewResult& result) {
  const auto known =
      sql.Query("find_result", input, result.options, report, result.plan_hash).First();
  if (known) return *known;
  const ResultId id =
      sql.Insert("add_result", input, result.options, report, result.format, result.unwrapped_size,
                 result.passed, result.errors, result.warnings, result.plan_hash,
                 fmt::to_string(fmt::join(result.rules, " ")));
  PutArenas(sql, "add_result_arena", id, result.arenas);
  return id;
}

void DropResultIfUnused(Sql& sql, ProjectId project, ResultId result) {
  sql.Lock(Guard::kDropFiles, 0);
  for (const BlobId document : sql.ChangeAll("drop_jobs_without_run", result, project)) {
    DropBlobIfUnused(sql, document);
  }
  sql.Prefetch("blobs_of_result", result);
  if (sql.Query("any_run_of_result", result).Next()) return;
  const std::vector<BlobId> blobs = sql.Query("blobs_of_result", result).All();
  sql.Run("drop_result", result);
  for (const BlobId blob : blobs) DropBlobIfUnused(sql, blob);
}

std::vector<std::string> SplitRules(const std::string& column) {
  std::vector<std::string> rules;
  if (column.empty()) return rules;
  std::istringstream words(column);
  for (std::string rule; words >> rule;) rules.push_back(rule);
  return rules;
}

std::optional<Reading> FindReading(Sql& sql, ResultId result, int version, const Reader* reader) {
  std::int64_t id = 0;
  std::optional<bool> passed;
  const auto find = [&] { return sql.Query("find_reading", result, version).Next(id, passed); };
  if (!find() && reader != nullptr && reader->read && reader->version == version) {
    ReadAgain(sql, result, *reader);
    find();
  }
  if (!passed) return std::nullopt;
  return Reading{*passed, ReadArenas(sql.Query("reading_arenas", id))};
}

InputFacts Store::GetInputFacts(ResultId result) {
  InputFacts facts;
  database_->Read([&](Sql& sql) { facts = LoadInputFacts(sql, result); });
  return facts;
}

Blob Store::GetInput(ResultId result) {
  Blob blob;
  database_->Read([&](Sql& sql) { blob = LoadBlob(sql, InputOf(sql, result)); });
  return blob;
}

void Store::CopyInput(ResultId result, std::ostream& out) {
  CopyBlob(
      *database_, [result](Sql& sql) { return InputOf(sql, result); }, out);
}

}  // namespace memreuse::store
