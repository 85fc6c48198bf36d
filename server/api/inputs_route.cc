// Which of some files and folders are inputs, for a client that has them. The rules are those by
// which the command reads its arguments.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "checker/formats/folder.h"
#include "checker/formats/xla/dump_files.h"
#include "server/api/routes.h"
#include "server/http/target.h"

namespace memreuse::api {
namespace {

constexpr std::size_t kMaxListedPaths = 200'000;

// The arguments: each path without a slash is a file, and each first part of another a folder.
struct Listing {
  std::map<std::string, std::size_t> lines;  // By path.
  std::vector<std::string> files;
  std::map<std::string, std::vector<std::string>> folders;  // From "name/" to the files below it.
};

Listing ReadListing(std::string_view text) {
  if (std::cmp_greater(std::ranges::count(text, '\n'), kMaxListedPaths)) {
    throw Refusal(413, "too-large",
                  "there are more than 200,000 files; choose the folder that holds the plans");
  }
  Listing listing;
  std::size_t line = 0;
  for (const std::string_view path : http::Split(text, '\n')) {
    if (!listing.lines.emplace(path, line++).second || path.empty()) continue;
    const std::size_t below = path.find('/') + 1;
    if (below == 0) {
      listing.files.emplace_back(path);
      continue;
    }
    std::vector<std::string>& files = listing.folders[std::string(path.substr(0, below))];
    if (!path.ends_with('/')) files.emplace_back(path.substr(below));
  }
  return listing;
}

// A file that is named counts whatever it is, but those of one module count once.
std::vector<FolderInput> InputsOfFiles(const std::vector<std::string>& paths) {
  std::vector<FolderInput> inputs;
  std::set<std::string> taken;
  for (xla::ModuleFiles& module : xla::GroupModules(paths)) {
    if (!module.fault.empty()) continue;
    taken.insert(module.parts.begin(), module.parts.end());
    inputs.push_back({.files = std::move(module.parts)});
  }
  for (const std::string& path : paths) {
    if (!taken.contains(path)) inputs.push_back({.files = {path}});
  }
  return inputs;
}

void WriteInputs(const std::vector<FolderInput>& inputs, const std::string& folder,
                 const Listing& listing, JsonWriter& json) {
  for (const FolderInput& input : inputs) {
    json.BeginObject().Key("files").BeginArray();
    for (const std::string& file : input.files) json.Value(listing.lines.at(folder + file));
    json.EndArray().Field("may_be_other_data", input.may_be_other_data);
    if (!input.fault.empty()) json.Field("fault", input.fault);
    json.EndObject();
  }
}

}  // namespace

void PostInputs(const CallPtr& call) {
  const Listing listing = ReadListing(call->body);
  call->SendJson(200, [&](JsonWriter& json) {
    json.BeginObject().Key("inputs").BeginArray();
    WriteInputs(InputsOfFiles(listing.files), "", listing, json);
    for (const auto& [folder, files] : listing.folders) {
      WriteInputs(InputsOfFolder(files), folder, listing, json);
    }
    json.EndArray().EndObject();
  });
}

}  // namespace memreuse::api
