// The file that a request's body holds, and the options for checking it.
#pragma once

#include <functional>
#include <string>

#include "server/api/call.h"
#include "server/api/run_options.h"
#include "server/store/blob.h"

namespace memreuse::api {

struct OpenedFile {
  store::Blob packed;  // As the user had it; only if it is to be stored.
  std::string plain;   // Unwrapped.
};

using FileAction = std::function<void(const CallPtr&, OpenedFile)>;

// RunByCost(), with the file. One that is large once decompressed goes to `large_pool`.
void WithFile(const CallPtr& call, ThreadPool& large_pool, const FileAction& action);

RunOptions OptionsOf(const Call& call);

}  // namespace memreuse::api
