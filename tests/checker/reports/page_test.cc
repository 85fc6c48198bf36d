#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "checker/formats/input.h"
#include "checker/operations/report_formats.h"
#include "checker/reports/report_json.h"
#include "checker/rules/check.h"

namespace memreuse::page_test {
namespace {

using Values = std::vector<double>;

std::string Written(std::string_view format, const CheckedPlan& plan, const std::string& source) {
  std::ostringstream out;
  FindReportFormat(format)->write(plan, {.source = source, .page = "<html><!--data--></html>\n"},
                                  out);
  return std::move(out).str();
}

// Reads the `page` report as the browser does.
class PageData {
 public:
  explicit PageData(const std::string& document) : plan_(ReadInput(document)) {
    const std::string bytes = Written("page", plan_, "");
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), sizeof(length));
    EXPECT_EQ(length % 8, 0);
    header_ = nlohmann::json::parse(bytes.substr(8, length));
    data_ = bytes.substr(8 + length);
  }

  const CheckedPlan& plan() const { return plan_; }
  const nlohmann::json& header() const { return header_; }

  Values Column(const std::string& name) const {
    const nlohmann::json& column = header_.at("columns").at(name);
    const std::string packing = column.value("packing", "");
    if (packing == "zeros") return Values(column.at("length").get<std::size_t>());
    if (!packing.empty()) {
      Values values = packing == "i8" ? Read<std::int8_t>(column) : Read<std::int16_t>(column);
      std::partial_sum(values.begin(), values.end(), values.begin());
      return values;
    }
    const std::string type = column.at("type");
    if (type == "u8") return Read<std::uint8_t>(column);
    if (type == "u16") return Read<std::uint16_t>(column);
    if (type == "u32") return Read<std::uint32_t>(column);
    return type == "i32" ? Read<std::int32_t>(column) : Read<double>(column);
  }

  std::vector<std::string> Labels(const std::string& name) const {
    const Values bytes = Column(name + ".names.bytes");
    const Values ends = Column(name + ".names.ends");
    const std::string all(bytes.begin(), bytes.end());
    std::vector<std::string> labels;
    for (const double code : Column(name + ".codes")) {
      const auto at = static_cast<std::size_t>(code);
      const auto begin = static_cast<std::size_t>(at == 0 ? 0 : ends[at - 1]);
      labels.push_back(all.substr(begin, static_cast<std::size_t>(ends[at]) - begin));
    }
    return labels;
  }

 private:
  template <typename T>
  Values Read(const nlohmann::json& column) const {
    const std::size_t offset = column.at("offset");
    EXPECT_EQ(offset % sizeof(T), 0);
    Values values(column.at("length").get<std::size_t>());
    for (std::size_t row = 0; row < values.size(); ++row) {
      T value{};
      std::memcpy(&value, &data_.at(offset + row * sizeof(T)), sizeof(T));
      values[row] = value;
    }
    return values;
  }

  CheckedPlan plan_;
  nlohmann::json header_;
  std::string data_;
};

constexpr const char* kViewDocument = R"({"version": 1,
  "graph": {
    "tensors": [{"id": "a", "size": 100}, {"id": "v", "size": 10, "view": {"of": "a", "offset": 30}},
                {"id": "b", "size": 70000}, {"id": "y", "size": 8, "external": true}],
    "kernels": [{"id": "k0", "outputs": ["a"]}, {"id": "k1", "inputs": ["a"], "outputs": ["b"]},
                {"id": "k2", "inputs": ["v", "b"], "outputs": ["y"]}],
    "outputs": ["y"]},
  "plan": {"arenas": [{"id": "slow"}, {"id": "idle"}, {"id": "fast"}],
           "placements": [{"tensor": "a", "arena": "fast", "offset": 200}, {"tensor": "b", "offset": 0}]}})";

TEST(PageReportTest, BoxesGoByArenaAndAViewKeepsOnlyItsWindow) {
  const PageData data(kViewDocument);
  EXPECT_EQ(data.Column("box.ends"), (Values{1, 1, 3}));
  EXPECT_EQ(data.Column("box.tensor"), (Values{2, 0, 0}));
  EXPECT_EQ(data.Column("box.offset"), (Values{0, 200, 230}));
  EXPECT_EQ(data.Column("box.size"), (Values{70000, 100, 10}));
  EXPECT_EQ(data.Column("box.end"), (Values{3, 2, 3}));
}

