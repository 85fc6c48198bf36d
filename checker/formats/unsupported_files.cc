#include "checker/formats/unsupported_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/pte/container.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace unsupported {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kOpeningBytes = 512;

// Empty past the end.
std::string_view From(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

// Zero past the end.
template <typename T>
T NumberAt(std::string_view bytes, std::uint64_t offset) {
  const std::string_view rest = From(bytes, offset);
  return rest.size() < sizeof(T) ? 0 : LoadNumber<T>(rest);
}

bool IsBlank(std::string_view bytes) { return bytes.find_first_not_of(" \t\r\n") == bytes.npos; }

bool IsLfsPointer(std::string_view bytes) {
  return bytes.starts_with("version https://git-lfs.github.com/spec/") ||
         bytes.starts_with("version https://hawser.github.com/spec/");
}

bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");  // The second has no entries.
}

struct ZipEntry {
  std::string_view name;
  std::string_view rest;  // Its extra fields, then its data and the other entries.
};

ZipEntry FirstZipEntry(std::string_view bytes) {
  if (!IsZip(bytes)) return {};
  const auto name_bytes = NumberAt<std::uint16_t>(bytes, 26);
  return {From(bytes, 30).substr(0, name_bytes), From(bytes, 30 + name_bytes)};
}

// PyTorch's writer aligns each entry with an extra field "FB".
bool IsPyTorchZip(std::string_view bytes) {
  const auto [name, rest] = FirstZipEntry(bytes);
  return name.ends_with("/data.pkl") || name.ends_with("/archive_format") ||
         name == "serialized_exported_program.json" ||
         (NumberAt<std::uint16_t>(bytes, 28) > 0 && rest.starts_with("FB"));
}

bool IsKerasZip(std::string_view bytes) {
  const auto [name, rest] = FirstZipEntry(bytes);
  return name == "metadata.json" &&
         rest.substr(0, kOpeningBytes).find("\"keras_version\"") != rest.npos;
}

bool IsNumPy(std::string_view bytes) {
  return bytes.starts_with("\x93NUMPY") || FirstZipEntry(bytes).name.ends_with(".npy");
}

bool IsTar(std::string_view bytes) {
  const std::string_view magic = From(bytes, 257);
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);  // POSIX, GNU.
}

// After the level comes the mark of a block, or of the stream's end.
bool IsBzip2(std::string_view bytes) {
  return bytes.starts_with("BZh") && (From(bytes, 4).starts_with("1AY&SY") ||
                                      From(bytes, 4).starts_with("\x17\x72\x45\x38\x50\x90"));
}

// The length of a JSON header, then the header.
bool IsSafetensors(std::string_view bytes) {
  const auto header_bytes = NumberAt<std::uint64_t>(bytes, 0);
  return header_bytes > 0 && header_bytes <= 100'000'000 && From(bytes, 8).starts_with("{\"");
}

std::optional<std::uint64_t> TakeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// ONNX has no signature. A ModelProto lists its fields in order: ir_version (1), perhaps the
// producer's names and versions (2 to 6), then the graph (7).
bool IsOnnx(std::string_view bytes) {
  if (!bytes.starts_with('\x08')) return false;
  for (int field = 1; field < 7; ++field) {
    const bool has_length = field != 1 && field != 5;
    if (!bytes.starts_with(static_cast<char>(field << 3 | (has_length ? 2 : 0)))) continue;
    bytes.remove_prefix(1);
    const std::optional<std::uint64_t> value = TakeVarint(bytes);
    if (!value) return false;
    if (has_length) bytes = From(bytes, *value);
  }
  return bytes.starts_with(static_cast<char>(7 << 3 | 2));
}

// The first word leads to the root table, and that table's first word to a sound list of fields.
bool IsFlatbuffer(std::string_view bytes) {
  const std::int64_t root = NumberAt<std::uint32_t>(bytes, 0);
  const std::int64_t vtable = root - NumberAt<std::int32_t>(bytes, root);
  if (root == 0 || root % 4 != 0 || vtable < 4 || vtable == root || vtable % 2 != 0) return false;
  const auto vtable_bytes = NumberAt<std::uint16_t>(bytes, vtable);
  const auto table_bytes = NumberAt<std::uint16_t>(bytes, vtable + 2);
  return vtable_bytes > 4 && vtable_bytes % 2 == 0 && vtable_bytes <= From(bytes, vtable).size() &&
         table_bytes > 4 && table_bytes <= From(bytes, root).size();
}

