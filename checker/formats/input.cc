#include "checker/formats/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "checker/formats/unsupported_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

Format TfliteFormat();
Format PteFormat();
Format SomasFormat();
Format JsonFormat();
Format XlaFormat();
Format TensorIrFormat();
Format CsvFormat();

namespace {

std::string FormatList() {
  std::string list;
  for (const Format& format : Formats()) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", format.name, format.summary);
  }
  return list;
}

// A document that was converted with this target has it counted already.
void RequireTarget(const Document& document, const std::string& target) {
  const std::optional<RuntimeArena>& runtime = document.plan.runtime;
  if (runtime && runtime->target == target &&
      runtime->arena_bytes == document.plan.arenas.front().size) {
    return;
  }
  throw InputError("",
                   fmt::format("the target {} applies only to TFLite models, and this is not one",
                               Quote(target)));
}

Document ReadAs(const Format& format, const Source& source, const ReadOptions& options) {
  try {
    return format.read(source, options);
  } catch (const InputError&) {
    ThrowIfUnsupported(source.bytes(), format.name);
    throw;
  }
}

InputError SystemRefusal(const std::string& path) {
  return {Printable(path), "cannot be read: " + std::generic_category().message(errno)};
}

}  // namespace

std::span<const Format> Formats() {
  // They are tried in this order: the surest signature first.
  static const std::array formats = {
      TfliteFormat(), PteFormat(),      SomasFormat(), JsonFormat(),
      XlaFormat(),    TensorIrFormat(), CsvFormat(),
  };
  return formats;
}

const Format& FormatOf(std::string_view bytes, const ReadOptions& options) {
  if (!options.input_format.empty()) {
    const auto named = std::ranges::find(Formats(), options.input_format, &Format::name);
    if (named != Formats().end()) return *named;
    throw InputError("", fmt::format("there is no input format {}; the formats are {}",
                                     Quote(options.input_format), FormatList()));
  }
  for (const Format& format : Formats()) {
    if (format.recognise(bytes)) return format;
  }
  ThrowIfUnsupported(bytes);
  constexpr std::size_t kShownBytes = 32;
  throw InputError("line 1, column 1",
                   fmt::format("no known format starts with {}; the formats are {}",
                               Quote(bytes.substr(0, std::min(kShownBytes, bytes.find('\n', 1)))),
                               FormatList()));
}

void DeclareInPlaceOps(const std::vector<std::string>& ops, Graph& graph) {
  for (const std::string& op : ops) {
    if (op.empty()) continue;  // An unset variable, which would name every kernel without an op.
    bool found = false;
    for (const Kernel& kernel : graph.kernels) {
      if (kernel.op != op) continue;
      found = true;
      for (const TensorId output : kernel.outputs) {
        std::vector<TensorId>& allowed = graph.tensors[output].may_overwrite;
        for (const TensorId input : kernel.inputs) {
          if (std::ranges::count(allowed, input) == 0) allowed.push_back(input);
        }
      }
    }
    if (!found) continue;
    graph.assumptions.push_back(
        fmt::format("The user declares that {} can run in place.", Quote(op)));
  }
}

Document ReadInput(std::string bytes, const ReadOptions& options) {
  return ReadSource(Source(Unwrap(std::move(bytes), options.max_bytes)), options);
}

Document ReadSource(const Source& source, const ReadOptions& options) {
  const Format& format = FormatOf(source.bytes(), options);
  Document document = ReadAs(format, source, options);
  // A runtime model applies the options itself, to each plan that it is given.
  if (document.runtime_model) return document;
  if (!options.target.empty()) RequireTarget(document, options.target);
  if (!format.applies_in_place_ops) DeclareInPlaceOps(options.in_place_ops, document.graph);
  return document;
}

std::string ReadDescriptor(int descriptor, const std::string& name) {
  const auto too_large = [&] {
    return TooLargeError(
        Printable(name),
        fmt::format("it is larger than the limit of {} for an input", HumanSize(kMaxInputBytes)));
  };
  std::string bytes;
  if (struct stat status = {}; fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    if (static_cast<std::uint64_t>(status.st_size) > kMaxInputBytes) throw too_large();
    bytes.reserve(status.st_size + Source::kPadding);
  }
  std::array<char, 1 << 16> piece;
  while (const ssize_t count = read(descriptor, piece.data(), piece.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw SystemRefusal(name);
    if (bytes.size() + count > kMaxInputBytes) throw too_large();
    bytes.append(piece.data(), count);
  }
  return bytes;
}

std::string ReadFile(const std::string& path) {
  struct OpenFile {
    int descriptor;
    ~OpenFile() {
      if (descriptor >= 0) close(descriptor);
    }
  };
  const OpenFile file = {open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file.descriptor < 0) throw SystemRefusal(path);
  return ReadDescriptor(file.descriptor, path);
}

}  // namespace memreuse
