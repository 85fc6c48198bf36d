#include "server/api/page_cache.h"

#include <sstream>
#include <string>

#include "checker/reports/page/page_report.h"
#include "checker/support/text.h"
#include "server/api/context.h"
#include "web/assets.h"

namespace memreuse::api {
namespace {

constexpr std::uint64_t kMaxCachedPageBytes = std::uint64_t{256} << 20;

// The report's layout changes with the page that reads it, and between versions so may its content.
const std::string& PageBuild() {
  static const std::string build =
      std::string(Version()) + " " + store::Hex(store::Sha256(OfflinePage()));
  return build;
}

}  // namespace

bool IsPageCached(store::Store& store, store::ResultId result) {
  return store.HasPageData(result, PageBuild());
}

void CopyCachedPage(store::Store& store, store::ResultId result, std::ostream& out) {
  store.CopyPageData(result, PageBuild(), out);
}

void CachePage(store::Store& store, store::ResultId result, const CheckedPlan& plan) {
  const bool large = store.GetInputFacts(result).unwrapped_size > ThreadPools::kLargeBytes;
  if (!large || IsPageCached(store, result)) return;
  std::ostringstream data;
  page::WritePageData(plan, {}, data);
  try {
    store.PutPageData(result, PageBuild(), store::Pack(data.view()), kMaxCachedPageBytes);
  } catch (const store::StorageError& error) {
    if (error.kind() != store::StorageError::Kind::kFull) throw;
  }
}

}  // namespace memreuse::api