// Bytes 4 to 7 are then padding or the start of a vtable, and no letters.
bool IsFlatbufferWithoutIdentifier(std::string_view bytes) {
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  return IsFlatbuffer(bytes) && !std::ranges::all_of(From(bytes, 4).substr(0, 4), printable);
}

// One in ten random bytes is a control character. Text with a stray one, or in an old encoding, is
// still text, and its reader can point at the place.
bool IsBinary(std::string_view bytes) {
  const std::size_t size = std::min(bytes.size(), kOpeningBytes);
  std::size_t controls = 0;
  std::size_t malformed = 0;
  for (std::size_t at = 0; at < size;) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    const bool control = byte < ' ' && "\t\n\v\f\r\x1b"sv.find(bytes[at]) == bytes.npos;
    if (control && at < 8) return true;
    const std::size_t length = Utf8Length(bytes.substr(at));
    controls += control ? 1 : 0;
    malformed += length == 0 ? 1 : 0;
    at += std::max<std::size_t>(length, 1);
  }
  return controls > 1 + size / 32 || malformed > size * 3 / 4;
}

// Field 1, the module, opens with its name, its entry computation's name and a computation.
bool IsHloProto(std::string_view bytes) {
  if (!bytes.starts_with('\x0a')) return false;
  std::size_t at = 1;
  while (NumberAt<std::uint8_t>(bytes, at) >= 0x80) ++at;
  ++at;
  for (const std::uint8_t tag : {0x0a, 0x12}) {
    if (NumberAt<std::uint8_t>(bytes, at) != tag) return false;
    at += 2 + NumberAt<std::uint8_t>(bytes, at + 1);
  }
  return NumberAt<std::uint8_t>(bytes, at) == 0x1a && IsBinary(bytes);
}

struct FileKind {
  bool (*recognise)(std::string_view bytes);
  std::string_view what;
  std::string_view advice;
  bool may_hold_plan = false;    // The advice suits a plan file too.
  std::string_view format = {};  // The reader that may take it.
};

constexpr std::string_view kUnpack = "Unpack it, and give the model or the plan that is inside.";
constexpr std::string_view kDecompress = "Decompress it first; only gzip and zstd are undone.";
constexpr std::string_view kGiveModel = "Give the .tflite or .pte file of the model instead.";

