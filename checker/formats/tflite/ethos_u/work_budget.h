// How the decoder gives up: on what it does not understand, and on too much work.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace memreuse::tflite::ethos_u {

// Leaves one operator unverified. The text completes "... was not checked, because".
class NotUnderstood : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A few commands can describe billions of byte runs, and any number of operators can name the same
// commands, so one budget serves a whole model. A unit is one word or run that is visited.
class WorkBudget {
 public:
  // What a kernel or a tensor of the document costs.
  static constexpr std::uint64_t kRecord = 64;

  explicit WorkBudget(std::size_t file_bytes)
      : left_(std::min<std::uint64_t>((1 << 21) + 16 * std::uint64_t{file_bytes}, 1 << 25)) {}

  void Spend(std::uint64_t units) {
    if (units > left_) GiveUp();
    left_ -= units;
  }

  // Limits memory: `runs` are about to be held at once.
  static void Hold(std::uint64_t runs) {
    if (runs > 1 << 21) GiveUp();
  }

 private:
  [[noreturn]] static void GiveUp() {
    throw NotUnderstood("it touches too many separate runs of bytes to follow");
  }

  std::uint64_t left_;
};

}  // namespace memreuse::tflite::ethos_u
