// Which series each plan of one commit belongs to. A plan goes on with the earlier series that it
// is most like, and gets a new name only if none is left for it. Position never counts, since XLA
// renumbers its modules. docs/summary.md gives the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/client/signature.h"

namespace memreuse::client {

struct NamedInput {
  std::string prefix;  // Empty, or it ends in a slash.
  std::string series;  // Unless empty, the user's own name for it.
  std::string graph_name;
  std::string short_place;  // What it is called if its graph's name is not enough.
  bool is_module = false;   // Of a dump, so that it can share its place with others.
  Signature signature;
};

struct EarlierSeries {
  std::string name;
  Signature signature;  // With no place, if its run has none stored.
  std::int64_t run = 0;
  bool absent = false;  // From the nearest commit, so that a namesake which is there comes first.
};

struct PairingOptions {
  // Called for a series with no place, if there is a choice to be made. It may fill in the hashes.
  std::function<void(EarlierSeries&)> describe;
  // Pairs what is left by place alone, although the graph's name changed. On a service, another
  // job's plans may have had the same paths.
  bool by_place = false;
};

// For each input, the index of the series that it continues. A series can continue only in a plan
// that its name fits: by the graph's name, or by the end of its place. Among those, the pairs are
// taken from the most alike: by place, then shapes, operators and size.
//
// The time is quadratic in the namesakes whose signatures changed.
using Pairing = std::vector<std::optional<std::size_t>>;
Pairing PairSeries(std::span<const NamedInput> inputs, std::span<EarlierSeries> earlier,
                   const PairingOptions& options = {});

// A distinct name for each input. A new one is the graph's name if that is enough, else the place;
// namesakes in one place add "#" and a hash of their shapes.
std::vector<std::string> SeriesNames(std::span<const NamedInput> inputs,
                                     std::span<const EarlierSeries> earlier,
                                     const Pairing& pairing);

// "jit_f" for "dumps/a/jit_f#3fa9c1". Only a series and an input that share one can be paired.
std::string LastWordOf(const std::string& name);

}  // namespace memreuse::client
