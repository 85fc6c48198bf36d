#include "server/api/shared_answers.h"

#include <atomic>
#include <cstdint>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

namespace memreuse::api {

class SharedAnswers::Group : public http::Exchange {
 public:
  explicit Group(const std::shared_ptr<http::Exchange>& first)
      : request_(first->request()), members_{first} {}

  // False if it is too late: the answer has been sent, or its work told to stop.
  bool Add(const std::shared_ptr<http::Exchange>& member) {
    const std::lock_guard guard(mutex_);
    if (!ended_) members_.push_back(member);
    return !ended_;
  }

  void DropThoseWhoLeft() {
    const std::lock_guard guard(mutex_);
    std::erase_if(members_, [](const auto& member) { return member->abandoned().load(); });
    if (members_.empty()) ended_ = true;
  }

  const http::Request& request() const override { return request_; }
  const std::atomic<bool>& abandoned() const override { return ended_; }

  void Send(http::Response response) override {
    std::unique_lock lock(mutex_);
    ended_ = true;
    const auto members = std::exchange(members_, {});
    lock.unlock();
    for (const auto& member : members) member->Send(response);
  }

  // Collected first, so that no slow member holds up the others.
  void Stream(http::Response head, const std::function<void(std::ostream&)>& write) override {
    std::ostringstream out;
    out.exceptions(std::ios::badbit);
    write(out);
    head.body = std::move(out).str();
    Send(std::move(head));
  }

  void Label(std::string_view, std::string) override { NotForAGroup(); }
  void WhenAbandoned(std::function<void()>) override { NotForAGroup(); }
  void ReceiveBody(std::uint64_t, std::function<void(std::string)>) override { NotForAGroup(); }

 private:
  static void NotForAGroup() { throw std::logic_error("a shared exchange can only be answered"); }

  http::Request request_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<http::Exchange>> members_;
  std::atomic<bool> ended_ = false;
};

std::shared_ptr<http::Exchange> SharedAnswers::Join(
    const std::string& key, const std::shared_ptr<http::Exchange>& exchange) {
  std::unique_lock lock(mutex_);
  std::erase_if(groups_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Group> group = groups_[key].lock();
  const bool joined = group && group->Add(exchange);
  if (!joined) groups_[key] = group = std::make_shared<Group>(exchange);
  lock.unlock();
  exchange->WhenAbandoned([weak = std::weak_ptr(group)] {
    if (const std::shared_ptr<Group> alive = weak.lock()) alive->DropThoseWhoLeft();
  });
  return joined ? nullptr : group;
}

}  // namespace memreuse::api
