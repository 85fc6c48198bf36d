// The page's data for a large run, kept in the database.
#include <sstream>

#include "server/store/store.h"
#include "tests/server/served.h"

namespace memreuse::page_cache_test {
namespace {

constexpr const char* kCount = "SELECT count(*) FROM page_data";

std::string LargeFile() { return SmallPlan(128) + std::string(5 << 20, ' '); }

TEST(PageCache, ALargeRunsPageIsServedFromTheDatabaseAndGoesWithTheRun) {
  const RunningService service;
  OtherConnection database(service.db());
  const std::string derived = service.Post("/api/v1/check?format=page", LargeFile()).body;
  const std::string small = RunPath(Stored(service, "?commit=a", SmallPlan(4096)));
  const std::string large = RunPath(Stored(service, "?commit=b", LargeFile()));
  ASSERT_TRUE(Eventually([&] { return database.Run(kCount) == "1"; }));

  // Without its input, the run could not be checked again.
  database.Run("DELETE FROM blob_parts WHERE blob = (SELECT input FROM results WHERE id = 2)");
  EXPECT_EQ(service.Get(large + "/reports/page").body, derived);

  EXPECT_EQ(service.Send("DELETE", small).status, 204);
  EXPECT_EQ(service.Send("DELETE", large).status, 204);
  EXPECT_EQ(database.Run("SELECT count(*) FROM blobs"), "0");
  database.ExpectWhole();
}

TEST(PageCache, WhatAnotherBuildWroteIsReplacedAndNeverServed) {
  const RunningService service;
  OtherConnection database(service.db());
  const std::string page = RunPath(Stored(service, "", LargeFile())) + "/reports/page";
  ASSERT_TRUE(Eventually([&] { return database.Run(kCount) == "1"; }));
  const std::string own = service.Get(page).body;

  database.Run("UPDATE page_data SET build = 'other', blob = (SELECT report FROM results)");
  EXPECT_EQ(service.Get(page).body, own);
  EXPECT_TRUE(Eventually([&] {
    return database.Run("SELECT count(*) FROM page_data WHERE build <> 'other'") == "1";
  }));
  EXPECT_EQ(service.Get(page).body, own);
}

TEST(PageCache, ARepeatedUploadWithOtherOptionsDoesNotChangeTheRunsPage) {
  const RunningService service;
  OtherConnection database(service.db());
  Stored(service, "?commit=a", LargeFile());
  ASSERT_TRUE(Eventually([&] { return database.Run(kCount) == "1"; }));
  database.Run("DELETE FROM page_data");
  EXPECT_EQ(service.Post(kRuns + "?commit=a&max_findings=1", LargeFile()).status, 200);
  // Large checks take turns, so after this one the upload has done all that it will.
  EXPECT_EQ(service.Post("/api/v1/check", LargeFile()).status, 200);
  EXPECT_EQ(database.Run(kCount), "0");
}

TEST(PageCache, TheOldestGoWhenItIsFull) {
  const RunningService service;
  for (const int size : {128, 256, 512}) Stored(service, "", SmallPlan(size));
  store::Store store({.path = service.db()});
  const std::uint64_t room = 2 * store::Pack("1").PackedSize();
  for (const int result : {2, 1, 3}) {
    store.PutPageData(result, "build", store::Pack(std::to_string(result)), room);
  }
  OtherConnection database(service.db());
  EXPECT_EQ(database.Run("SELECT result FROM page_data ORDER BY result"), "13");
  EXPECT_EQ(database.Run("SELECT count(*) FROM blobs WHERE size = 1"), "2");
  std::ostringstream out;
  store.CopyPageData(1, "build", out);
  EXPECT_EQ(out.str(), "1");
}

}  // namespace
}  // namespace memreuse::page_cache_test
