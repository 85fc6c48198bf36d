// The chunks of one answer that are written and not yet sent. Past the first few they wait in
// temporary files, compressed, so that the thread that writes them need not wait for a slow client.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace memreuse::http {

// The disk that all spools of a server share.
struct SpoolSpace {
  std::uint64_t max_bytes = 0;
  std::atomic<std::uint64_t> used_bytes = 0;
};

class Spool {
 public:
  explicit Spool(SpoolSpace& space) : space_(space) {}

  // For the one thread that writes. It waits for the client only if the disk has no room for this
  // answer, which may take no more of `space` than it leaves free. Throws Cancelled once closed.
  void Put(std::string chunk);
  // For any thread. Close() runs `then`, or this does if that has been called.
  void WhenClosed(std::function<void()> then);

  // The rest is for the I/O thread. Each Take() follows a Put(), and gives nothing if the disk
  // failed.
  std::optional<std::string> Take();
  void Close();
  const std::atomic<bool>& closed() const { return closed_; }
  // Drops the chunks of one file; false if none are left. Freeing gigabytes at once would hold up
  // the other connections.
  bool DropSome();

 private:
  class File;
  struct Chunk {
    std::string bytes;  // Unless it is in a file.
    std::shared_ptr<File> file;
    std::uint64_t offset = 0;
    std::size_t packed_size = 0;
  };

  bool HasRoomFor(std::size_t bytes);
  std::optional<Chunk> Spill(const std::string& bytes);

  SpoolSpace& space_;
  std::atomic<bool> closed_ = false;
  std::weak_ptr<File> last_file_;  // The writer's alone. A file goes with its last chunk.
  std::mutex mutex_;
  std::condition_variable taken_;
  std::function<void()> when_closed_;
  std::deque<Chunk> chunks_;
  std::size_t chunks_in_memory_ = 0;
  std::uint64_t bytes_on_disk_ = 0;
};

}  // namespace memreuse::http
