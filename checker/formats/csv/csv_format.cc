// MiniMalloc's lifetime CSV. A row becomes a tensor with declared steps, and each window in its
// gaps a view that keeps only those bytes alive.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "checker/formats/csv/cells.h"
#include "checker/formats/csv/gaps.h"
#include "checker/formats/csv/header.h"
#include "checker/formats/input.h"
#include "checker/formats/text/scanner.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace csv {
namespace {

class TableReader {
 public:
  TableReader(const RowReader& rows, const ReadOptions& options)
      : rows_(rows),
        header_(ReadHeader(rows.row())),
        inclusive_ends_(header_.inclusive_ends || options.inclusive_ends) {}

  Document Read(std::string_view text) && {
    RefuseBuffersAboveHeader(text);
    while (rows_.Next()) ReadBuffer();
    if (graph().tensors.empty()) throw InputError("", "the file has a header but no buffers");
    AddWindows();
    AddRemarks();
    return std::move(document_);
  }

 private:
  struct WindowKey {
    TensorId buffer;
    Bytes begin;
    Bytes end;
    auto operator<=>(const WindowKey&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  Graph& graph() { return document_.graph; }

  std::string_view Cell(Column column) const {
    const std::optional<std::size_t> position = header_.position[column];
    const std::vector<std::string>& cells = rows_.row().cells;
    return position && *position < cells.size() ? std::string_view(cells[*position]) : "";
  }

  InputError RowError(const std::string& cause) const {
    return {fmt::format("line {}", rows_.row().line), cause};
  }

  InputError CellError(Column column, const std::string& cause) const {
    const std::string& name = header_.names[*header_.position[column]];
    return {fmt::format("line {}, column {}", rows_.row().line, Quote(name)), cause};
  }

  std::int64_t Number(Column column) const {
    try {
      return ParseWholeNumber(Cell(column), rows_.separator());
    } catch (const InputError& error) {
      throw CellError(column, error.cause());
    }
  }

  Bytes AtLeast(std::int64_t least, Column column) const {
    const std::int64_t number = Number(column);
    if (number < least) throw CellError(column, fmt::format("{} is less than {}", number, least));
    return number;
  }

  // A title is skipped, but a buffer that was sorted above the header must not pass for one.
  void RefuseBuffersAboveHeader(std::string_view text) const {
    RowReader above(text, rows_.separator());
    while (above.Next() && above.row().line < rows_.row().line) {
      const std::vector<std::string>& cells = above.row().cells;
      const auto numbers = std::ranges::count_if(cells, [](const std::string& cell) {
        const std::size_t start = cell.find_first_not_of("+- ");
        return start != cell.npos && cell[start] >= '0' && cell[start] <= '9' &&
               cell.find_first_not_of("+-.,_' 0123456789abcdefxABCDEFX") == cell.npos;
      });
      if (numbers < 3) continue;
      throw InputError(fmt::format("line {}", above.row().line),
                       "this row looks like a buffer, but stands above the header");
    }
  }

  // Spreadsheets add and drop empty cells at the end of a row; any other difference shifts columns.
  void CheckShape() const {
    const Row& row = rows_.row();
    if (!row.fault.empty()) throw RowError(std::string(row.fault));
    if (row.cells == header_.names) throw RowError("the header is repeated; give one table a file");
    const std::size_t named = header_.names.size();
    for (std::size_t i = std::min(named, row.cells.size()); i < std::max(named, row.cells.size());
         ++i) {
      if (i < named ? header_.names[i].empty() || header_.position[kGaps] == i
                    : row.cells[i].empty()) {
        continue;
      }
      throw RowError(fmt::format("the row has {}, and the header {}",
                                 FormatCount(row.cells.size(), "cell"), named));
    }
  }

  std::string ReadId() {
    std::string id = TextOfCell(Cell(kId));
    if (id.empty()) throw CellError(kId, "the buffer has no id");
    const auto [earlier, is_new] = line_of_id_.emplace(id, rows_.row().line);
    if (!is_new) {
      throw CellError(kId, fmt::format("{} is also the id on line {}", Quote(id), earlier->second));
    }
    return id;
  }

  StepRange ReadLife() const {
    const StepRange written{Number(kLower), Number(kUpper)};
    if (written.end < written.first) {
      throw CellError(kUpper, fmt::format("the life ends at {}, before it starts at {}",
                                          written.end, written.first));
    }
    if (!inclusive_ends_) return written;
    if (written.end == Step{kMaxNumber}) throw CellError(kUpper, "the life ends beyond 2^53 - 1");
    return {written.first, written.end + 1};
  }

  // The steps at which the whole buffer is held. Its windows are noted for later.
  std::vector<StepRange> CutGaps(TensorId buffer, StepRange life, Bytes size) {
    std::vector<Gap> gaps;
    try {
      gaps = ParseGaps(Cell(kGaps), life, size, inclusive_ends_);
    } catch (const InputError& error) {
      throw CellError(kGaps, error.cause());
    }
    std::vector<StepRange> whole;
    for (const Gap& gap : gaps) {
      if (life.first < gap.steps.first) whole.push_back({life.first, gap.steps.first});
      life.first = gap.steps.end;
      if (!gap.held.empty()) windows_[{buffer, gap.held.begin, gap.held.end}].push_back(gap.steps);
    }
    if (life.first < life.end) whole.push_back(life);
    return whole;
  }

  // A spreadsheet's row of sums reads like a buffer.
  void RefuseTotal(const Tensor& tensor) {
    if (graph().tensors.size() > 1 && tensor.size == sum_of_sizes_ &&
        Folded(tensor.id).find("total") != std::string::npos) {
      throw RowError(Quote(tensor.id) + " looks like a row of totals; remove or rename it");
    }
    sum_of_sizes_ = std::min(sum_of_sizes_ + tensor.size, kMaxTotalBytes);
  }

  void ReadBuffer() {
    CheckShape();
    const auto buffer = static_cast<TensorId>(graph().tensors.size());
    if (buffer >= kMaxTensors)
      throw RowError("there are more than " + FormatCount(buffer, "buffer"));
    AnnounceTable(buffer);
    const StepRange life = ReadLife();
    Tensor tensor{.id = ReadId(), .size = AtLeast(0, kSize)};
    RefuseTotal(tensor);
    tensor.live = CutGaps(buffer, life, tensor.size);
    if (life.first == life.end && tensor.size > 0) never_live_.push_back(buffer);
    if (!Cell(kAlignment).empty()) tensor.alignment = AtLeast(1, kAlignment);
    if (!Cell(kHint).empty() && Number(kHint) >= 0) {
      tensor.attrs = fmt::format("{{\"hint\":{}}}", Number(kHint));
    }
    if (!Cell(kOffset).empty()) {
      if (!document_.plan.placements) document_.plan.placements.emplace();
      document_.plan.placements->push_back({.tensor = buffer, .offset = AtLeast(0, kOffset)});
    }
    graph().tensors.push_back(std::move(tensor));
  }

  void AddWindows() {
    for (auto& [key, steps] : windows_) {
      std::string id = fmt::format("{}@{}:{}", graph().tensors[key.buffer].id, key.begin, key.end);
      while (!line_of_id_.emplace(id, 0).second) id += '\'';
      graph().tensors.push_back({.id = std::move(id),
                                 .size = key.end - key.begin,
                                 .alias = Alias{.of = key.buffer, .offset = key.begin},
                                 .live = std::move(steps)});
    }
  }

  void AddRemarks() {
    graph().assumptions.push_back(
        fmt::format("The column {} is read as {}.", Quote(header_.names[*header_.position[kUpper]]),
                    inclusive_ends_ ? "a buffer's last live step"
                                    : "the first step at which a buffer is free"));
    for (const std::string& name : header_.ignored) {
      graph().assumptions.push_back(fmt::format("The column {} is ignored.", Quote(name)));
      if (header_.position[kAlignment] || !LooksLikeAlignment(name)) continue;
      graph().unverified.push_back(
          {.reason = fmt::format(
               "no alignment is checked, though the column {} may be meant as \"alignment\"",
               Quote(name))});
    }
    if (never_live_.empty()) return;
    graph().unverified.push_back(
        {.reason = fmt::format("the lives of {} end where they start, so they clash with nothing; "
                               "if the file's ends are inclusive, pass --inclusive-ends",
                               FormatCount(never_live_.size(), "buffer")),
         .tensors = std::move(never_live_)});
  }

  RowReader rows_;
  Header header_;
  bool inclusive_ends_;
  Document document_;
  std::unordered_map<std::string, std::size_t> line_of_id_;
  std::map<WindowKey, std::vector<StepRange>> windows_;
  std::vector<TensorId> never_live_;
  Bytes sum_of_sizes_ = 0;
};

bool IsLifetimeTable(std::string_view bytes) { return FindHeader(bytes).has_value(); }

Document ReadLifetimeTable(const Source& source, const ReadOptions& options) {
  const std::optional<RowReader> rows = FindHeader(source.bytes());
  if (!rows) throw InputError("", "no header row names the columns id, lower, upper and size");
  return TableReader(*rows, options).Read(source.bytes());
}

}  // namespace
}  // namespace csv

Format CsvFormat() {
  return {.name = "csv",
          .summary = "lifetime CSV",
          .recognise = csv::IsLifetimeTable,
          .read = csv::ReadLifetimeTable};
}

}  // namespace memreuse
