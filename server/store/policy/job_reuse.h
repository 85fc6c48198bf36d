// When a stored job answers a request, and when one is run again.
#pragma once

#include "server/store/records.h"

namespace memreuse::store {

// Whether it is under way, or was done with at least this time limit.
bool Answers(const Job& job, double time_limit);

// What becomes of a job that nobody holds when a service comes to take it: it runs under a new
// claim, or fails if its lease has run out for the third time.
Job Claimed(Job job);

}  // namespace memreuse::store