// The first that matches counts.
constexpr FileKind kFileKinds[] = {
    {IsBlank, "empty", "Check that the step that should have written it has succeeded.", true},
    {IsLfsPointer, "a Git LFS pointer, not the file that it stands for",
     "Run `git lfs pull`, or turn on LFS in the CI job's checkout.", true},
    {[](std::string_view bytes) { return HoldsFlatbuffer(bytes, "TFL3"); }, "a TFLite model",
     "Leave out --input-format, or give --input-format tflite.", false, "tflite"},
    {[](std::string_view bytes) { return !pte::StemIn(bytes).empty(); }, "an ExecuTorch program",
     "Leave out --input-format, or give --input-format pte.", false, "pte"},
    {IsPyTorchZip, "a PyTorch zip archive (.pt or .pt2), which has no memory plan",
     "The Python package reads and plans an uncompressed .pt2 file: run `python -m memreuse check "
     "model.pt2 --planner tight`, or `python -m memreuse submit model.pt2 --planner tight`."},
    {IsKerasZip, "a Keras zip archive (.keras), which has no memory plan",
     "Convert the model with the TFLite converter, and give the .tflite file."},
    {IsNumPy, "NumPy data (.npy, or a .npz zip archive), which has no graph", kGiveModel},
    {IsZip, "a zip archive", kUnpack, true},
    {IsTar, "a tar archive", kUnpack, true},
    {[](std::string_view bytes) { return bytes.starts_with("7z\xbc\xaf\x27\x1c"); }, "a 7z archive",
     kUnpack, true},
    {[](std::string_view bytes) { return bytes.starts_with("\3757zXZ\0"sv); }, "compressed with xz",
     kDecompress, true},
    {IsBzip2, "compressed with bzip2", kDecompress, true},
    {[](std::string_view bytes) { return bytes.starts_with("\x04\x22\x4d\x18"); },
     "compressed with LZ4", kDecompress, true},
    {[](std::string_view bytes) { return HoldsFlatbuffer(bytes, "CIR0"); },
     "a Circle model (CIR0), which is not read",
     "Give the .tflite file that it was converted from."},
    {[](std::string_view bytes) { return HoldsFlatbuffer(bytes, "FT01"); },
     "an ExecuTorch data file (.ptd), which holds only weights",
     "Give the .pte file that was exported with it."},
    {[](std::string_view bytes) { return bytes.starts_with("\x89HDF\r\n\x1a\n"); },
     "an HDF5 file, such as a Keras .h5 model, which has no memory plan",
     "Convert the model with the TFLite converter, and give the .tflite file."},
    {[](std::string_view bytes) { return bytes.starts_with("GGUF") && IsBinary(bytes); },
     "a GGUF file, which has weights but no graph", kGiveModel},
    {[](std::string_view bytes) { return bytes.starts_with("\177ELF"); },
     "an ELF file of compiled code",
     "Give the model that was built into it: the .tflite or .pte file, or its C array."},
    {IsSafetensors, "a safetensors file, which has weights but no graph", kGiveModel},
    {IsHloProto, "an XLA module as a proto (.hlo.pb), which is not read",
     "Add --xla_dump_hlo_as_text to XLA_FLAGS, and give the folder of the dump."},
    {IsOnnx, "an ONNX model, which has no memory plan",
     "The Python package reads and plans an uncompressed .onnx file: run `python -m memreuse check "
     "model.onnx --planner tight`, or `python -m memreuse submit model.onnx --planner tight`."},
    {IsFlatbufferWithoutIdentifier, "a binary file that looks like a flatbuffer with no identifier",
     "If it is a TFLite model, give --input-format tflite.", false, "tflite"},
};

constexpr FileKind kBinary = {
    IsBinary, "a binary file of no known format",
    "Give a .tflite or .pte model, a memreuse document, an XLA or MindSpore text dump, or a "
    "lifetime CSV."};

const FileKind* KindOf(std::string_view bytes) {
  for (const FileKind& kind : kFileKinds) {
    if (kind.recognise(bytes)) return &kind;
  }
  return kBinary.recognise(bytes) ? &kBinary : nullptr;
}

InputError Refusal(const FileKind& kind, std::string_view advice) {
  return {"", fmt::format("the input is {}. {}", kind.what, advice)};
}

}  // namespace
}  // namespace unsupported

void ThrowIfUnsupported(std::string_view bytes, std::string_view format) {
  const unsupported::FileKind* kind = unsupported::KindOf(bytes);
  if (kind == nullptr || (!format.empty() && kind->format == format)) return;
  // A reader of binary files says better than "binary" what is wrong with one.
  if (kind == &unsupported::kBinary && (format == "tflite" || format == "pte")) return;
  throw unsupported::Refusal(*kind, kind->advice);
}

void ThrowIfUnsupportedPlan(std::string_view bytes) {
  const unsupported::FileKind* kind = unsupported::KindOf(bytes);
  if (kind == nullptr) return;
  throw unsupported::Refusal(
      *kind, kind->may_hold_plan
                 ? kind->advice
                 : "A plan file is JSON: a memreuse document, or its \"plan\" alone.");
}

std::string_view FrameworkOfFile(const std::string& path) {
  // To read from a pipe would take the bytes away.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  constexpr std::streamsize kBytesBeforeGraph = 1 << 20;  // An ONNX model's doc string lies there.
  std::string opening(unsupported::kOpeningBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(opening.data(), std::ssize(opening));
  if (unsupported::IsPyTorchZip(opening)) return "torch";
  if (opening.front() != '\x08') return {};
  opening.resize(opening.size() + kBytesBeforeGraph);
  file.read(&opening[unsupported::kOpeningBytes], kBytesBeforeGraph);
  return unsupported::IsOnnx(opening) ? "onnx" : "";
}

}  // namespace memreuse
