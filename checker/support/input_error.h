// The refusal of input that cannot be understood: exit status 2, or HTTP 400. A faulty plan is not
// one of these; it yields findings.
#pragma once

#include <stdexcept>
#include <string>

namespace memreuse {

class InputError : public std::runtime_error {
 public:
  // `place` is such as "line 3, column 7" or "/graph/tensors/2"; empty for the input as a whole.
  // Users' text in either part goes through Quote().
  InputError(const std::string& place, const std::string& cause)
      : std::runtime_error(place.empty() ? cause : place + ": " + cause),
        place_(place),
        cause_(cause) {}

  const std::string& place() const { return place_; }
  const std::string& cause() const { return cause_; }

 private:
  std::string place_;
  std::string cause_;
};

// Input that is refused for its size alone, which the service answers with 413.
class TooLargeError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace memreuse
