// Why the store could not do something. Nothing of the operation is kept, unless PostgreSQL went
// away during its commit; then all of it may be.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace memreuse::store {

class StorageError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    kLocked,  // By another process, for longer than we wait.
    kFull,
    kUnavailable,  // Its message may name the database's host and user.
    kFailed,
  };

  StorageError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

class NotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace memreuse::store
