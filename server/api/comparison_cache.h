// The `compare` reports that were last asked for, in this process's memory. Each takes seconds of
// search, and the page asks for it at each visit.
#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "server/store/records.h"

namespace memreuse::api {

class ComparisonCache {
 public:
  std::optional<std::string> Find(store::ResultId result);
  // Returns the one to serve: `report`, unless another request has put its own meanwhile.
  std::string Put(store::ResultId result, std::string report);

 private:
  using Entry = std::pair<store::ResultId, std::string>;

  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recently used first.
  std::size_t bytes_ = 0;
};

}  // namespace memreuse::api
