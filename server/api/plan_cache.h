// Stored runs as checked plans again. The last two large ones and a few small ones are kept for a
// minute, since a page asks for several reports of one run in a row and a large one takes seconds
// to derive.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "checker/operations/check.h"
#include "server/api/run_options.h"
#include "server/store/store.h"

namespace memreuse::api {

struct StoredDocument {
  LoadedInput input;
  CheckOptions options;
};

// Read as it was at its upload.
StoredDocument LoadStoredDocument(const store::InputFacts& facts, std::string bytes);
StoredDocument LoadStoredDocument(store::Store& store, store::ResultId result);

class PlanCache {
 public:
  explicit PlanCache(store::Store& store) : store_(store), sweeper_([this] { Sweep(); }) {}
  ~PlanCache();

  std::shared_ptr<const CheckedPlan> Get(store::ResultId result);

 private:
  struct Entry {
    store::ResultId result = 0;
    std::shared_ptr<const CheckedPlan> plan;
    std::chrono::steady_clock::time_point expiry;
    bool large = false;  // By its input, or by a table of its analysis.
  };

  std::shared_ptr<const CheckedPlan> Find(store::ResultId result);
  std::list<Entry>::iterator NextToDrop();
  void Sweep();

  store::Store& store_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Entry> entries_;  // The least recently used first.
  bool closing_ = false;
  std::thread sweeper_;
};

}  // namespace memreuse::api
