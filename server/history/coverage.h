// Which acceptances hold for which regressions. At the commit and branch where it was given, an
// acceptance holds up to its size, whatever the baseline turns out to be. Elsewhere it holds for
// the same growth: the same baseline size and a size no larger, unless that growth has been undone
// in between. With the sizes a 100, b 200, c 100, d 200 in a line, accepting b also covers a squash
// of b onto a, but not d; and accepting d does not cover b.
#pragma once

#include <set>

#include "server/history/repository.h"

namespace memreuse::history {

// Works out the coverage of the series' regressions from these baseline sizes.
void UpdateCoverage(RunRepository& repository, SeriesId series,
                    const std::set<Bytes>& baseline_sizes);
// The same for all that any acceptance of the series may bear on.
void UpdateCoverage(RunRepository& repository, SeriesId series);

// Before the run is removed. Without its regressions nothing would show that the growth had come
// and gone, so the acceptances that cover them hold for no commit after those now stored.
void ExpireAcceptancesOf(RunRepository& repository, const Run& run);

}  // namespace memreuse::history
