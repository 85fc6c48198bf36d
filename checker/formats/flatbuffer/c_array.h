// A flatbuffer as firmware keeps it: the bytes of the file, or a C array of them in source code.
// `identifier` is how the file's bytes from the fifth on begin, such as "TFL3".
#pragma once

#include <string>
#include <string_view>

namespace memreuse {

// Whether `input` starts as a flatbuffer does, with a small offset, which no text does.
bool IsBinaryFlatbuffer(std::string_view input);

// Whether `input` is such a file, or has such an array within its first 256 KiB.
bool HoldsFlatbuffer(std::string_view input, std::string_view identifier);

// The file's bytes: `input` itself, or its array decoded into `storage`. Throws InputError if there
// is no such array, more than one, or one that is cut off or holds anything but bytes.
std::string_view FlatbufferIn(std::string_view input, std::string_view identifier,
                              std::string& storage);

// What stands between an array's braces.
std::string CByteList(std::string_view bytes);

// `source`, which FlatbufferIn() reads, with `bytes` in its array. The old length is replaced too,
// where it stands as the array's bound or as the value of something named for a length or size.
std::string WithArrayReplaced(std::string_view source, std::string_view identifier,
                              std::string_view bytes);

}  // namespace memreuse
