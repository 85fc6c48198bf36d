// Which way of counting a report's figures come from.
#pragma once

namespace memreuse {

// Raise it whenever the same file and options may give other arenas, sizes or another verdict than
// before. The service stores it with each run, and compares only figures of one version, so that an
// upgrade blames no commit. 0 stands for the releases that stored none.
inline constexpr int kReaderVersion = 1;

}  // namespace memreuse
