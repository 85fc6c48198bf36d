#include "server/http/spool.h"

#include <unistd.h>

#include <cassert>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "checker/support/compression.h"
#include "checker/support/work_scope.h"

namespace memreuse::http {
namespace {

constexpr std::size_t kChunksInMemory = 4;
// Space comes back a file at a time.
constexpr std::uint64_t kSpoolFileBytes = 16 << 20;
// The database may be on the same disk.
constexpr std::uint64_t kDiskLeftFree = std::uint64_t{1} << 30;

// A file that has no name, or -1 if the temporary folder is full or cannot be written.
int OpenTemporaryFile() {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error || std::filesystem::space(folder, error).available < kDiskLeftFree) return -1;
  std::string name = folder / "memreuse-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

}  // namespace

class Spool::File {
 public:
  File(int descriptor, SpoolSpace& space) : descriptor_(descriptor), space_(space) {}
  ~File() {
    close(descriptor_);
    space_.used_bytes -= size_;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  std::uint64_t size() const { return size_; }

  bool Append(const std::string& bytes) {
    const auto offset = static_cast<off_t>(size_);
    if (pwrite(descriptor_, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) return false;
    size_ += bytes.size();
    space_.used_bytes += bytes.size();
    return true;
  }

  bool Read(std::uint64_t offset, std::string& into) const {
    return pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset)) ==
           std::ssize(into);
  }

 private:
  int descriptor_;
  SpoolSpace& space_;
  std::atomic<std::uint64_t> size_ = 0;
};

bool Spool::HasRoomFor(std::size_t bytes) {
  const std::lock_guard guard(mutex_);
  return bytes_on_disk_ + space_.used_bytes + bytes <= space_.max_bytes;
}

std::optional<Spool::Chunk> Spool::Spill(const std::string& bytes) {
  if (!HasRoomFor(bytes.size())) return std::nullopt;
  std::shared_ptr<File> file = last_file_.lock();
  if (!file || file->size() >= kSpoolFileBytes) {
    const int descriptor = OpenTemporaryFile();
    if (descriptor < 0) return std::nullopt;
    file = std::make_shared<File>(descriptor, space_);
    last_file_ = file;
  }
  const std::string packed = CompressZstdFrame(bytes, /*level=*/1);
  const std::uint64_t offset = file->size();
  if (!file->Append(packed)) return std::nullopt;
  return Chunk{.file = std::move(file), .offset = offset, .packed_size = packed.size()};
}

void Spool::Put(std::string chunk) {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    if (chunks_in_memory_ < kChunksInMemory) {
      chunks_.push_back({.bytes = std::move(chunk)});
      ++chunks_in_memory_;
      return;
    }
    const std::size_t waiting = chunks_.size();
    lock.unlock();
    std::optional<Chunk> spilled = Spill(chunk);
    lock.lock();
    if (spilled && !closed_) {
      bytes_on_disk_ += spilled->packed_size;
      chunks_.push_back(std::move(*spilled));
      return;
    }
    taken_.wait(lock, [&] { return closed_ || chunks_.size() < waiting; });
  }
  throw Cancelled();
}

std::optional<std::string> Spool::Take() {
  std::unique_lock lock(mutex_);
  assert(!chunks_.empty());
  Chunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  if (!chunk.file) --chunks_in_memory_;
  bytes_on_disk_ -= chunk.packed_size;
  lock.unlock();
  taken_.notify_one();
  if (!chunk.file) return std::move(chunk.bytes);
  std::string packed(chunk.packed_size, '\0');
  std::string bytes;
  if (!chunk.file->Read(chunk.offset, packed) ||
      !DecompressZstdFrame(packed, kSpoolFileBytes, bytes)) {
    return std::nullopt;
  }
  return bytes;
}

void Spool::WhenClosed(std::function<void()> then) {
  std::unique_lock lock(mutex_);
  assert(!when_closed_);
  when_closed_ = std::move(then);
  lock.unlock();
  if (closed_) Close();
}

void Spool::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  taken_.notify_one();
  const std::function<void()> then = std::exchange(when_closed_, nullptr);
  lock.unlock();
  if (then) then();
}

bool Spool::DropSome() {
  assert(closed_);
  std::shared_ptr<File> file;
  const std::lock_guard guard(mutex_);
  for (; !chunks_.empty(); chunks_.pop_front()) {
    if (!file) file = chunks_.front().file;
    if (chunks_.front().file && chunks_.front().file != file) return true;
  }
  return false;
}

}  // namespace memreuse::http