TEST(PageReportTest, TablesHoldEveryTensorAndKernel) {
  const PageData data(kViewDocument);
  EXPECT_EQ(data.Column("tensor.arena"), (Values{3, 3, 1, 0}));
  EXPECT_EQ(data.Column("tensor.root"), (Values{0, 1, 0, 0}));
  EXPECT_EQ(data.Column("tensor.bases.ends"), (Values{0, 1, 1, 1}));
  EXPECT_EQ(data.Column("tensor.producer"), (Values{1, 0, 2, 3}));
  EXPECT_EQ(data.Column("tensor.id.bytes"), (Values{'a', 'v', 'b', 'y'}));
  EXPECT_EQ(data.Column("kernel.inputs.ends"), (Values{0, 1, 3}));
  EXPECT_EQ(data.Column("kernel.inputs.values"), (Values{0, 1, 2}));
  EXPECT_EQ(data.header().at("report"), nlohmann::json::parse(ReportJson(data.plan().report())));
}

TEST(PageReportTest, GapsNegativeStepsAndHugeAddressesStayExact) {
  const PageData data(R"({"version": 1,
    "graph": {"tensors": [{"id": "a", "size": 4000000000, "live": [[-5, -2], [1, 3]]}]},
    "plan": {"placements": [{"tensor": "a", "offset": 9000000000000001}]}})");
  EXPECT_EQ(data.Column("box.first"), (Values{-5, 1}));
  EXPECT_EQ(data.Column("box.end"), (Values{-2, 3}));
  EXPECT_EQ(data.Column("box.offset"), (Values{9000000000000001, 9000000000000001}));
  EXPECT_EQ(data.Column("box.size"), (Values{4e9, 4e9}));
  EXPECT_EQ(data.Column("curve.bytes").back(), 0);
}

TEST(PageReportTest, DifferencesAreUsedExactlyAsFarAsTheyFit) {
  const auto packing_of = [](int last) {
    const std::string sizes = R"({"id": "a", "size": 32767, "kind": "input"},
      {"id": "b", "size": 65534, "kind": "input"}, {"id": "c", "kind": "input", "size": )";
    const PageData data(R"({"version": 1, "plan": {"placements": []}, "graph": {"tensors": [)" +
                        sizes + std::to_string(last) + "}]}}");
    EXPECT_EQ(data.Column("tensor.size"), (Values{32767, 65534, static_cast<double>(last)}));
    return data.header().at("columns").at("tensor.size").value("packing", "");
  };
  EXPECT_EQ(packing_of(65534 + 32767), "i16");
  EXPECT_EQ(packing_of(65534 + 32768), "");
}

TEST(PageReportTest, ATensorHasItsOwnProvenanceOrElseItsProducers) {
  const PageData data(R"({"version": 1,
    "graph": {
      "tensors": [{"id": "a", "size": 1}, {"id": "b", "size": 1, "scope": "own"},
                  {"id": "x", "size": 1, "kind": "input"}],
      "kernels": [{"id": "k", "outputs": ["a", "b"], "scope": "net/attn",
                   "location": {"file": "model.py", "line": 41}}]},
    "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 1}]}})");
  using Names = std::vector<std::string>;
  EXPECT_EQ(data.Labels("tensor.location"), (Names{"model.py:41", "model.py:41", ""}));
  EXPECT_EQ(data.Labels("tensor.scope"), (Names{"net/attn", "own", ""}));
  EXPECT_EQ(data.Labels("kernel.location"), Names{"model.py:41"});
}

TEST(HtmlReportTest, NoNameReachesTheMarkup) {
  const CheckedPlan plan(ReadInput(R"({"version": 1,
    "graph": {"name": "</script><b>", "tensors": [{"id": "</script><b>", "size": 1, "live": [[0, 1]]}]},
    "plan": {"placements": []}})"));
  const std::string html = Written("html", plan, "\"><b>");
  EXPECT_EQ(html.find("<b>"), std::string::npos);
  EXPECT_NE(html.find(R"(data-source="Ij48Yj4=" data-verdict="fail")"), std::string::npos);
  EXPECT_TRUE(html.ends_with("</html>\n"));
}

}  // namespace
}  // namespace memreuse::page_test
