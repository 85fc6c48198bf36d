// What checking an input gave: at its upload, and with the readers of later versions.
#include <fmt/format.h>

#include <sstream>

#include "server/store/database.h"
#include "server/store/store.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

constexpr std::string_view kArenaColumns =
    "arena, name, size, peak_live, lower_bound, capacity, budget";

// `owner` is "result" or "reading".
void PutArenas(Sql& sql, std::string_view owner, std::int64_t id,
               const std::vector<history::ArenaSize>& arenas) {
  const std::string insert =
      fmt::format("INSERT INTO {0}_arenas ({0}, {1}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                  owner, kArenaColumns);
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
  return arenas;
}

BlobId InputOf(Sql& sql, ResultId result) {
  const auto input = sql.Query("SELECT input FROM results WHERE id = $1", result).First();
  if (!input) throw NotFound("the run has been removed");
  return *input;
}

void ReadAgain(Sql& sql, ResultId result, const Reader& reader) {
  const std::optional<Reading> reading =
      reader.read(LoadInputFacts(sql, result), Unpack(LoadBlob(sql, InputOf(sql, result))));
  // Another project with the same result may have got here first.
  const std::optional<std::int64_t> id = sql.Change(
      "INSERT INTO readings (result, reader, passed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING "
      "RETURNING id",
      result, reader.version, reading ? std::optional(reading->passed) : std::nullopt);
  if (id && reading) PutArenas(sql, "reading", *id, reading->arenas);
}

}  // namespace

ResultId PutResult(Sql& sql, BlobId input, const NewResult& result) {
  const BlobId report = PutBlob(sql, result.report);
  const auto known =
      sql.Query(PerEngine("SELECT id FROM results INDEXED BY results_by_input WHERE input = $1 AND "
                          "options = $2 AND report = $3 AND plan_hash = $4 ORDER BY id",
                          "SELECT id FROM results WHERE input = $1 AND options = $2 AND report = "
                          "$3 AND plan_hash = $4 ORDER BY id"),
                input, result.options, report, result.plan_hash)
          .First();
  if (known) return *known;
  const ResultId id = sql.Insert(
      "INSERT INTO results (input, options, report, format, unwrapped_size, passed, errors, "
      "warnings, plan_hash, rules) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
      input, result.options, report, result.format, result.unwrapped_size, result.passed,
      result.errors, result.warnings, result.plan_hash,
      fmt::to_string(fmt::join(result.rules, " ")));
  PutArenas(sql, "result", id, result.arenas);
  return id;
}

void DropResultIfUnused(Sql& sql, ProjectId project, ResultId result) {
  sql.Lock(Guard::kDropFiles, 0);
  for (const BlobId document :
       sql.ChangeAll("DELETE FROM jobs WHERE result = $1 AND project = $2 AND NOT EXISTS (SELECT 1 "
                     "FROM runs WHERE result = $1 AND +project = $2) RETURNING document",
                     result, project)) {
    DropBlobIfUnused(sql, document);
  }
  if (sql.Query("SELECT 1 FROM runs WHERE result = $1 LIMIT 1", result).Next()) return;
  const std::vector<BlobId> blobs =
      sql.Query(
             "SELECT input FROM results WHERE id = $1 UNION ALL SELECT report FROM results WHERE "
             "id = $1 UNION ALL SELECT blob FROM page_data WHERE result = $1",
             result)
          .All();
  sql.Run("DELETE FROM results WHERE id = $1", result);
  for (const BlobId blob : blobs) DropBlobIfUnused(sql, blob);
}

InputFacts LoadInputFacts(Sql& sql, ResultId result) {
  InputFacts facts;
  if (!sql.Query("SELECT sha256, size, unwrapped_size, format, options FROM results JOIN blobs ON "
                 "blobs.id = input WHERE results.id = $1",
                 result)
           .Next(facts.sha256, facts.size, facts.unwrapped_size, facts.format, facts.options)) {
    throw NotFound("the run has been removed");
  }
  return facts;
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
  const auto find = [&] {
    return sql
        .Query("SELECT id, passed FROM readings WHERE result = $1 AND reader = $2", result, version)
        .Next(id, passed);
  };
  if (!find() && reader != nullptr && reader->read && reader->version == version) {
    ReadAgain(sql, result, *reader);
    find();
  }
  if (!passed) return std::nullopt;
  const std::string select =
      fmt::format("SELECT {} FROM reading_arenas WHERE reading = $1 ORDER BY arena", kArenaColumns);
  return Reading{*passed, ReadArenas(sql.Query(select, id))};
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
