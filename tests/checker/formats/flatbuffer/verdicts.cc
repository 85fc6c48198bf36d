#include "tests/checker/formats/flatbuffer/verdicts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"

namespace memreuse {

Report CheckFile(const std::string& file, const ReadOptions& options) {
  const Document document = ReadInput(file, options);
  Report report = Check(document);
  std::ostringstream converted;
  WriteDocument(document, converted);
  Report again;
  EXPECT_NO_THROW(again = Check(ReadInput(converted.str())));
  EXPECT_EQ(again.ErrorCount(), report.ErrorCount());
  EXPECT_EQ(again.WarningCount(), report.WarningCount());
  return report;
}

std::string VerdictOf(const std::string& file, const ReadOptions& options) {
  Report report;
  try {
    report = CheckFile(file, options);
  } catch (const InputError& error) {
    return std::string("refused: ") + error.what();
  }
  std::string verdict = report.passed ? "pass" : "";
  for (Finding& finding : report.findings) {
    if (!IsError(finding.rule)) continue;
    std::sort(finding.tensors.begin(), finding.tensors.end());
    std::string tensors;
    for (const std::string& id : finding.tensors) tensors += (tensors.empty() ? "" : ", ") + id;
    if (!verdict.empty()) verdict += " ";
    verdict += std::string(RuleName(finding.rule)) + "(" + tensors + ")";
  }
  const std::uint64_t unverified = report.Count(Rule::kUnverified);
  return unverified == 0 ? verdict : verdict + " +" + std::to_string(unverified) + " unverified";
}

}  // namespace memreuse
