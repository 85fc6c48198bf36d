#include "checker/formats/mindspore/somas_info.h"

#include <algorithm>
#include <set>

#include "checker/model/limits.h"
#include "checker/support/text.h"

namespace memreuse::mindspore {
namespace {

constexpr std::string_view kParametersTitle = "All Parameters:";
constexpr std::string_view kTensorsTitle = "All Tensors:";
constexpr std::string_view kNodesTitle = "All Nodes:";
constexpr std::string_view kGroupsTitle = "All Stream Groups:";
constexpr std::string_view kTotalOpening = "Total Memory Size after reused:";

class InfoParser {
 public:
  explicit InfoParser(std::string_view text) : lines_(text) {}

  SomasInfo Parse() && {
    while (!lines_.done() && !info_.total_size) ReadSection();
    if (!lines_.done()) throw lines_.Scan().Expected("the end of the file");
    for (const std::string_view title : {kTensorsTitle, kNodesTitle, kGroupsTitle}) {
      if (!titles_.contains(title)) throw lines_.Scan().Expected(Quote(title));
    }
    if (info_.second_generation && !info_.total_size) {
      throw lines_.Scan().Expected(Quote(kTotalOpening));
    }
    const auto placed = std::ranges::count_if(
        info_.tensors, [](const SomasTensor& tensor) { return tensor.aligned_size > 0; });
    info_.solved |= info_.total_size > 0 || placed == 0;
    return std::move(info_);
  }

 private:
  bool InSection() const {
    return !lines_.done() && !lines_.text().starts_with("All ") &&
           !lines_.text().starts_with("Total ");
  }

  void ReadSection() {
    Scanner heading = lines_.Next();
    const std::string_view title = heading.rest();
    if (!titles_.insert(title).second) {
      throw heading.Error(Quote(title) + " comes a second time; give one graph's file");
    }
    if (heading.Skip(kTotalOpening)) {
      heading.SkipSpaces();
      info_.total_size = ScanField(heading);
      heading.ExpectEnd();
    } else if (title == kParametersTitle) {
      ReadParameters();
    } else if (title == kTensorsTitle) {
      ReadTensors();
    } else if (title == kNodesTitle) {
      while (InSection()) info_.nodes.push_back(ParseNodeLine(lines_.Next(), info_.nodes.size()));
    } else if (title == kGroupsTitle) {
      while (InSection()) ReadGroup(lines_.Next());
    } else if (title == "All Ref Node Info:") {
      ReadLists("refnode input-output:", "", info_.unions);
    } else if (title == "All Union Tensors Info:") {
      ReadLists("union tensors: [", "]", info_.unions);
    } else if (title == "All Original Contiguous Tensors Info:") {
      ReadLists("contiguous tensors: [", "]", info_.contiguous);
    } else if (title == "All Processed Contiguous Tensors Info:" || title == "All Merged Blocks:") {
      while (InSection()) lines_.Advance();
    } else {
      throw heading.Error("the section " + Quote(title) + " is not understood");
    }
  }

  // Whether the table has a column of run-time addresses, which only the first generation does.
  bool ReadColumnNames() {
    Scanner names = lines_.Next();
    names.Expect("index:");
    return names.rest().find("addr:") != std::string_view::npos;
  }

  void ReadParameters() {
    const bool has_address = ReadColumnNames();
    info_.parameters.emplace();
    while (InSection()) {
      Scanner line = lines_.Next();
      SomasTensor row{.place = line, .label = ScanLabel(line), .size = ScanField(line, "#", "S")};
      if (has_address) ScanWord(line);
      row.source = line.TakeUntil("\t");
      info_.parameters->push_back(row);
    }
  }

  void ReadTensors() {
    info_.second_generation = !ReadColumnNames();
    while (InSection()) {
      Scanner line = lines_.Next();
      SomasTensor row{.place = line,
                      .label = ScanLabel(line),
                      .aligned_size = ScanField(line, "#", "S"),
                      .size = ScanField(line, "#", "S"),
                      .offset = ScanField(line, "&")};
      const bool has_address = !info_.second_generation && IsAddress(ScanWord(line));
      info_.solved |= has_address || row.offset > 0;
      row.type = ScanWord(line);
      const std::string_view word = ScanWord(line);
      const std::optional<Lifelong> lifelong = LifelongNamed(word);
      if (!lifelong) throw line.Error("the lifelong type " + Quote(word) + " is not understood");
      row.lifelong = *lifelong;
      row.life = {static_cast<Step>(ScanField(line)), static_cast<Step>(ScanField(line)) + 1};
      row.source = line.rest();
      (row.label.series == Series::kControl ? info_.controls : info_.tensors).push_back(row);
    }
  }

  static bool IsAddress(std::string_view word) {
    return word.starts_with("&0x") && word.find_first_not_of('0', 3) != word.npos;
  }

  void ReadGroup(Scanner line) {
    std::vector<StreamId>& group = info_.stream_groups.emplace_back();
    while (!line.done()) group.push_back(ScanField(line, "stm"));
  }

  void ReadLists(std::string_view before, std::string_view after, std::vector<LabelList>& lists) {
    while (InSection()) {
      Scanner line = lines_.Next();
      line.Expect(before);
      line.SkipSpaces();
      lists.push_back({line, ScanLabels(line)});
      line.Expect(after);
      line.ExpectEnd();
    }
  }

  Lines lines_;
  std::set<std::string_view> titles_;
  SomasInfo info_;
};

}  // namespace

bool IsSomasInfo(std::string_view text) {
  const std::string_view opening = Lines(text).text();
  return opening == kParametersTitle || opening == kTensorsTitle;
}

SomasInfo ParseSomasInfo(std::string_view text) { return InfoParser(text).Parse(); }

std::optional<Lifelong> LifelongNamed(std::string_view word) {
  if (word == "0" || word == "LifeLongNone") return Lifelong{};
  if (word == "1" || word == "LifeLongGraphAll") return Lifelong{true, true};
  if (word == "2" || word == "LifeLongGraphStart") return Lifelong{.from_start = true};
  if (word == "3" || word == "LifeLongGraphEnd") return Lifelong{.to_end = true};
  return std::nullopt;
}

}  // namespace memreuse::mindspore
