// Lets requests that ask for the same thing at the same time share the work of one answer.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/http/message.h"

namespace memreuse::api {

class SharedAnswers {
 public:
  // Makes `exchange` wait for the answer named `key`, which must determine all of it, headers
  // included. Returns null if that is under way. Otherwise the caller must answer the exchange that
  // is returned: it passes the answer on, whole, to all who wait by then, and is abandoned once the
  // last of them has left.
  std::shared_ptr<http::Exchange> Join(const std::string& key,
                                       const std::shared_ptr<http::Exchange>& exchange);

 private:
  class Group;

  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Group>> groups_;
};

}  // namespace memreuse::api
