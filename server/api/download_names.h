// What downloads are called: after the model, so that those of several runs can lie in one folder.
#pragma once

#include <string>
#include <string_view>

#include "server/store/records.h"

namespace memreuse::api {

// "kws" for "build/kws.tflite.gz". Empty if there is no such path.
std::string ModelName(std::string_view source);
// Its series, or else what its upload calls the file.
std::string ModelName(const store::RunSummary& run);

// "kws-report.txt", or `what` alone if the model has no name.
std::string DownloadName(std::string_view model, std::string_view what);

// The uploaded file's own name, if that is known. `start` is the first few of its bytes.
std::string InputFileName(const store::RunSummary& run, std::string_view format,
                          std::string_view start);

// The value of the header, by RFC 6266: any name is safe in it, and on any disk.
std::string ContentDisposition(std::string_view file_name);

}  // namespace memreuse::api
