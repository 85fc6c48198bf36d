// Files that users give us and that we do not read: what each is, and what to do next.
//
// The refusals are asked only about bytes that have been refused already. So a weak signature can
// cost a better message, but never a file that a reader understands.
#pragma once

#include <string>
#include <string_view>

namespace memreuse {

// Throws an InputError that names the kind of file that these unwrapped bytes are. `format` is the
// reader that refused them, if one did. Returns if that refusal says more: for text, and for a
// damaged file of that very format.
void ThrowIfUnsupported(std::string_view bytes, std::string_view format = {});

// The same for the bytes of a plan file, which can only be JSON.
void ThrowIfUnsupportedPlan(std::string_view bytes);

// "onnx" or "torch", if the regular file at `path` opens as a model that the Python package's
// adapter of that name may read. Otherwise empty. No reader's format opens in the same way.
std::string_view FrameworkOfFile(const std::string& path);

}  // namespace memreuse
