// A request's query parameters, read by type. An empty value counts as absent, since that is what
// an unset CI variable gives. Whatever cannot be read throws a Refusal that names the parameter.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/history/timestamp.h"
#include "server/http/message.h"

namespace memreuse::api {

// Thrown to end a request with an error.
struct Refusal {
  Refusal(int status, std::string_view code, std::string_view detail)
      : response(http::Problem(status, code, detail)) {}
  http::Response response;
};

// A whole number from 0 to 2^63 - 1, and nothing else.
std::optional<std::int64_t> ParseId(std::string_view text);

class Query {
 public:
  explicit Query(std::string_view query);

  // A misspelt `strict` must not turn a failure into a pass. `known` is space-separated.
  void RefuseUnknown(std::string_view known) const;

  std::vector<std::string> All(std::string_view key) const;
  std::optional<std::string> Text(std::string_view key) const;
  std::optional<std::string> Name(std::string_view key) const;
  // Comma-separated, without blanks and repeats.
  std::vector<std::string> Names(std::string_view key) const;
  bool Flag(std::string_view key) const;
  std::optional<std::uint64_t> Count(std::string_view key) const;
  std::optional<double> Seconds(std::string_view key) const;
  // `end_of_day` says which moment a date alone stands for.
  std::optional<history::Timestamp> Time(std::string_view key, bool end_of_day = false) const;
  // The value's place among `choices`.
  std::optional<std::size_t> Choice(std::string_view key,
                                    std::initializer_list<std::string_view> choices) const;

  [[noreturn]] static void Refuse(std::string_view key, std::string_view cause);

 private:
  http::Fields fields_;
};

}  // namespace memreuse::api
