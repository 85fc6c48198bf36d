// Documents for tests, written with single quotes in place of double ones.
#pragma once

#include <algorithm>
#include <string>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"

namespace memreuse {

inline std::string Json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

inline Report Checked(const std::string& text, const CheckOptions& options = {}) {
  return Check(ReadInput(Json(text)), options);
}

// "overlap=2 race=1"; empty for a quiet pass.
inline std::string CountsOf(const Report& report) {
  std::string text;
  for (const RuleCount& entry : report.counts) {
    text += (text.empty() ? "" : " ") + std::string(RuleName(entry.rule)) + "=" +
            std::to_string(entry.count) + (entry.at_least ? "+" : "");
  }
  return text;
}

// The refusal of these very bytes; empty if they can be checked.
inline std::string RefusalOf(const std::string& bytes, const ReadOptions& options = {}) {
  try {
    Check(ReadInput(bytes, options));
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

// `text` with the first `from` replaced.
inline std::string With(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace memreuse
