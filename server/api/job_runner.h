// Works through the stored queue of jobs, one at a time, on one thread of low priority. Several
// services may share the queue. A job is held by a lease, which a second thread renews. On a clean
// stop it is queued again; after a crash its lease runs out, and any service takes it over.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "server/api/log.h"
#include "server/store/store.h"

namespace memreuse::api {

class JobRunner {
 public:
  JobRunner(store::Store& store, Log& log, std::chrono::milliseconds lease)
      : store_(store), log_(log), lease_(lease), worker_([this] { Work(); }), renewer_([this] {
          RenewLeases();
        }) {}
  ~JobRunner();

  void Wake();  // After a job has been queued. Those of other services are found within a second.

 private:
  void Work();
  void Hold(const std::optional<store::Job>& job);
  void RenewLeases();
  void Perform(store::Job job);

  store::Store& store_;
  Log& log_;
  std::chrono::milliseconds lease_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool woken_ = false;
  std::optional<store::Job> held_;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> cancelled_ = false;  // The service is closing, or the job is no longer ours.
  std::thread worker_;
  std::thread renewer_;
};

}  // namespace memreuse::api
