// One request as a route sees it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "checker/support/json_writer.h"
#include "server/api/context.h"
#include "server/api/query.h"

namespace memreuse::api {

struct Call {
  Context& context;
  std::shared_ptr<http::Exchange> exchange;
  Query query;
  std::string_view route;  // Its pattern.
  // What the pattern's placeholders stand for.
  std::string project;
  store::RunId run = 0;
  std::string name;
  store::Credentials credentials;
  std::string body;
  bool changes_store = false;  // Such a request is carried out even if its client leaves.
  bool on_trial = false;       // It may yet be begun again in another pool; see admission.h.

  const http::Request& request() const { return exchange->request(); }
  store::Store& store() const { return context.store; }
  // Set once the work should stop. Null if it never should.
  const std::atomic<bool>* Cancel() const {
    return changes_store ? nullptr : &exchange->abandoned();
  }
  // The service's address as this client knows it, without a closing slash.
  std::string BaseUrl() const;

  void Send(http::Response response) const;
  void SendJson(int status, const std::function<void(JsonWriter&)>& write,
                http::Fields headers = {}) const;
  // A file for download, written as it is sent. A browser runs nothing that is in it. On trial it
  // is written first, and this throws TooCostly if it is long.
  void SendFile(std::string_view media_type, std::string_view file_name,
                const std::function<void(std::ostream&)>& write) const;
  // The status and the message that fit what was thrown.
  void SendError(const std::exception_ptr& error) const;
};

using CallPtr = std::shared_ptr<Call>;
using Action = std::function<void(const CallPtr&)>;

// Runs `action` here, and answers for whatever it throws.
void Attempt(const CallPtr& call, const Action& action);
// The same on one of the pool's threads; 503 if its queue is full. It is dropped if its client
// leaves before its turn.
void Continue(ThreadPool& pool, const CallPtr& call, Action action);

}  // namespace memreuse::api
