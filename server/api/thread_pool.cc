#include "server/api/thread_pool.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cassert>
#include <system_error>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace memreuse::api {

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::size_t ThreadPool::unfinished() const {
  const std::lock_guard guard(mutex_);
  return unfinished_;
}

bool ThreadPool::TryPost(std::function<void()> task) {
  {
    const std::lock_guard guard(mutex_);
    if (unfinished_ >= max_threads_ + max_waiting_) return false;
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) {
      try {
        threads_.emplace_back([this] { Work(); });
      } catch (const std::system_error&) {
        if (threads_.empty()) return false;
      }
    }
    tasks_.push_back(std::move(task));
    ++unfinished_;
  }
  wake_.notify_one();
  return true;
}

void ThreadPool::Work() {
  LowerThreadPriority(priority_);
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    assert(unfinished_ > tasks_.size());
    --unfinished_;
  }
}

void LowerThreadPriority(ThreadPriority priority) {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + priority.niceness);
  cpu_set_t cores;
  if (!priority.spares_a_core || sched_getaffinity(getpid(), sizeof cores, &cores) != 0 ||
      CPU_COUNT(&cores) < 2) {
    return;
  }
  // Always the first, so that services on one machine spare the same one.
  int first = 0;
  while (!CPU_ISSET(first, &cores)) ++first;
  CPU_CLR(first, &cores);
  sched_setaffinity(gettid(), sizeof cores, &cores);
}

void ReleaseFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace memreuse::api
