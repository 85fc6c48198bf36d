// The phrases that the text, Markdown and JSON forms of a difference share. Users' names in them go
// through `name`, which makes them safe for the form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "checker/diff/diff.h"

namespace memreuse::diff {

using NameStyle = std::string (*)(std::string_view);

// "added", "longer-lived", "entered-arena" and so on.
std::string_view ChangeName(Change change);

// "+1,280", "-64" or "0".
std::string Signed(std::int64_t number);

// "+1,280 bytes (+12.5%)"; without the percentage if there was nothing before.
std::string SizeChange(std::int64_t delta_bytes, Bytes old_size);

// Signed(), or "unknown".
std::string WasteChange(const ArenaDiff& arena);

// "nothing", "graph", "plan" or "both".
std::string_view WhatChanged(const PlanDiff& diff);

// One or two sentences: what changed, and the verdict if that did.
std::string Headline(const PlanDiff& diff);

// The cause that best explains the arena's change: the first, or the first with a location that
// accounts for about as much. Null if there is none.
const Cause* LeadingCause(const ArenaDiff& arena);

// "temp grew by 4 MiB: model.py:41, in encoder/attn", with no full stop. Where the causes have no
// location, it names the first one's tensor.
std::string ArenaSentence(const ArenaDiff& arena, NameStyle name);

// "1,024 to 2,048 bytes"
std::string CauseDetail(const Cause& cause, NameStyle name);

// Sentences that count the kernels and tensors which changed, and name the first few kernels.
std::vector<std::string> GraphChanges(const PlanDiff& diff, NameStyle name);

// Those that changed in size or lower bound, the greatest growth first.
std::vector<const ArenaDiff*> ChangedArenas(const PlanDiff& diff);

inline constexpr std::string_view kIncompleteFindings =
    "Not every finding was listed, so more may be new or fixed.";

}  // namespace memreuse::diff
